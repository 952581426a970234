import { isWithin } from '../replica/index.js'
import { type Draft, type FeedState, feedState } from '../storage/index.js'
import { CursorLoopDetector } from './cursor-loop-detector.js'
import type { PullRun } from './pull-run.js'
import { CursorExpired } from './reader.js'

/**
 * Follows the change feed to its end. Returns false if everything must be listed first, because the cursor has expired
 * or `relistEveryMs` has passed.
 */
export async function followFeed(run: PullRun): Promise<boolean> {
  const { journal } = run.services
  const { model, params } = run.scope
  const state = await stateOf(run)
  if (state.mustRelist || isRelistingDue(run, state)) return false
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

/** Call this after a full listing. A feed whose cursor had expired starts again from its beginning. */
export async function noteRelisted(run: PullRun): Promise<void> {
  const { services, scope } = run
  const feed = feedState(scope.model.name, scope.params)
  run.hasRelisted = true
  await services.journal.write(async (draft) => {
    const { askedAt, cursor } = (await draft.document(feed)) ?? {}
    draft.putDocument(feed, { askedAt, cursor, listedAt: services.now() })
  })
}

function isRelistingDue({ services, scope, hasRelisted }: PullRun, { cursor, listedAt }: FeedState): boolean {
  const { relistEveryMs } = scope.model.remote
  if (relistEveryMs === undefined || cursor === undefined || hasRelisted) return false
  return !isWithin(relistEveryMs, listedAt, services.now())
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
  { services, scope }: PullRun,
  from: string | undefined,
  cursor: string | undefined,
): Promise<void> {
  const feed = feedState(scope.model.name, scope.params)
  const stored = await draft.document(feed)
  const listedAt = stored?.listedAt ?? services.now()
  if (stored?.cursor === from) draft.putDocument(feed, { askedAt: stored?.askedAt, cursor, listedAt })
}
