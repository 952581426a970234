import { isRepeatable, type OutboxItem, type OutboxItemEvent } from 'holdfast/machines'
import type { Model } from '../model/index.js'
import type { OperationState, Progress, StoredOperation } from '../storage/index.js'
import { fileRulesOf } from './file-rules-port.js'
import { itemAfter } from './transitions.js'

/** Moving between ready and blocked keeps `revision`, so a retry or discard that is on screen stays valid. */
const UNREMARKABLE: OperationState[] = ['ready', 'blocked']

/**
 * Runs one event through `outboxItemMachine`, which is the only way to change an operation's state. Returns the same
 * object if the machine ignores the event.
 */
export function advance(model: Model, operation: StoredOperation, event: OutboxItemEvent): StoredOperation {
  const after = itemAfter(operation.state, itemOf(model, operation), event)
  if (!after) return operation

  const { state } = after
  const { repeat, canLookUp: _, maxAttempts, ...progress } = after.item
  const onlyWaits = state !== operation.state && UNREMARKABLE.includes(state) && UNREMARKABLE.includes(operation.state)
  // A retry counts its attempts from 0 again, but the writes that were sent can still not be cancelled.
  const startsOver = operation.progress.attempts > 0 && (event.type === 'retried' || event.type === 'amended')
  let change = startsOver ? { ...operation.change, settledFolds: operation.change.folds ?? 0 } : operation.change
  if (event.type === 'amended' && operation.kind === 'create' && progress.maybeApplied)
    change = { ...change, correctedInDoubt: true }
  const wasRefused = operation.state === 'failed' || operation.state === 'business-conflict'
  const { uploads } = operation.progress
  if (uploads && wasRefused && !progress.request)
    Object.assign(progress, { uploads: fileRulesOf(model)?.uploadsAfterRefusal(uploads) })
  return {
    ...operation,
    state,
    change,
    // The progress of an upload belongs to the attempt that is under way.
    progress: (operation.progress.bytes && state !== operation.state
      ? { ...progress, bytes: undefined }
      : progress) as Progress,
    revision: operation.revision + Number(!onlyWaits),
  }
}

/** As `advance`, but `undefined` if the event is not possible now. */
export function tryAdvance(
  model: Model,
  operation: StoredOperation,
  event: OutboxItemEvent,
): StoredOperation | undefined {
  const next = advance(model, operation, event)
  return next === operation ? undefined : next
}

/** Whether losing the answer to the next attempt would be harmless. */
export function canRepeat(model: Model, operation: StoredOperation, now: number): boolean {
  const request = operation.progress.request ?? { keyKeptForMs: keyLifetime(model, operation.kind) }
  const item = { ...itemOf(model, operation), request }
  // Until a file's own request is built, it is not known whether that is a POST.
  const mayBeHarmful = !operation.progress.request && fileRulesOf(model)?.nextStep(model, operation).isSeparate
  return isRepeatable(mayBeHarmful ? { ...item, repeat: 'harmful' } : item, now)
}

/** How long the server keeps the idempotency key of this kind of operation, or `undefined` if no key is sent. */
export function keyLifetime({ remote: { idempotency } }: Model, kind: string): number | undefined {
  return idempotency?.createsOnly && kind !== 'create' ? undefined : idempotency?.keptForMs
}

export function isAction(kind: string): boolean {
  return !['create', 'update', 'delete'].includes(kind)
}

/** Whether the server may have applied the operation, and the client will find out without asking the user. */
export function isInDoubt({ state, progress }: StoredOperation): boolean {
  const goesOn = ['ready', 'blocked', 'checking', 'backing-off', 'waiting-auth'].includes(state)
  return state === 'sending' || state === 'handed-over' || (goesOn && !!progress.maybeApplied)
}

/** Whether there is a way to find the row that this create may have made, or the file that this upload may have added. */
export function canLookUp({ remote }: Model, { kind, progress }: StoredOperation): boolean {
  if (progress.request?.separate) return true
  return kind === 'create' && (!!remote.findCreated || progress.receipt?.id !== undefined)
}

function itemOf(model: Model, operation: StoredOperation): OutboxItem {
  const [{ remote, maxAttempts }, { kind, progress }] = [model, operation]
  const ofCreate = remote.ids === 'client' ? 'detectable' : 'harmful'
  const isHarmful = isAction(kind) || progress.request?.separate?.isHarmful
  const repeat = kind === 'create' ? ofCreate : isHarmful ? 'harmful' : 'harmless'
  return { ...progress, repeat, maxAttempts, canLookUp: canLookUp(model, operation) }
}
