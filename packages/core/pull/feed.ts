import { type Draft, type FeedState, feedState } from '../storage/index.js'
import { listAll } from './listing.js'
import { CursorExpired } from './reader.js'
import type { PullTools } from './tools.js'

/** Follows the change feed to its end. If its cursor has expired, lists everything and starts the feed again. */
export async function followFeed(tools: PullTools): Promise<void> {
  const { journal, model, params } = tools
  try {
    if (!(await stateOf(tools)).mustRelist) return await followToEnd(tools)
  } catch (error) {
    if (!(error instanceof CursorExpired)) throw error
    await journal.write((draft) => draft.putDocument(feedState(model.name, params), { mustRelist: true }))
  }
  await listAll(tools, 'expired')
  await journal.write((draft) => moveCursor(draft, tools, undefined, undefined))
  await followToEnd(tools)
}

async function followToEnd(tools: PullTools): Promise<void> {
  const { params, reader, store } = tools
  const seen = new Set<string | undefined>()
  for (let more = true; more; ) {
    const { cursor } = await stateOf(tools)
    if (seen.has(cursor)) throw reader.stuck()
    seen.add(cursor)
    const page = await reader.fetch({ kind: 'changes', params, cursor })
    const { next } = page
    await store(page, next === undefined ? undefined : (draft) => moveCursor(draft, tools, cursor, next))
    more = !!page.more
  }
}

async function stateOf({ journal, model, params }: PullTools): Promise<FeedState> {
  return (await journal.inspect((draft) => draft.document(feedState(model.name, params)))) ?? {}
}

/** Another tab may be following the same feed, and then the cursor is the one that it has stored. */
async function moveCursor(
  draft: Draft,
  { model, params }: PullTools,
  from: string | undefined,
  cursor: string | undefined,
): Promise<void> {
  const feed = feedState(model.name, params)
  if ((await draft.document(feed))?.cursor === from) draft.putDocument(feed, { cursor })
}
