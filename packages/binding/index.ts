// What the React, Vue and Svelte adapters share. It is not an entry of the package.
export { type Bindable, type DataOf, type NameOf, providedClient } from './client.js'
export { type FileOwner, fileUrlSource } from './file-source.js'
export { type LivePager, pagerSource } from './pager-source.js'
export type {
  AggregationOf,
  AnyInclude,
  CountQueryOf,
  GroupOf,
  PagerOptionsOf,
  PathsOf,
  QueryOf,
  RowOf,
} from './query-types.js'
export { type Live, reuse, type Source } from './source.js'
export {
  aggregateSource,
  countSource,
  outboxSource,
  problemsSource,
  type RowAddress,
  rowSource,
  rowsSource,
  statusSource,
} from './sources.js'
