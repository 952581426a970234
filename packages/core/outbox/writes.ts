import type { WriteMode } from '../collections/definition.js'
import { changedFields, type Edit, editBetween, partOf } from '../collections/fields.js'
import type { Model, Models } from '../collections/model.js'
import { NOT_AN_ID, refKeys, withOwnKeys } from '../collections/refs.js'
import { HoldfastError, messageOf } from '../errors.js'
import { isServerId, type Key, newId, type ServerId } from '../identity.js'
import { isPlainObject, type JsonObject } from '../json.js'
import { dataAsRead, type Row } from '../queries/rows.js'
import { ownDeletion } from '../storage/documents.js'
import type { Draft } from '../storage/draft.js'
import type { StoredOperation, StoredRow } from '../storage/records.js'
import { advance } from './advance.js'
import { discardDependants } from './discard.js'
import { type Entry, enqueue, newOperation } from './enqueue.js'
import { needsNoRequest } from './reconcile.js'
import { applied, appliedAction } from './replay.js'
import { changesSince } from './seen-row.js'

/** The row to change: as the user saw it, or by its key as it is stored now. */
export type Target = Key | Row<unknown>

/** A write as the app asked for it. Its input is copied when it is made, and checked when it is applied. */
export interface WritePlan {
  key: Key
  mode: WriteMode
  /** The rows that it will read. */
  reads: Key[]
  apply(draft: Draft, moment: Moment): Promise<{ key: Key; operation: StoredOperation }>
}

export type Moment = Pick<Entry, 'now' | 'attendedUntil'> & { models: Models }

export function planCreate(model: Model, input: unknown, { id }: { id?: ServerId } = {}): WritePlan {
  const { name, remote, write: mode } = model
  if (id !== undefined && remote.ids !== 'client') {
    throw new HoldfastError('invalid-config', `${name}: the server assigns ids. To choose one, set ids: 'client'.`)
  }
  if (id !== undefined && !isServerId(id)) throw new HoldfastError('invalid-data', `${name}: id ${NOT_AN_ID}`)
  const key = newId()
  const checked = model.shape.fromApp(input)
  // The failure is reported by apply, which comes later.
  checked.catch(() => {})

  return {
    key,
    mode,
    reads: isPlainObject(input) ? refKeys(model, input) : [],
    async apply(draft, moment) {
      const payload = await withOwnKeys(draft, model, await checked)
      const fresh = {
        key,
        collection: name,
        id: remote.ids === 'client' ? (id ?? key) : undefined,
        stamp: 0,
        operations: [],
      }
      const row = (id !== undefined && (await vacantRow(draft, model, id, key))) || fresh
      const operation = await enqueue(draft, model, row, {
        ...moment,
        kind: 'create',
        change: { mode, payload },
        sets: payload,
      })
      return { key: row.key, operation }
    },
  }
}

export function planUpdate(model: Model, target: Target, input: unknown): WritePlan {
  const change = model.shape.snapshot(input)
  return planChange(model, target, model.write, refKeys(model, { ...change }), async (draft, view) => {
    const edit = await (view.seen ? editOnRow(model, view, view.seen, change) : editByKey(model, view.current, change))
    const payload = await withOwnKeys(draft, model, edit.payload)
    return { kind: 'update', change: { ...edit, payload }, sets: payload }
  })
}

export function planDelete(model: Model, target: Target): WritePlan {
  return planChange(model, target, model.write, [], async (_, view) => ({
    kind: 'delete',
    change: { payload: {}, base: baseOf(model, view) },
    sets: {},
  }))
}

export function planAction(model: Model, kind: string, target: Target, given: unknown): WritePlan {
  const action = model.actions.get(kind)
  if (!action) throw new HoldfastError('invalid-config', `${model.name} has no action named ${kind}.`)
  const input = given === undefined ? undefined : model.shape.json(given)

  return planChange(model, target, action.write ?? model.write, [], async (draft, view) => {
    const { current } = view
    try {
      const after = await model.shape.fromJson(appliedAction(model, kind, current, input))
      const sets = await withOwnKeys(draft, model, editBetween(model, current, after).payload)
      // An action that is not conditional is meant for whatever the row has become.
      return { kind, change: { payload: {}, input, base: action.conditional ? baseOf(model, view) : current }, sets }
    } catch (cause) {
      if (cause instanceof HoldfastError) throw cause
      throw new HoldfastError('invalid-data', `${model.name}: ${kind}: ${messageOf(cause)}`, { cause })
    }
  })
}

/** A stored row, the data that it shows now, and for a write on a Row the data that the user saw. */
interface View {
  row: StoredRow
  current: JsonObject
  seen?: JsonObject
}

