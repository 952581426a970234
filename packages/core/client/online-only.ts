import { requestFailed } from '../http/index.js'
import { HoldfastError, sleep, withinMs } from '../model/index.js'
import { discard, findOperation, sendEvent } from '../replica/index.js'
import { type Draft, type Outcome, STATUS_OF_STATE } from '../storage/index.js'
import type { OpenClient } from './open-client.js'
import type { Write } from './writing.js'

type OnlineOnlyContext = Pick<OpenClient, 'journal' | 'models' | 'sender' | 'timeoutMs' | 'now'>

const NEVER_LEFT = { category: 'network', message: 'It could not be sent now.' } as const
const MIN_PAUSE_MS = 250

/**
 * Waits for an online-only write, and resolves once it is confirmed. If this rejects, the write is never sent again
 * automatically.
 */
export async function attend(opened: OnlineOnlyContext, write: Write): Promise<Write> {
  const outcome = await sendOrWithdraw(opened, write).catch((cause) => Promise.reject(outcomeUnknown(write, cause)))
  if (outcome === 'confirmed') return write
  throw await opened.journal.write((draft) => takeFailure(draft, opened, write))
}

/** Runs the drain until the write has an outcome. If it cannot be sent now, or `timeoutMs` passes, it is withdrawn. */
async function sendOrWithdraw(opened: OnlineOnlyContext, write: Write): Promise<Outcome> {
  const { key, operationId } = write
  const outcome = write.outcome()
  const waiting = new AbortController()
  async function drain(): Promise<void> {
    for (;;) {
      await opened.sender.flush()
      // An online-only write backs off only while the server may still be processing an earlier delivery of it.
      const context = waiting.signal.aborted
        ? undefined
        : await opened.journal.inspect((draft) => findOperation(draft, opened.models, key, operationId))
      const { state, progress } = context?.operation ?? {}
      if (!progress?.repeats || STATUS_OF_STATE[state ?? 'confirmed'] !== 'pending') return
      await sleep(Math.max((progress.nextAttemptAt ?? 0) - opened.now(), MIN_PAUSE_MS), waiting.signal)
    }
  }

  const drained = withinMs(drain(), opened.timeoutMs).catch(() => {})
  const early = await Promise.race([outcome, drained]).finally(() => waiting.abort())
  if (early) return early
  await opened.journal.write(async (draft) => {
    const context = await findOperation(draft, opened.models, key, operationId)
    if (context) sendEvent(draft, context, { type: 'withdrawn' })
  })
  return outcome
}

/**
 * Returns the error for the caller. A write that certainly failed is removed from the outbox. One that is in doubt
 * stays there, with its idempotency key.
 */
async function takeFailure(draft: Draft, { models }: Pick<OpenClient, 'models'>, write: Write): Promise<HoldfastError> {
  const context = await findOperation(draft, models, write.key, write.operationId)
  if (!context) return requestFailed('An online-only write', NEVER_LEFT, write.operationId)
  const { model, row, operation } = context
  if (operation.state !== 'failed') return outcomeUnknown(write)
  await discard(draft, models, row, operation)
  return requestFailed(model.name, operation.progress.error ?? NEVER_LEFT, operation.id)
}

function outcomeUnknown({ operationId }: Write, cause?: unknown): HoldfastError {
  const message = 'The server may or may not have applied this write. Decide what to do with outbox.settle().'
  return new HoldfastError('outcome-unknown', message, { operationId, cause })
}
