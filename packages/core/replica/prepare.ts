import { changedFields, fingerprint, HoldfastError, type Model, type Models, messageOf } from '../model/index.js'
import {
  type Draft,
  type FrozenRequest,
  type ServerCopy,
  type StoredOperation,
  type StoredRow,
  THIS_COMMIT,
} from '../storage/index.js'
import { advance, canLookUp } from './advance.js'
import { withCurrentRefs } from './amend.js'
import { sentBy, withAlreadyApplied, withSent } from './authorship.js'
import { endStep } from './confirm.js'
import { needsWholeItem } from './declared-fields.js'
import { discard } from './discard.js'
import { fileRulesOf } from './file-rules-port.js'
import { freeze } from './freeze.js'
import { withoutOldId } from './identities.js'
import type { OperationContext } from './operation-context.js'
import { comparesEveryTime, isConditional, isEmptyUpdate, needsNoRequest, reconcile, restated } from './reconcile.js'
import { refKeys } from './refs.js'
import { saveWithReplay, withOperation } from './replay.js'
import { withoutNeedlessOperations } from './review.js'

const ETAGS_CHANGED =
  'the server refuses the version that it has just given. A proxy may be changing its ETags, or its reads may lag behind.'

/** Whether something must be read or uploaded before this operation can be sent. */
export function needsCopy(model: Model, row: StoredRow, operation: StoredOperation): boolean {
  const [{ id, copy, stale }, { kind, change, progress }] = [row, operation]
  const fileRules = fileRulesOf(model)
  if (fileRules?.filesToUploadFirst(model, operation).length) return true
  if (kind === 'create' && model.remote.ids === 'server') return !!progress.receipt && canLookUp(model, operation)
  if (id === undefined || needsNoRequest(operation)) return false
  if (fileRules?.mustCompareFiles({ model, row, operation })) return true
  const readsFirst = model.remote.versions === 'read-first' && !!copy
  if (progress.request) return readsFirst && kind !== 'create' && comparesEveryTime(model, operation)
  if (copy && !canUseCopy(model, copy, operation)) return true
  if (isConditional(model, kind)) return !!stale || readsFirst
  return !!stale && (kind === 'update' || !!change.rebuffed || !copy)
}

/** Whether the stored copy has all that this operation's request is built on. */
export function canUseCopy(
  model: Model,
  { version, notes = {}, item }: ServerCopy,
  operation: StoredOperation,
): boolean {
  const { kind } = operation
  if (notes.lastWrite?.isUnmade || (!item && needsWholeItem(model, operation))) return false
  if (kind === 'update' && model.remote.replacesRow && !notes.isWhole) return false
  // The version is from a list, but the detail fields are from an older read. Sending under that version could
  // overwrite someone else's change to those fields.
  if (notes.hasOldDetails && isConditional(model, kind)) return false
  return version !== undefined || model.remote.versions !== 'checked' || !isConditional(model, kind)
}

/**
 * Compares an operation in `preparing` with the server's copy, and saves its next state. Returns the operation if it is
 * to be sent now.
 */
export async function prepare(
  draft: Draft,
  context: OperationContext,
  models: Models,
  now: number,
): Promise<StoredOperation | undefined> {
  const { model, row, operation } = context
  const ruling = await reconcile(model, row, operation)
  const isConflict = ruling.type === 'ask' || ruling.type === 'mine' || ruling.type === 'theirs'
  const settled = isConflict && withoutNeedlessOperations(model, withOperation(row, operation))
  if (settled) return void saveWithReplay(draft, model, settled)

  switch (ruling.type) {
    case 'send':
      return send(draft, context, operation, now, operation.progress.request)
    case 'mine': {
      const mine = restated(model, row, operation, ruling.data)
      if (mine.kind !== operation.kind && (await awaitsTarget(draft, model, mine)))
        return requeue(draft, context, withCurrentRefs(model, mine))
      return isEmptyUpdate(mine) ? finish(draft, context, now) : send(draft, context, mine, now)
    }
    case 'done':
      return finish(draft, context, now)
    case 'theirs':
      return void (await discard(draft, models, withOperation(row, operation), operation))
    case 'ask':
      return diverge(draft, context, row.copy ? 'version' : 'deleted', ruling.fault)
    case 'not-stale':
      // The row is there, so the route of its file is not.
      if (
        operation.progress.error?.category === 'rejected' &&
        fileRulesOf(model)?.nextStep(model, operation).isSeparate
      )
        return refuse(draft, context, operation.progress.error.message, operation.progress.error.httpStatus)
      return operation.progress.error?.httpStatus === 412
        ? refuse(draft, context, ETAGS_CHANGED, 412)
        : diverge(draft, { ...context, row: { ...row, stale: true } }, 'business')
  }
}

/**
 * Freezes the request and moves the operation to `sending`. `kept` is an earlier attempt's request, reused unchanged.
 */
