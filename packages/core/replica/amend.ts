import {
  type Edit,
  edited,
  fieldsOf,
  type JsonObject,
  joinEdits,
  type Key,
  type Model,
  withFieldsFrom,
  withTidyTexts,
} from '../model/index.js'
import type { Change, Draft, StoredOperation } from '../storage/index.js'
import { havingOperation, referringTo } from '../storage/index.js'
import { mergeReplaced, withReplaced } from './field-history.js'
import { countFold } from './folds.js'
import { ruledFields, withDifference } from './merging.js'
import { refKeys } from './refs.js'
import { withOperation } from './replay.js'

/** Whether the operation is an optimistic create or update. Only those can take in later edits. */
export function setsFields({ kind, change }: StoredOperation): boolean {
  return change.mode === 'optimistic' && (kind === 'create' || kind === 'update')
}

/** Merges `edit` into a create or an update. Fields that are new to the operation take their base from `shown`. */
export function withEdit(
  model: Model,
  operation: StoredOperation,
  edit: Edit & Pick<Change, 'base' | 'onRow' | 'replaced'>,
  shown: JsonObject | undefined,
): StoredOperation {
  const { kind, change } = operation
  const gained = fieldsOf(edit).filter((field) => !fieldsOf(change).includes(field))
  let base = change.base && shown ? withFieldsFrom(change.base, shown, gained) : change.base
  // The edit may have been made on a merged value that holds someone else's changes. The base gets those too, so that
  // they do not count as the user's.
  const merged = ruledFields(model, edit)
  if (base && edit.base && merged.length > 0)
    base = withDifference(model, base, edited(base, change), edit.base, merged)
  const joined = kind === 'create' ? { payload: edited(change.payload, edit) } : joinEdits(change, edit)
  const onRow = change.onRow || edit.onRow
  // A create has no base, so it also records that a field was absent.
  const again = fieldsOf(edit).filter((field) => kind === 'create' || fieldsOf(change).includes(field))
  let replaced = withReplaced(mergeReplaced(change.replaced, edit.replaced), change.payload, again)
  // If an attempt has made the row, the server may have stored its texts without their extra white space.
  if (operation.progress.maybeApplied) replaced = withReplaced(replaced, withTidyTexts(change.payload), again)
  const next = { ...change, ...joined, ...countFold(model, change, edit), base, onRow, replaced, rebuffed: undefined }
  return withCurrentRefs(model, { ...operation, revision: operation.revision + 1, change: next })
}

/** Recomputes the `refs` of a create or an update from its payload. */
export function withCurrentRefs(model: Model, operation: StoredOperation): StoredOperation {
  const keys = refKeys(model, operation.change.payload)
  return { ...operation, refs: keys.length > 0 ? keys : undefined }
}

/**
 * Whether a new reference could make operations wait for each other in a circle. Others may wait for an operation that
 * is sealed or in a lane, so it must not start to wait for a later create, which may be one of them.
 */
export function couldDeadlock({ change, lane }: StoredOperation, awaitsCreate: boolean): boolean {
  return awaitsCreate && (!!change.sealed || lane !== undefined)
}

/**
 * Seals the last operation of each referenced row, so that later edits are not folded into it and sent ahead of the
 * reference. Returns whether one of the rows has an unconfirmed create.
 */
export async function sealTargets(draft: Draft, keys: Key[]): Promise<boolean> {
  let awaitsCreate = false
  await draft.loadKeys(keys)
  for (const key of keys) {
    const target = await draft.row(key)
    const last = target?.operations.at(-1)
    if (!target || !last) continue
    awaitsCreate ||= target.operations.some(({ kind }) => kind === 'create')
    if (!last.change.sealed) draft.put(withOperation(target, { ...last, change: { ...last.change, sealed: true } }))
  }
  return awaitsCreate
}

/**
 * Seals the operations that refer to a row whose delete joins a lane. The delete waits for them, and later creates in
 * the lane wait for the delete, so a correction must not make them wait for one of those creates.
 */
export async function sealReferrers(draft: Draft, key: Key): Promise<void> {
  const isOpen = ({ refs, change }: StoredOperation): boolean => !!refs?.includes(key) && !change.sealed
  const seal = (operation: StoredOperation): StoredOperation =>
    isOpen(operation) ? { ...operation, change: { ...operation.change, sealed: true } } : operation
  const rows = await draft.select(
    havingOperation(referringTo([key])),
    (row) => row.key !== key && row.operations.some(isOpen),
  )
  for (const row of rows) draft.put({ ...row, operations: row.operations.map(seal) })
}
