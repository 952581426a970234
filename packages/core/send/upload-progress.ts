import { withOperation } from '../replica/index.js'
import type { Progress } from '../storage/index.js'
import { type Job, type LeaderContext, withClaimed } from './leader-context.js'

/** Other tabs learn of progress through a commit, so it is stored at most this often. */
const STORE_EVERY_MS = 250

/** Changes the stored progress of a claimed operation. Its revision stays, since the write itself is the same. */
export async function storeProgress(
  leader: LeaderContext,
  job: Job,
  change: (progress: Progress) => Partial<Progress>,
): Promise<void> {
  await withClaimed(leader, job, (draft, { row, operation }) => {
    const progress = { ...operation.progress, ...change(operation.progress) }
    draft.put(withOperation(row, { ...operation, progress }))
  })
}

/** Returns a function that shows in the outbox how many of `totalBytes` have been sent. */
export function progressReporter(leader: LeaderContext, job: Job, totalBytes: number): (sentBytes: number) => void {
  let [storedAt, stored] = [Number.NEGATIVE_INFINITY, -1]
  return (sentBytes) => {
    if (sentBytes === stored || (sentBytes < totalBytes && performance.now() - storedAt < STORE_EVERY_MS)) return
    ;[storedAt, stored] = [performance.now(), sentBytes]
    // The journal reports a failed write itself, and the upload can go on without this one.
    storeProgress(leader, job, () => ({ bytes: { sentBytes, totalBytes } })).catch(() => {})
  }
}
