import {
  cursorPaging,
  etag,
  linkPaging,
  numberedPaging,
  offsetPaging,
  type Paging,
  type RestOptions,
  versionField,
} from 'holdfast/rest'
import type { FeedPage } from './feed.js'
import type { CursorPage } from './lists.js'
import type { Reply } from './messages.js'
import type { Settings } from './options.js'
import { BATCH_PATH, FEED_SEGMENT } from './routes.js'

const pagings: Record<Exclude<Settings['paging'], false>, () => Paging> = {
  link: () => linkPaging({ sizeParam: 'limit' }),
  numbered: () => numberedPaging({ param: 'page', sizeParam: 'limit', first: 1 }),
  offset: () => offsetPaging({ param: 'offset', sizeParam: 'limit' }),
  cursor: () =>
    cursorPaging({
      param: 'after',
      previousParam: 'before',
      sizeParam: 'limit',
      next: (page: CursorPage) => page.next,
      previous: (page: CursorPage) => page.previous,
    }),
}

/** Tells `rest()` exactly what a server with these settings does. */
export function restOptions(
  path: string,
  { ids, idempotency, versions, paging, changes, batch }: Settings,
): RestOptions {
  const options: RestOptions = { ids, idempotency }
  if (versions) options.version = versions === 'etag' ? etag({ field: 'etag' }) : versionField('version')
  if (paging) options.paging = pagings[paging]()
  if (paging === 'cursor') options.unwrap = (body: CursorPage, { kind }) => (kind === 'list' ? body.items : body)
  if (changes) {
    options.changes = {
      request: (cursor) => ({ method: 'GET', path: `${path}/${FEED_SEGMENT}`, query: { cursor } }),
      read: (page: FeedPage) => page,
    }
  }
  if (batch) {
    options.batch = {
      maxSize: batch,
      request: (requests) => ({ method: 'POST', path: BATCH_PATH, body: requests }),
      read: (replies: Reply[]) => replies,
    }
  }
  return options
}
