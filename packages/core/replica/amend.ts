import {
  type Edit,
  edited,
  fieldsOf,
  type JsonObject,
  joinEdits,
  type Key,
  type Model,
  withFieldsFrom,
} from '../model/index.js'
import type { Change, Draft, StoredOperation } from '../storage/index.js'
import { mergeReplaced, withReplaced } from './field-history.js'
import { refKeys } from './refs.js'
import { withOperation } from './replay.js'

/** Whether it is a create or an update that the user sees, and that other edits could therefore join. */
export function setsFields({ kind, change }: StoredOperation): boolean {
  return change.mode === 'optimistic' && (kind === 'create' || kind === 'update')
}

/** A create or an update that makes this edit too. For the fields that it gains, its base is `shown`. */
export function withEdit(
  model: Model,
  operation: StoredOperation,
  edit: Edit & Pick<Change, 'onRow' | 'replaced'>,
  shown: JsonObject | undefined,
): StoredOperation {
  const { kind, change } = operation
  const gained = fieldsOf(edit).filter((field) => !fieldsOf(change).includes(field))
  const base = change.base && shown ? withFieldsFrom(change.base, shown, gained) : change.base
  const joined = kind === 'create' ? { payload: edited(change.payload, edit) } : joinEdits(change, edit)
  const onRow = change.onRow || edit.onRow
  const again = fieldsOf(edit).filter((field) => fieldsOf(change).includes(field))
  const replaced = withReplaced(mergeReplaced(change.replaced, edit.replaced), change.payload, again)
  const next = { ...change, ...joined, base, onRow, replaced, rebuffed: undefined }
  return withCurrentRefs(model, { ...operation, revision: operation.revision + 1, change: next })
}

/** A create or an update refers to the rows that its fields name now, and to no others. */
export function withCurrentRefs(model: Model, operation: StoredOperation): StoredOperation {
  const keys = refKeys(model, operation.change.payload)
  return { ...operation, refs: keys.length > 0 ? keys : undefined }
}

/** Others wait for this operation, so it must not come to wait for a later create, which may be one of them. */
export function couldDeadlock({ change, lane }: StoredOperation, awaitsCreate: boolean): boolean {
  return awaitsCreate && (!!change.sealed || lane !== undefined)
}

/** Keeps later writes from folding across these references. Tells whether one names a row that is still to be made. */
export async function sealTargets(draft: Draft, keys: Key[]): Promise<boolean> {
  let awaitsCreate = false
  for (const key of keys) {
    const target = await draft.row(key)
    const last = target?.operations.at(-1)
    if (!target || !last) continue
    awaitsCreate ||= target.operations.some(({ kind }) => kind === 'create')
    if (!last.change.sealed) draft.put(withOperation(target, { ...last, change: { ...last.change, sealed: true } }))
  }
  return awaitsCreate
}