type Described = Pick<Entry, 'kind' | 'sets'> & { change: Omit<Entry['change'], 'mode'> }

function planChange(
  model: Model,
  target: Target,
  mode: WriteMode,
  refs: Key[],
  describe: (draft: Draft, view: View) => Promise<Described>,
): WritePlan {
  const { key, seen } = readTarget(model, target)
  return {
    key,
    mode,
    reads: [key, ...refs],
    async apply(draft, moment) {
      const view = await viewOf(draft, model, key, seen)
      const { kind, change, sets } = await describe(draft, view)
      const entry = { ...moment, kind, sets, change: { ...change, mode, onRow: seen && true } }
      const { row } = view
      const unsent = newOperation(draft, model, entry, [])
      // Saving a form that has no changes sends nothing, unless that is how the user tries a rejected write again.
      if (needsNoRequest(unsent) && row.operations[0]?.state !== 'failed') {
        return { key: row.key, operation: advance(model, unsent, { type: 'accepted' }) }
      }
      const operation = await enqueue(draft, model, row, entry)
      if (operation.state === 'discarded') await discardDependants(draft, moment.models, row.key)
      return { key: row.key, operation }
    },
  }
}

function readTarget(model: Model, target: Target): { key: Key; seen?: JsonObject } {
  if (typeof target === 'string') return { key: target }
  if (typeof target?.key === 'string' && typeof target.data === 'object')
    return { key: target.key, seen: dataAsRead(model, target) }
  throw new HoldfastError('not-found', `${model.name}: a write takes a Row, or a row's key, which is a string.`)
}

async function viewOf(draft: Draft, model: Model, key: Key, given: JsonObject | undefined): Promise<View> {
  const row = await draft.row(key)
  if (row?.collection === model.name) {
    // A reference in the Row may have become an alias since.
    const seen = given && (await withOwnKeys(draft, model, given).catch(() => given))
    const current = editable(model, row)
    if (current) return { row, current, seen }

    // What the user typed is kept if someone else has deleted the row, or if it is merely no longer stored.
    const isDeleted = row.deletedAt !== undefined
    const isOwnDelete =
      row.operations.length > 0 || (isDeleted && (await draft.document(ownDeletion(row.key)))?.at === row.deletedAt)
    if (seen && !isOwnDelete && (isDeleted || row.id !== undefined)) {
      return { row: { ...row, stale: row.stale || !isDeleted }, current: seen, seen }
    }
  }
  throw new HoldfastError('not-found', `${model.name}: no row has this key.`)
}

function baseOf(model: Model, { row, current, seen }: View): JsonObject {
  return seen ? changesSince(model, row, seen, current).baseFor([]) : current
}

async function editByKey(model: Model, base: JsonObject, change: object): Promise<Edit & { base: JsonObject }> {
  return { ...editBetween(model, base, await model.shape.edit(base, change), Object.keys(change)), base }
}

/** A form may pass all its fields. Those that the user has left alone are not sent, so they overwrite nothing. */
async function editOnRow(
  model: Model,
  { row, current }: View,
  seen: JsonObject,
  change: object,
): Promise<Edit & { base: JsonObject }> {
  const { written, baseFor } = changesSince(model, row, seen, current)
  // The Row and this device's later changes are valid apart, but need not be together.
  const start = [baseFor([]), seen].find((data) => model.shape.accepts(data)) ?? current
  const after = await model.shape.edit(start, change)
  const named = Object.keys(change)
  const touched = changedFields(model, seen, after).filter((field) => named.includes(field))
  const derived = changedFields(model, start, after).filter((field) => !named.includes(field))
  const sent = [...touched, ...derived, ...written.filter((field) => named.includes(field))]
  const base = baseFor(touched)
  return { ...partOf(editBetween(model, { ...current, ...base }, after, sent), sent), base }
}

/** A rejected create that was rolled back is out of sight, but can still be corrected or deleted. */
function editable(model: Model, { data, operations }: StoredRow): JsonObject | undefined {
  const last = operations.at(-1)
  return data ?? (last?.kind === 'create' && last.state === 'failed' ? applied(model, last, undefined) : undefined)
}

/** An id that was used before keeps its record, so that its old delete and its new create stay in order. */
async function vacantRow(draft: Draft, { name }: Model, id: ServerId, alias: Key): Promise<StoredRow | undefined> {
  await draft.loadIds(name, [id])
  const row = draft.withId(name, id)
  if (!row) return undefined
  if (row.data) throw new HoldfastError('invalid-data', `${name}: id is taken by another row.`)
  draft.put({ key: alias, collection: name, aliasOf: row.key, stamp: 0, operations: [] })
  // If a rename gave the id up, its tombstone stops leading to the renamed row.
  return { ...row, aliasOf: undefined }
}
