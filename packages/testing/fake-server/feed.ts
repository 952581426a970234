import { pageSizeOf, readCursor, toCursor } from './cursors.js'
import type { Reply } from './messages.js'
import type { Call } from './rows.js'
import { toSummary } from './versions.js'

/** The body of `GET /<collection>/_changes`. */
export interface FeedPage {
  items: unknown[]
  deleted: (string | number)[]
  cursor: string
  more: boolean
}

/** The latest state of each row that changed after `cursor`, oldest change first. Without a cursor, of every row. */
export function readChanges({ state, request, collection }: Call): Reply {
  const { cursor } = request.query
  const [, since] = cursor ? readCursor(state, cursor) : [0, 0]
  const changed = state
    .readable(collection)
    .entries()
    .filter(({ changedAt }) => changedAt > since)
    .sort((a, b) => a.changedAt - b.changedAt)
  const page = changed.slice(0, pageSizeOf(state, request))

  const body: FeedPage = {
    items: page.filter(({ deleted }) => !deleted).map((entry) => toSummary(entry, state.settings)),
    deleted: page.filter(({ deleted }) => deleted).map(({ row }) => row.id),
    cursor: toCursor(state, [0, page.at(-1)?.changedAt ?? since]),
    more: page.length < changed.length,
  }
  return { status: 200, body }
}