async function send(
  draft: Draft,
  context: OperationContext,
  operation: StoredOperation,
  now: number,
  kept?: FrozenRequest,
): Promise<StoredOperation | undefined> {
  const { model, row } = context
  if (!kept && hasNothingToSend(model, operation)) return finish(draft, context, now)
  let request: FrozenRequest
  try {
    request = kept ?? (await freeze(draft, model, row, operation))
  } catch (error) {
    if (error instanceof HoldfastError && error.code.startsWith('storage-')) throw error
    return refuse(draft, context, messageOf(error))
  }
  // If an earlier attempt was applied, an idempotency key makes the server repeat that response. A create's row may also
  // date from the first attempt. In both cases the operation keeps the stamp of that attempt.
  const mayBeReplayed = kept?.keyKeptForMs !== undefined && operation.progress.maybeApplied
  const isAsOldAsFirst = kept && (mayBeReplayed || operation.kind === 'create')
  const stamp = isAsOldAsFirst ? operation.stamp : THIS_COMMIT
  const { base } = operation.change
  if (!isAsOldAsFirst && base && row.copy && changedFields(model, base, row.copy.data).length > 0)
    request = { ...request, sentOn: fingerprint(row.copy.data) }
  const sending = { ...advance(model, operation, { type: 'frozen', now, request }), stamp }
  savePrepared(
    draft,
    model,
    operation.kind === 'create' && !kept ? await withoutOldId(draft, model, row) : row,
    sending,
  )
  return sending
}

/** Whether a create that brings a row back refers to another row that is being brought back and has no new id yet. */
async function awaitsTarget(draft: Draft, model: Model, { kind, change }: StoredOperation): Promise<boolean> {
  if (kind !== 'create' || change.mode !== 'optimistic') return false
  const targets = await draft.rowsByKey(refKeys(model, change.payload))
  return [...targets.values()].some((target) => target?.id === undefined)
}

/** Queues the create as a user's decision on the conflict would, so that the next claim makes it wait for its targets. */
function requeue(draft: Draft, { model, row }: OperationContext, create: StoredOperation): undefined {
  const conflict = advance(model, create, { type: 'diverged', reason: 'deleted' })
  savePrepared(draft, model, row, advance(model, conflict, { type: 'amended' }))
}

/** Whether an update only removes files that the server does not have, as when one was attached and removed offline. */
function hasNothingToSend(model: Model, operation: StoredOperation): boolean {
  return (
    operation.kind === 'update' &&
    !isEmptyUpdate(operation) &&
    fileRulesOf(model)?.nextStep(model, operation).fields.length === 0
  )
}

function finish(draft: Draft, { model, row, operation }: OperationContext, now: number): undefined {
  const createdStamp = operation.kind === 'create' ? THIS_COMMIT : row.createdStamp
  // A create that a read has found may have files left to send. An update ends here only if the copy has all its values.
  const step =
    operation.kind === 'create'
      ? endStep(draft, { model, row, operation }, now)
      : { operation, row: withOperation(row, advance(model, operation, { type: 'accepted' })) }
  saveWithReplay(draft, model, withAlreadyApplied(model, { ...step.row, createdStamp }, step.operation))
}

function diverge(
  draft: Draft,
  { model, row, operation }: OperationContext,
  reason: 'version' | 'deleted' | 'business',
  fault?: string,
): undefined {
  // An online-only write never becomes a problem for the user, so its caller needs an error that says why it failed.
  const message = `Someone else has ${reason === 'deleted' ? 'deleted' : 'changed'} this row. Look at it again, and then repeat the write.`
  const isTold = operation.change.mode === 'online-only' && reason !== 'business' && !operation.progress.error
  const conflict = isTold ? ({ category: 'conflict', message } as const) : undefined
  const error = fault === undefined ? conflict : ({ category: 'configuration', message: fault } as const)
  const diverged = advance(model, operation, { type: 'diverged', reason, error })
  // An attempt whose answer was lost may still arrive.
  const copy = row.copy && operation.progress.maybeApplied ? withSent(row.copy, sentBy(model, operation)) : row.copy
  savePrepared(draft, model, { ...row, copy }, diverged)
}

function refuse(
  draft: Draft,
  { model, row, operation }: OperationContext,
  reason: string,
  httpStatus?: number,
): undefined {
  const message = reason.startsWith(model.name) ? reason : `${model.name}: ${reason}`
  const failed = advance(model, operation, {
    type: 'rejected',
    error: { category: 'configuration', message, httpStatus },
  })
  // A retry starts from a fresh read, since the fix may be on the server.
  savePrepared(draft, model, { ...row, stale: !!row.copy }, failed)
}

/** Saves the operation and clears `change.rebuffed`, because preparing has dealt with the server's last refusal. */
function savePrepared(draft: Draft, model: Model, row: StoredRow, operation: StoredOperation): void {
  saveWithReplay(
    draft,
    model,
    withOperation(row, { ...operation, change: { ...operation.change, rebuffed: undefined } }),
  )
}
