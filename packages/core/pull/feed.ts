import { type Draft, type FeedState, feedState } from '../storage/index.js'
import { CursorLoopDetector } from './cursor-loop-detector.js'
import type { PullRun } from './pull-run.js'
import { CursorExpired } from './reader.js'

/** Follows the change feed to its end. Returns false if its cursor has expired, so that everything must be listed. */
export async function followFeed(run: PullRun): Promise<boolean> {
  const { journal } = run.services
  const { model, params } = run.scope
  if ((await stateOf(run)).mustRelist) return false
  try {
    await followToEnd(run)
    return true
  } catch (error) {
    // A feed that expires again as soon as it is restarted would keep this pull listing for ever.
    if (!(error instanceof CursorExpired) || run.hasRelisted) throw error
    const feed = feedState(model.name, params)
    await journal.write(async (draft) =>
      draft.putDocument(feed, { askedAt: (await draft.document(feed))?.askedAt, mustRelist: true }),
    )
    return false
  }
}

/** Restarts the feed from its beginning. Call this after the full listing that follows an expired cursor. */
export async function restartFeed(run: PullRun): Promise<void> {
  run.hasRelisted = true
  await run.services.journal.write((draft) => moveCursor(draft, run, undefined, undefined))
}

async function followToEnd(run: PullRun): Promise<void> {
  const { model, params } = run.scope
  const loops = new CursorLoopDetector(model.name, run.services.emit)
  for (let more = true; more; ) {
    const { cursor } = await stateOf(run)
    const page = await run.reader.fetch({ kind: 'changes', params, cursor })
    const { next } = page
    await run.store(page, next === undefined ? undefined : (draft) => moveCursor(draft, run, cursor, next))
    more = !!page.more
    if (more && next === undefined) throw loops.stuck()
    if (more) loops.check(cursor, page, next)
    loops.add(cursor, page)
  }
}

async function stateOf({ services, scope }: PullRun): Promise<FeedState> {
  return (await services.journal.inspect((draft) => draft.document(feedState(scope.model.name, scope.params)))) ?? {}
}

/** Moves the feed's cursor, unless another tab that follows the same feed has already moved it away from `from`. */
async function moveCursor(
  draft: Draft,
  { scope }: PullRun,
  from: string | undefined,
  cursor: string | undefined,
): Promise<void> {
  const feed = feedState(scope.model.name, scope.params)
  const stored = await draft.document(feed)
  if (stored?.cursor === from) draft.putDocument(feed, { askedAt: stored?.askedAt, cursor })
}
