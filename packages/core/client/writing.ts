import type { Key } from '../model/index.js'
import { cancel, type OutcomeCell, outcomeOf, settleCell, type Undo, type WritePlan } from '../replica/index.js'
import type { Draft, Outcome } from '../storage/index.js'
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
   * and changes nothing, once it has been attempted. An unsent file that it replaced or deleted can be brought back for
   * a minute or until the next `sync()`, and always during its `holdMs`.
   */
  cancel(): Promise<boolean>
}

type WriteContext = Pick<OpenClient, 'journal' | 'models' | 'outcomes' | 'files' | 'timeoutMs' | 'now'>

/** Stores writes in one commit, all or none. */
export function commitWrites(opened: WriteContext, plans: WritePlan[]): Promise<Write[]> {
  const { journal, files, models, outcomes, timeoutMs } = opened
  async function change(draft: Draft): Promise<Write[]> {
    const now = opened.now()
    const writes: Write[] = []
    for (const plan of plans) {
      const attendedUntil = plan.mode === 'online-only' ? now + timeoutMs : undefined
      const { key, operation, undo } = await plan.apply(draft, { models, now, attendedUntil })
      if (undo) files?.keeper.allowUndo(draft, plan.holdMs)
      draft.afterCommit(() => writes.push(writeOf(opened, key, operation.id, outcomes.follow(operation), undo)))
    }
    return writes
  }
  return files
    ? files.saves.commit(plans, change)
    : journal.write(
        change,
        plans.flatMap(({ reads }) => reads),
      )
}

/**
 * Builds a `Write`. This is a separate function so that the closure, which the app may keep, does not retain the draft.
 */
export function writeOf(opened: WriteContext, key: Key, operationId: string, cell: OutcomeCell, undo?: Undo): Write {
  /**
   * This write's own outcome, which `cancel` sets. Writes that were folded together share `cell`, and the others are
   * still sent when this one is cancelled.
   */
  let own: OutcomeCell | undefined
  const ownCell = (): OutcomeCell => (own ??= {})
  let cancelling: Promise<boolean> | undefined

  async function cancelOnce(): Promise<boolean> {
    if (!undo || own?.outcome) return false
    const isCancelled = await takeBack(opened, key, undo)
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

/** Thrown inside a change, so that the draft forgets what the change has done. */
const FILE_IS_GONE = Symbol('The file is gone.')

function takeBack({ journal, models, files }: WriteContext, key: Key, undo: Undo): Promise<boolean> {
  const taken = journal.write(
    async (draft) => {
      const isCancelled = await cancel(draft, models, key, undo)
      if (isCancelled && files && !(await files.keeper.hasFilesOf(draft, key))) throw FILE_IS_GONE
      return isCancelled
    },
    [key],
  )
  return taken.catch((error) => (error === FILE_IS_GONE ? false : Promise.reject(error)))
}
