import {
  fieldsOf,
  HoldfastError,
  type Key,
  type Model,
  type Models,
  modelNamed,
  partOf,
  withFieldsFrom,
} from '../model/index.js'
import type { Draft, Fold, StoredOperation, StoredRow } from '../storage/index.js'
import { advance } from './advance.js'
import { withCurrentRefs } from './amend.js'
import { withChangedEffect } from './bases.js'
import { discard } from './discard.js'
import { withoutFold } from './folds.js'
import { findOperation, type OperationContext } from './operation-context.js'
import { isEmptyUpdate } from './reconcile.js'
import { withOwnKeys } from './refs.js'
import { applyToData, saveWithReplay, withOperation } from './replay.js'

/** What it takes to cancel a write. It is kept in memory, by the write's `Write`. */
export interface Undo {
  /** The operations that carry the write. An edit that corrects a rejected operation can be in two. */
  carriers: { id: string; kind: string; fold?: Fold }[]
  /** For a delete that dropped earlier operations: the row as it was. */
  dropped?: StoredRow
  /** For an edit that took the place of a queued delete: the row's operations before it, with that delete last. */
  queueWithDelete?: StoredOperation[]
}

/** Takes a write out of the outbox. Returns false, and changes nothing, if it may have been sent. */
export async function cancel(draft: Draft, models: Models, key: Key, undo: Undo): Promise<boolean> {
  const { carriers, dropped, queueWithDelete } = undo
  let isLatest = true
  for (const { id, kind, fold } of carriers) {
    const operation = (await findOperation(draft, models, key, id))?.operation
    if (
      operation?.kind !== kind ||
      !isUntried(operation) ||
      (fold?.number ?? 0) <= (operation.change.settledFolds ?? -1)
    )
      return false
    isLatest &&= (operation.change.folds ?? 0) === (fold?.number ?? 0)
  }
  for (const { id, fold } of carriers.toReversed()) {
    const { model, row, operation: stored } = (await findOperation(draft, models, key, id)) as OperationContext
    // The drain is only reading the row for it, and will find that the operation has changed.
    const operation = stored.state === 'checking' ? advance(model, stored, { type: 'released' }) : stored
    const context = { model, row: withOperation(row, operation), operation }
    const rest = fold && (await withoutWrite(draft, context, fold))
    if (rest && !isEmptyUpdate(rest))
      saveWithReplay(draft, model, withChangedEffect(model, context.row, operation, rest))
    else await discard(draft, models, context.row, operation)
  }
  if (queueWithDelete && isLatest) await restoreDelete(draft, models, key, queueWithDelete)
  const isRestored = !!dropped && (await restore(draft, modelNamed(models, dropped.collection), dropped))
  return carriers.length > 0 || isRestored
}

function isUntried({ progress }: StoredOperation): boolean {
  return progress.attempts === 0 && !progress.maybeApplied
}

async function withoutWrite(
  draft: Draft,
  { model, operation }: OperationContext,
  fold: Fold,
): Promise<StoredOperation> {
  const change = withoutFold(model, operation, fold)
  const rest = {
    ...operation,
    revision: operation.revision + 1,
    change: { ...change, payload: await withOwnKeys(draft, model, change.payload) },
  }
  if (await model.shape.isValid(applyToData(model, rest, change.base) ?? {})) return withCurrentRefs(model, rest)
  throw new HoldfastError(
    'invalid-data',
    `${model.name}: without this write, the later ones would make an invalid row. Cancel those first.`,
  )
}

/**
 * Queues the operations that a delete had dropped again, behind all others. That is not possible if their id has gone to
 * another row, or if a row that they need is gone.
 */
async function restore(draft: Draft, model: Model, old: StoredRow): Promise<boolean> {
  const row = await draft.row(old.key)
  const wasUnborn = old.operations[0]?.kind === 'create'
  const left = wasUnborn ? [] : old.operations.slice(1)
  const { operations: current = [] } = row ?? {}
  const isAsLeft =
    current.length === left.length &&
    current.every((operation, index) => operation.id === left[index]?.id && isUntried(operation))
  if (old.id !== undefined) await draft.loadIds(model.name, [old.id])
  const holder = old.id === undefined ? undefined : draft.withId(model.name, old.id)
  if (row && !isAsLeft && !wasUnborn) return restoreBehind(draft, model, row, old.operations)
  if (!isAsLeft || (holder && holder.key !== old.key) || (wasUnborn ? row?.copy : !row)) return false

  const targets = await draft.rowsByKey(old.operations.flatMap(({ refs = [] }) => refs))
  if ([...targets].some(([key, target]) => key !== old.key && target?.key !== key)) return false
  saveWithReplay(draft, model, { ...(row ?? old), operations: old.operations.map((each) => requeued(draft, each)) })
  return true
}

/** The writes that had waited behind a rejected edit have left since. The edit comes back without the fields that they set. */
function restoreBehind(draft: Draft, model: Model, row: StoredRow, [edit, ...later]: StoredOperation[]): boolean {
  if (edit?.kind !== 'update' || !row.data) return false
  const overwritten = later.flatMap(({ change }) => fieldsOf(change))
  const fields = fieldsOf(edit.change).filter((field) => !overwritten.includes(field))
  if (fields.length === 0) return false
  const base = withFieldsFrom(row.data, edit.change.base ?? {}, fields)
  const rest = withCurrentRefs(model, { ...edit, change: { ...edit.change, ...partOf(edit.change, fields), base } })
  saveWithReplay(draft, model, { ...row, operations: [...row.operations, requeued(draft, rest)] })
  return true
}

/** Queues the delete at the end of `queue` again, unless the user has made another write to the row since. */
async function restoreDelete(draft: Draft, models: Models, key: Key, queue: StoredOperation[]): Promise<void> {
  const row = await draft.row(key)
  if (!row || row.operations.some(({ id }) => !queue.some((old) => old.id === id))) return
  const operations = [...row.operations, requeued(draft, queue.at(-1) as StoredOperation)]
  saveWithReplay(draft, modelNamed(models, row.collection), { ...row, operations })
}

function requeued(draft: Draft, operation: StoredOperation): StoredOperation {
  const progress = { ...operation.progress, blockedBy: undefined }
  return { ...operation, seq: draft.nextSeq(), revision: operation.revision + 1, progress }
}
