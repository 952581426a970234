import { changedFields, type JsonObject, type Key, type Model, type Models, modelNamed } from '../model/index.js'
import { type Draft, foreignDeletion, type ServerCopy, type StoredRow } from '../storage/index.js'
import { withCopy, withSent } from './authorship.js'
import { orderDeletes } from './delete-order.js'
import { afterOwnChange } from './field-history.js'
import { withCleared } from './lost-targets.js'
import { deleteRuleKeys, Referrers, refsWithRule } from './referrers.js'
import { refKeys } from './refs.js'

/*
 * `onDelete` tells what the server does to a row when the row that it refers to is deleted. The device shows the same:
 *
 * - While the delete is only queued, the referring row's visible data changes and its copy does not. So it can be undone.
 * - Once the target is known to be deleted, the copy changes too.
 * - A local row has no other copy. So unless the user deleted its target, only its visible data changes.
 * - A row with queued operations is left alone. The server's answer to them decides, and may make the row a problem.
 */

const isDeleted = (row: StoredRow | undefined): boolean => row?.deletedAt !== undefined && !row.copy && !row.aliasOf

/** Whether the row is hidden by a queued delete: its own, or one that cascades to it. */
function isBeingDeleted(row: StoredRow | undefined): boolean {
  if (!row || row.data || isDeleted(row)) return false
  const last = row.operations.at(-1)
  return last ? last.kind === 'delete' : !!row.copy && !row.withheld
}

/** Runs on every draft after all its changes, and brings the rows that they affect in line with the `onDelete` rules. */
export async function applyDeleteRules(draft: Draft, models: Models): Promise<void> {
  const changed = [...draft.rows.values()].filter((row): row is StoredRow => !!row && models.has(row.collection))
  const stored = (row: StoredRow): StoredRow | undefined => draft.readSet.rows.get(row.key)
  for (const row of changed) {
    if (!row.copy || row.copy.data === stored(row)?.copy?.data) continue
    const refs = deleteRuleKeys(modelNamed(models, row.collection), row.copy.data)
    if (refs || row.refs) draft.put({ ...row, refs })
  }

  const referrers = new Referrers(draft, models)
  await orderDeletes(draft, models, referrers, changed)
  const revived = changed.filter((row) => row.copy && isDeleted(stored(row)))
  await markForRereading(draft, models, await referrers.of(revived))

  // First undo all that may no longer hold, and then apply what does. Otherwise rows that refer to each other in a
  // circle would keep each other hidden.
  let keys = await undoRules(draft, models, referrers, changed)
  const visited = new Set<Key>()
  while (keys.length > 0) {
    await draft.loadKeys(keys.flatMap((key) => draft.loaded(key)?.refs ?? []))
    const gone: StoredRow[] = []
    for (const key of keys) {
      const row = await withRules(draft, models, draft.loaded(key) as StoredRow)
      if (row !== draft.loaded(key)) draft.put(row)
      const state = isBeingDeleted(row) ? 'hidden' : isDeleted(row) && !isDeleted(stored(row)) ? 'deleted' : undefined
      // A row that stays hidden by its own queued delete has already had its effect.
      const isNews =
        state === 'deleted' || (state === 'hidden' && (row.operations.length === 0 || !isBeingDeleted(stored(row))))
      if (isNews && !visited.has(`${state} ${key}`)) gone.push(row)
      visited.add(`${state} ${key}`)
    }
    keys = (await referrers.of(gone)).map(({ key }) => key)
  }
}

/** Shows the changed rows as their copies are, and likewise all rows that they had affected. Returns the keys of all. */
async function undoRules(draft: Draft, models: Models, referrers: Referrers, changed: StoredRow[]): Promise<Key[]> {
  const seen = new Set<Key>()
  for (let rows = changed; rows.length > 0; ) {
    const returned: StoredRow[] = []
    for (const { key } of rows.filter(({ key }) => !seen.has(key))) {
      seen.add(key)
      const row = draft.loaded(key) as StoredRow
      const isIdle = row.operations.length === 0 && !!row.copy && !row.withheld
      if (isIdle && row.data !== row.copy?.data) draft.put({ ...row, data: row.copy?.data })
      const stored = draft.readSet.rows.get(key)
      const isBack = !!row.copy && !!stored && !stored.copy && hasLocalReferrers(models, row)
      if (isBack || (isBeingDeleted(stored) && !isBeingDeleted(draft.loaded(key)))) returned.push(row)
    }
    rows = await referrers.of(returned)
  }
  return [...seen].filter((key) => draft.loaded(key))
}

