import { sleep, withinMs } from '../abortable.js'
import { HoldfastError } from '../errors.js'
import { requestFailed } from '../http/failure-table.js'
import { discard } from '../outbox/discard.js'
import { apply, findSubject } from '../outbox/subject.js'
import type { Draft } from '../storage/draft.js'
import { type Outcome, STATUS_OF_STATE } from '../storage/records.js'
import type { Engine } from './engine.js'
import type { Parts } from './open.js'
import type { Write } from './writing.js'

const NEVER_LEFT = { category: 'network', message: 'It could not be sent now.' } as const
const MIN_PAUSE_MS = 250

/** Sees an online-only write through: it is confirmed when this resolves, and will never leave by itself otherwise. */
export async function attend(parts: Parts, write: Write): Promise<Write> {
  const { engine } = parts
  const outcome = await sendOrWithdraw(parts, write).catch((cause) => Promise.reject(outcomeUnknown(write, cause)))
  if (outcome === 'confirmed') return write
  throw await engine.journal.write((draft) => takeFailure(draft, engine, write))
}

/** Asks for drains until the write has an outcome. If it cannot leave, or time runs out, it waits no more. */
async function sendOrWithdraw({ engine, sender }: Parts, write: Write): Promise<Outcome> {
  const { key, operationId } = write
  const outcome = write.outcome()
  const waiting = new AbortController()
  async function drain(): Promise<void> {
    for (;;) {
      await sender.flush()
      // It backs off only while the server may still be working on an earlier delivery of it.
      const subject = waiting.signal.aborted
        ? undefined
        : await engine.journal.inspect((draft) => findSubject(draft, engine.models, key, operationId))
      const { state, progress } = subject?.operation ?? {}
      if (!progress?.repeats || STATUS_OF_STATE[state ?? 'confirmed'] !== 'pending') return
      await sleep(Math.max((progress.nextAttemptAt ?? 0) - engine.now(), MIN_PAUSE_MS), waiting.signal)
    }
  }

  const drained = withinMs(drain(), engine.timeoutMs).catch(() => {})
  const early = await Promise.race([outcome, drained]).finally(() => waiting.abort())
  if (early) return early
  await engine.journal.write(async (draft) => {
    const subject = await findSubject(draft, engine.models, key, operationId)
    if (subject) apply(draft, subject, { type: 'withdrawn' })
  })
  return outcome
}

/** A write that surely failed leaves the outbox, since its caller is told. One in doubt stays, with its key. */
async function takeFailure(draft: Draft, { models }: Engine, write: Write): Promise<HoldfastError> {
  const subject = await findSubject(draft, models, write.key, write.operationId)
  if (!subject) return requestFailed('An online-only write', NEVER_LEFT, write.operationId)
  const { model, row, operation } = subject
  if (operation.state !== 'failed') return outcomeUnknown(write)
  await discard(draft, models, row, operation)
  return requestFailed(model.name, operation.progress.error ?? NEVER_LEFT, operation.id)
}

function outcomeUnknown({ operationId }: Write, cause?: unknown): HoldfastError {
  const message = 'The server may or may not have applied this write. It is in the outbox, to be resolved.'
  return new HoldfastError('outcome-unknown', message, { operationId, cause })
}
