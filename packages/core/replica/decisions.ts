import type { OutboxItemEvent } from 'holdfast/machines'
import {
  changedFields,
  editBetween,
  edited,
  HoldfastError,
  type JsonObject,
  type Model,
  withFieldsFrom,
} from '../model/index.js'
import type { Draft, StoredOperation } from '../storage/index.js'
import { advance, canRepeat, isAction, tryAdvance } from './advance.js'
import { couldDeadlock, sealTargets, withCurrentRefs, withEdit } from './amend.js'
import { withGivenUp } from './authorship.js'
import { withChangedEffect } from './bases.js'
import { replayEdit } from './merging.js'
import type { OperationContext } from './operation-context.js'
import { isEmptyUpdate, restated } from './reconcile.js'
import { refKeys, withOwnKeys } from './refs.js'
import { applyToData, saveWithReplay, withOperation } from './replay.js'

/**
 * Queues the operation again, unchanged. Throws if the server could then apply it twice: only `insist` takes that risk.
 */
export function retry(draft: Draft, { model, row, operation }: OperationContext, now: number): void {
  if (['ready', 'blocked', 'handed-over'].includes(operation.state)) return
  if (operation.state === 'outcome-unknown' && !canRepeat(model, operation, now)) throw inDoubt(operation)
  saveWithReplay(draft, model, withOperation(row, decided(model, operation, { type: 'retried' })))
}

/** Queues the operation as a new request, with corrected fields or, for an action, a corrected input. */
export async function amend(
  draft: Draft,
  { model, row, operation }: OperationContext,
  correction: object,
): Promise<void> {
  const { kind, change } = operation
  const open = decided(model, operation, { type: 'amended' })
  const mine = applyToData(model, operation, change.base)
  if (!mine) throw new HoldfastError('invalid-data', `${model.name}: a delete has no fields to correct.`)
  if (isAction(kind)) {
    const input = model.shape.json({ ...(change.input as object), ...correction })
    return saveWithReplay(
      draft,
      model,
      withChangedEffect(model, row, operation, { ...open, change: { ...open.change, input } }),
    )
  }

  const after = await withOwnKeys(draft, model, await model.shape.edit(mine, correction))
  const edit = editBetween(model, mine, after, Object.keys(correction))
  const keys = refKeys(model, edit.payload)
  if (couldDeadlock(operation, await sealTargets(draft, keys)) || (kind === 'create' && keys.includes(row.key))) {
    throw new HoldfastError(
      'invalid-data',
      `${model.name}: the correction refers to an unsent row, which may be waiting for this write.`,
    )
  }
  const amended = withChangedEffect(model, row, operation, withEdit(model, open, edit, row.copy?.data))
  saveWithReplay(draft, model, withGivenUp(model, amended, operation))
}

/** Settles a conflict in the user's favour: with the operation as it is, or with these fields on top. */
export async function insist(draft: Draft, context: OperationContext, fields?: object): Promise<void> {
  const { model, row, operation } = context
  if (fields && isAction(operation.kind)) {
    throw new HoldfastError(
      'invalid-data',
      `${model.name}: setting fields would not run ${operation.kind}. Choose 'mine' or 'theirs'.`,
    )
  }
  if (operation.state !== 'version-conflict' && operation.state !== 'deleted-conflict') {
    if (fields) return amend(draft, context, fields)
    return saveWithReplay(draft, model, withOperation(row, decided(model, operation, { type: 'retried' })))
  }

  const theirs = row.copy?.data
  const mine =
    (await mineOnTheirs(model, operation, theirs)) ??
    applyToData(model, operation, theirs ?? operation.change.base) ??
    theirs ??
    {}
  const data = fields && (await withOwnKeys(draft, model, await model.shape.edit(mine, fields)))
  const next = restated(
    model,
    row,
    decided(model, operation, { type: 'amended' }),
    data ?? (operation.kind === 'update' ? mine : undefined),
  )
  if (isEmptyUpdate(next))
    return saveWithReplay(draft, model, withOperation(row, advance(model, next, { type: 'accepted' })))
  await sealTargets(draft, refKeys(model, next.change.payload))
  saveWithReplay(draft, model, withOperation(row, isAction(next.kind) ? next : withCurrentRefs(model, next)))
}

/**
 * Applies an update to the server's copy `theirs`. If the schema refuses the result, this returns the user's own
 * version of the row, with as many of the server's changes as keep it valid.
 */
export async function mineOnTheirs(
  model: Model,
  { kind, change }: StoredOperation,
  theirs: JsonObject | undefined,
): Promise<JsonObject | undefined> {
  if (kind !== 'update' || !theirs) return undefined
  const mix = replayEdit(model, theirs, change)
  if (await model.shape.isValid(mix)) return mix
  let data = withFieldsFrom(edited(change.base ?? theirs, change), theirs, model.serverFields)
  for (const field of changedFields(model, data, mix)) {
    const closer = withFieldsFrom(data, mix, [field])
    if (await model.shape.isValid(closer)) data = closer
  }
  return model.shape.fromJson(data)
}

/** Applies the user's decision to an operation, and throws if the operation's state does not allow it. */
export function decided(model: Model, operation: StoredOperation, event: OutboxItemEvent): StoredOperation {
  const next = tryAdvance(model, operation, event)
  if (next) return next
  const { id: operationId, state, progress } = operation
  if (event.type === 'amended' && progress.maybeApplied && state !== 'sending') throw inDoubt(operation)
  throw new HoldfastError('stale-decision', `This operation is ${state}, so it cannot be ${event.type}.`, {
    operationId,
  })
}

function inDoubt({ id: operationId }: StoredOperation): HoldfastError {
  const message = "The server may have applied this write. Resolve it with 'mine' to repeat it as it is, or discard it."
  return new HoldfastError('outcome-unknown', message, { operationId })
}
