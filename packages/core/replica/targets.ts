import {
  changedFields,
  dataAsRead,
  type Edit,
  editBetween,
  HoldfastError,
  type JsonObject,
  type Key,
  type Model,
  partOf,
  type StampedRow,
} from '../model/index.js'
import { type Change, type Draft, ownDeletion, type StoredRow } from '../storage/index.js'
import { withReplaced } from './field-history.js'
import { withOwnKeys } from './refs.js'
import { applyToData } from './replay.js'
import { changesSince, type SeenRow } from './seen-row.js'

/** The row to change: as the user saw it, or by its key as it is stored now. */
export type Target = Key | StampedRow<unknown>

/** A stored row, the data that it shows now, and for a write on a Row the data that the user saw. */
export interface TargetRow {
  row: StoredRow
  current: JsonObject
  seen?: SeenRow
}

export function readTarget(model: Model, target: Target): { key: Key; seen?: SeenRow } {
  if (typeof target === 'string') return { key: target }
  if (typeof target?.key === 'string' && typeof target.data === 'object')
    return {
      key: target.key,
      seen: { data: dataAsRead(model, target), stamp: target.stamp ?? 0, savedFields: savedFieldsOf(model, target) },
    }
  throw new HoldfastError('not-found', `${model.name}: a write takes a Row, or a row's key, which is a string.`)
}

const savedFields = new WeakMap<Model, Record<Key, Set<string>>>()

/**
 * A provisional Row may be older than this device's own edits. The user has not seen those, so a form that passes the old
 * value does not mean to put it back. It can mean that only for a field that it has saved itself.
 */
function savedFieldsOf(model: Model, { key, provisional }: StampedRow<unknown>): Set<string> | undefined {
  if (!provisional) return undefined
  const byKey = savedFields.get(model) ?? {}
  savedFields.set(model, byKey)
  byKey[key] ??= new Set()
  return byKey[key]
}

/** Loads the row that a write is for. Throws `not-found` if there is no row to change. */
export async function viewOf(draft: Draft, model: Model, key: Key, given: SeenRow | undefined): Promise<TargetRow> {
  const row = await draft.row(key)
  if (row?.collection === model.name) {
    // A reference in the Row may have become an alias since.
    const seen = given && { ...given, data: await withOwnKeys(draft, model, given.data).catch(() => given.data) }
    const current = editable(model, row)
    if (current) return { row, current, seen }

    // What the user typed is kept if someone else has deleted the row, or if it is merely no longer stored.
    const isDeleted = row.deletedAt !== undefined
    const isOwnDelete =
      row.operations.length > 0 || (isDeleted && (await draft.document(ownDeletion(row.key)))?.at === row.deletedAt)
    // Without a stamp the server has never had the row, as when its create was discarded.
    if (seen && !isOwnDelete && (isDeleted || (row.id !== undefined && row.stamp > 0))) {
      // A row that is hidden by its parent's queued delete still has its copy.
      return { row: { ...row, stale: row.stale || !isDeleted }, current: row.copy?.data ?? seen.data, seen }
    }
  }
  throw new HoldfastError('not-found', `${model.name}: no row has this key.`)
}

/** The base for a write that edits no fields: what the user saw plus this device's later changes, or else `current`. */
export function baseOf(model: Model, { row, current, seen }: TargetRow): JsonObject {
  return seen ? changesSince(model, row, seen, current).baseFor([]) : current
}

/** `files` holds the hidden fields of the files that the write attaches or removes. */
export async function editByKey(
  model: Model,
  base: JsonObject,
  change: object,
  files: JsonObject,
): Promise<Edit & { base: JsonObject }> {
  const after = { ...(await model.shape.edit(base, change)), ...files }
  return { ...editBetween(model, base, after, Object.keys({ ...change, ...files })), base }
}

/**
 * Builds the edit for a write on a Row. A form may pass all its fields, so those that the user has not changed are left
 * out and cannot overwrite someone else's change.
 */
export async function editOnRow(
  model: Model,
  { row, current }: TargetRow,
  seen: SeenRow,
  change: object,
  files: JsonObject,
): Promise<Edit & Pick<Change, 'base' | 'replaced'>> {
  const { written, baseFor } = changesSince(model, row, seen, current)
  // The seen data combined with this device's later changes may be invalid, so start from the first valid candidate.
  const start = [baseFor([]), seen.data].find((data) => model.shape.accepts(data)) ?? current
  const after = { ...(await model.shape.edit(start, change)), ...files }
  const named = Object.keys({ ...change, ...files })
  const touched = changedFields(model, seen.data, after).filter((field) => named.includes(field))
  const derived = changedFields(model, start, after).filter((field) => !named.includes(field))
  const sent = [
    ...touched,
    ...derived,
    ...written.filter((field) => named.includes(field) && seen.savedFields?.has(field) !== false),
  ]
  for (const field of sent) seen.savedFields?.add(field)
  const base = baseFor(touched)
  return {
    ...partOf(editBetween(model, { ...current, ...base }, after, sent), sent),
    base,
    replaced: withReplaced([], seen.data, sent),
  }
}

/**
 * The data that a write can change. A rejected create that was rolled back is hidden, but can be corrected or deleted.
 */
function editable(model: Model, { data, copy, operations }: StoredRow): JsonObject | undefined {
  const last = operations.at(-1)
  // `data` may lack a reference whose target's delete is still queued, but the server's row has it.
  if (data && copy && !last) return copy.data
  return data ?? (last?.kind === 'create' && last.state === 'failed' ? applyToData(model, last, undefined) : undefined)
}
