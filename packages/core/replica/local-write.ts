import { changedFields, HoldfastError, type Model } from '../model/index.js'
import { type Draft, ownDeletion, type StoredOperation, type StoredRow, THIS_COMMIT } from '../storage/index.js'
import { advance } from './advance.js'
import { withCopy } from './authorship.js'
import { applyToData, saveWithReplay } from './replay.js'

/** Applies a write to a row of a `local()` collection, whose copy is the only one. Returns the operation, confirmed. */
export async function writeLocally(
  draft: Draft,
  model: Model,
  row: StoredRow,
  operation: StoredOperation,
): Promise<StoredOperation> {
  const { kind, createdAt: now } = operation
  const before = row.copy?.data
  if (!before && kind !== 'create') throw new HoldfastError('not-found', `${model.name}: no row has this key.`)
  const after = applyToData(model, operation, before)
  const written = { ...row, stamp: THIS_COMMIT, stale: false, deletedAt: after ? undefined : now }
  if (after) {
    // An edit of an old Row may not fit what has been written since.
    if (operation.change.onRow) await model.shape.fromJson(after)
    saveWithReplay(
      draft,
      model,
      withCopy(model, written, { raw: after, data: after }, { set: changedFields(model, before ?? {}, after) }),
    )
  } else {
    draft.putDocument(ownDeletion(row.key), { at: now, replaced: [] })
    saveWithReplay(draft, model, { ...written, copy: undefined })
  }
  return advance(model, operation, { type: 'accepted' })
}