function hasLocalReferrers(models: Models, { collection }: StoredRow): boolean {
  return !!models.get(collection)?.referrers.some(({ model }) => model.remote.isLocal)
}

/** Whether the row is gone only by the server's word. It may merely have left a list, and come back later. */
function mayReturn(draft: Draft, models: Models, key: Key): boolean {
  const row = draft.loaded(key)
  if (!row || !isDeleted(row) || row.id === undefined || models.get(row.collection)?.remote.isLocal) return false
  return !isBeingDeleted(draft.readSet.rows.get(key))
}

/** A deleted row has come back. The rows that lost their reference to it may have come back as well. */
async function markForRereading(draft: Draft, models: Models, rows: StoredRow[]): Promise<void> {
  for (const row of rows) {
    const model = modelNamed(models, row.collection)
    const hasLostTarget = row.refs?.length !== (row.copy && deleteRuleKeys(model, row.copy.data))?.length
    if (hasLostTarget && row.id !== undefined && !model.remote.isLocal) draft.put({ ...row, stale: true })
  }
}

/** The row after the rules of its own references. Its targets must be loaded. */
async function withRules(draft: Draft, models: Models, row: StoredRow): Promise<StoredRow> {
  const { copy, refs = [] } = row
  if (!copy || refs.length === 0) return row
  const model = modelNamed(models, row.collection)
  const hadOperations = !!draft.readSet.rows.get(row.key)?.operations.length
  // If the server has shown this row since its target's deletion, the server is believed.
  const isJustDeleted = (key: Key): boolean => isDeleted(draft.loaded(key)) && !isDeleted(draft.readSet.rows.get(key))
  const deleted = new Set(refs.filter((key) => isJustDeleted(key) || (hadOperations && isDeleted(draft.loaded(key)))))
  const going = new Set(refs.filter((key) => isBeingDeleted(draft.loaded(key))))
  for (const key of model.remote.isLocal ? refs.filter((key) => mayReturn(draft, models, key)) : []) {
    deleted.delete(key)
    going.add(key)
  }
  if (deleted.size + going.size === 0) return row

  const cleared = await withCleared(model, copy.data, deleted)
  if (row.operations.length > 0) {
    // When the server shows the cleared reference, that must not look like a conflict with the queued edits.
    const fields = refs.some(isJustDeleted) ? changedFields(model, copy.data, cleared) : []
    const values = Object.fromEntries(fields.map((field) => [field, cleared[field] ?? null]))
    return fields.length > 0 ? { ...row, copy: withSent(copy, { values, by: 'effect' }) } : row
  }

  // The row's last operation has just ended, perhaps with an answer from after the deletion. A read will tell.
  const stale = row.stale || (hadOperations && deleted.size > 0)
  const parents = refKeys(refsWithRule(model, 'cascade'), copy.data)
  const deletedAt = draft.loaded(parents.find((key) => deleted.has(key)) ?? '')?.deletedAt
  if (deletedAt !== undefined) {
    // The row may turn out to be there after all, and a lagging read must then not undo this device's last write.
    if (copy.notes?.lastWrite) draft.putDocument(foreignDeletion(row.key), copy.notes.lastWrite)
    return { ...row, copy: undefined, data: undefined, withheld: false, deletedAt, stale }
  }

  const next = cleared === copy.data ? row : { ...withClearedCopy(model, row, copy, cleared), stale }
  if (row.withheld || parents.some((key) => going.has(key))) return { ...next, data: undefined }
  return withShown(model, next, await withCleared(model, cleared, going))
}

function withClearedCopy(model: Model, row: StoredRow, copy: ServerCopy, data: JsonObject): StoredRow {
  // `raw` still holds the deleted row's id, so a PUT must not be built on it.
  const notes = { ...copy.notes, isWhole: undefined }
  return withCopy(model, row, { ...copy, data, notes }, { effect: changedFields(model, copy.data, data) })
}

/** Shows `data` in place of the copy's. A form that is opened on it must not take the difference for someone else's. */
function withShown(model: Model, row: StoredRow, data: JsonObject): StoredRow {
  const copy = row.copy as ServerCopy
  const history = afterOwnChange(copy.notes?.history, data, changedFields(model, copy.data, data), 'effect')
  return { ...row, data, copy: data === copy.data ? copy : { ...copy, notes: { ...copy.notes, history } } }
}
