import { abortable } from '../abortable.js'
import { HoldfastError } from '../errors.js'
import { requestFailed } from '../http/failure-table.js'
import type { Key } from '../identity.js'
import { discard } from '../outbox/discard.js'
import { type OutcomeCell, outcomeOf } from '../outbox/outcomes.js'
import { apply, findSubject } from '../outbox/subject.js'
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

/** Sees an online-only write through: it is confirmed when this resolves, and will never leave by itself otherwise. */
export async function attend({ engine, sender }: Parts, write: Write): Promise<Write> {
  const { journal, models, lifetime } = engine
  const { key, operationId } = write
  const unknown = (cause?: unknown): HoldfastError =>
    new HoldfastError(
      'outcome-unknown',
      'The server may or may not have applied this write. It is in the outbox, to be resolved.',
      { operationId, cause },
    )

  const withdraw = (): Promise<void> =>
    journal.write(async (draft) => {
      const subject = await findSubject(draft, models, key, operationId)
      if (subject) apply(draft, subject, { type: 'withdrawn' })
    })
  const patience = AbortSignal.timeout(engine.timeoutMs)
  const outcome = await Promise.race([
    write.outcome(),
    abortable(sender.flush(), patience).then(withdraw, withdraw).then(write.outcome),
  ]).catch((cause) => Promise.reject(unknown(lifetime.reason ?? cause)))
  if (outcome === 'confirmed') return write

  throw await journal.write(async (draft) => {
    const subject = await findSubject(draft, models, key, operationId)
    if (subject && subject.operation.state !== 'failed') return unknown()
    const error = subject?.operation.progress.error ?? { category: 'network', message: 'It could not be sent now.' }
    if (subject) await discard(draft, models, subject.row, subject.operation)
    return requestFailed(subject?.model.name ?? 'An online-only write', error, operationId)
  })
}
