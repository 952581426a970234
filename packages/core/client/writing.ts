import type { Key } from '../model/index.js'
import { cancel, type OutcomeCell, outcomeOf, settleCell, type Undo, type WritePlan } from '../replica/index.js'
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
  /**
   * Takes back this write alone, even if it was folded with others. Its outcome is then 'discarded'. Resolves to false,
   * and changes nothing, once it has been attempted.
   */
  cancel(): Promise<boolean>
}

type WriteContext = Pick<OpenClient, 'journal' | 'models' | 'outcomes' | 'timeoutMs' | 'now'>

/** Stores writes in one commit, all or none. */
export function commitWrites(opened: WriteContext, plans: WritePlan[]): Promise<Write[]> {
  const { journal, models, outcomes, timeoutMs } = opened
  return journal.write(
    async (draft) => {
      const now = opened.now()
      const writes: Write[] = []
      for (const plan of plans) {
        const attendedUntil = plan.mode === 'online-only' ? now + timeoutMs : undefined
        const { key, operation, undo } = await plan.apply(draft, { models, now, attendedUntil })
        draft.afterCommit(() => writes.push(writeOf(opened, key, operation.id, outcomes.follow(operation), undo)))
      }
      return writes
    },
    plans.flatMap(({ reads }) => reads),
  )
}

/**
 * Builds a `Write`. This is a separate function so that the closure, which the app may keep, does not retain the draft.
 */
export function writeOf(
  { journal, models }: WriteContext,
  key: Key,
  operationId: string,
  cell: OutcomeCell,
  undo?: Undo,
): Write {
  /** Other writes may share `cell`, and they go on when this one is cancelled. */
  let own: OutcomeCell | undefined
  const ownCell = (): OutcomeCell => (own ??= {})
  let cancelling: Promise<boolean> | undefined

  async function cancelOnce(): Promise<boolean> {
    if (!undo || own?.outcome) return false
    const isCancelled = await journal.write((draft) => cancel(draft, models, key, undo), [key])
    if (isCancelled) settleCell(ownCell(), 'discarded')
    return isCancelled
  }

  return {
    key,
    operationId,
    outcome: () => Promise.race([outcomeOf(ownCell()), outcomeOf(cell)]),
    cancel() {
      // Calls take turns, so that a double click cannot undo a write twice.
      cancelling = cancelling ? cancelling.then(cancelOnce, cancelOnce) : cancelOnce()
      return cancelling
    },
  }
}
