import type { Key } from '../model/index.js'
import { type OutcomeCell, outcomeOf, type WritePlan } from '../replica/index.js'
import type { Outcome } from '../storage/index.js'
import type { OpenClient } from './open-client.js'

/** Returned once the change and its outbox entry are on disk. */
export interface Write {
  key: Key
  operationId: string
  /**
   * Resolves to the write's first status other than 'pending'. A write that was folded into another shares its outcome.
   * Rejects only if the client closes.
   */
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

/**
 * Builds a `Write`. This is a separate function so that the closure, which the app may keep, does not retain the draft.
 */
export function writeOf(key: Key, operationId: string, cell: OutcomeCell): Write {
  return { key, operationId, outcome: () => outcomeOf(cell) }
}
