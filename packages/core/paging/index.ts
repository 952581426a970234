// Lists that load page by page. The remote mediator machine makes the decisions.

export { createPager, DEFAULT_PAGE_SIZE } from './pager.js'
export type { LoadState, Pager, PagerOptions, PagerState } from './pager-types.js'
