import type { Key } from '../identity.js'
import { type OutcomeCell, outcomeOf } from '../outbox/outcomes.js'
import type { WritePlan } from '../outbox/writes.js'
import type { Outcome } from '../storage/records.js'
import type { Parts } from './open.js'

/** Returned once the change and its outbox entry are on disk. */
export interface Write {
  key: Key
  operationId: string
  /** The first status other than 'pending'; a folded write follows the one it joined. Rejects only on close. */
  outcome(): Promise<Outcome>
}

/** Stores writes in one commit, all or none. */
export function commitWrites({ engine, outcomes }: Parts, plans: WritePlan[]): Promise<Write[]> {
  const { journal, models, timeoutMs } = engine
  return journal.write(
    async (draft) => {
      const now = engine.now()
      const writes: Write[] = []
      for (const plan of plans) {
        const attendedUntil = plan.mode === 'online-only' ? now + timeoutMs : undefined
        const { key, operation } = await plan.apply(draft, { models, now, attendedUntil })
        draft.afterCommit(() => writes.push(writeOf(key, operation.id, outcomes.follow(operation))))
      }
      return writes
    },
    plans.flatMap(({ reads }) => reads),
  )
}

/** Apart from `commitWrites`, so that a write which the app keeps does not keep its draft alive. */
export function writeOf(key: Key, operationId: string, cell: OutcomeCell): Write {
  return { key, operationId, outcome: () => outcomeOf(cell) }
}
