import type { Key } from '../model/index.js'
import { type OutcomeCell, outcomeOf, type WritePlan } from '../replica/index.js'
import type { Outcome } from '../storage/index.js'
import type { OpenClient } from './open-client.js'

/** Returned once the change and its outbox entry are on disk. */
export interface Write {
  key: Key
  operationId: string
  /** The first status other than 'pending'; a folded write follows the one it joined. Rejects only on close. */
  outcome(): Promise<Outcome>
}

/** Stores writes in one commit, all or none. */
export function commitWrites(
  {
    journal,
    models,
    outcomes,
    timeoutMs,
    now: clock,
  }: Pick<OpenClient, 'journal' | 'models' | 'outcomes' | 'timeoutMs' | 'now'>,
  plans: WritePlan[],
): Promise<Write[]> {
  return journal.write(
    async (draft) => {
      const now = clock()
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
