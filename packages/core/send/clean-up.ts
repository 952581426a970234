import { isWithin } from '../replica/index.js'
import { removeExpired } from '../storage/index.js'
import type { LeaderContext } from './leader-context.js'

const HOUR_MS = 3_600_000

/**
 * Returns a function that removes expired data if the leader has not done so for an hour. The takeover is the first time.
 * There is no timer: call it on every commit and every `sync`, since a client that has neither adds nothing to remove.
 */
export function hourlyCleanUp({ journal, models, tombstoneMs, now, write }: LeaderContext): () => void {
  let cleanedAt = now()
  async function cleanUp(): Promise<void> {
    // The latest commit has started this, and may have stored a row that the app has just asked for.
    const { clock } = journal
    // The open pagers answer this by marking their lists as used.
    await journal.signal({ type: 'cleaning-up' })
    await write((draft) => removeExpired(draft, models, now(), tombstoneMs, clock))
  }
  return () => {
    if (isWithin(HOUR_MS, cleanedAt, now())) return
    cleanedAt = now()
    // The journal reports a failure, and the next clean-up tries again.
    cleanUp().catch(() => {})
  }
}
