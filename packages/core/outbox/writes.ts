import type { WriteMode } from '../collections/definition.js'
import { editBetween } from '../collections/fields.js'
import type { Model, Models } from '../collections/model.js'
import { NOT_AN_ID, refKeys, withOwnKeys } from '../collections/refs.js'
import { HoldfastError, messageOf } from '../errors.js'
import { isServerId, type Key, newId, type ServerId } from '../identity.js'
import { isPlainObject, type JsonObject } from '../json.js'
import type { Draft } from '../storage/draft.js'
import type { StoredOperation, StoredRow } from '../storage/records.js'
import { discardDependants } from './discard.js'
import { type Entry, enqueue } from './enqueue.js'
import { applied, appliedAction } from './replay.js'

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

export function planUpdate(model: Model, key: Key, input: unknown): WritePlan {
  const change = model.shape.snapshot(input)
  return planChange(model, key, model.write, refKeys(model, { ...change }), async (draft, base) => {
    const after = await model.shape.edit(base, change)
    const edit = editBetween(model, base, after, Object.keys(change))
    const payload = await withOwnKeys(draft, model, edit.payload)
    return { kind: 'update', change: { ...edit, payload }, sets: payload }
  })
}

export function planDelete(model: Model, key: Key): WritePlan {
  return planChange(model, key, model.write, [], async () => ({ kind: 'delete', change: { payload: {} }, sets: {} }))
}

export function planAction(model: Model, kind: string, key: Key, given: unknown): WritePlan {
  const action = model.actions.get(kind)
  if (!action) throw new HoldfastError('invalid-config', `${model.name} has no action named ${kind}.`)
  const input = given === undefined ? undefined : model.shape.json(given)

  return planChange(model, key, action.write ?? model.write, [], async (draft, base) => {
    try {
      const after = await model.shape.fromJson(appliedAction(model, kind, base, input))
      const sets = await withOwnKeys(draft, model, editBetween(model, base, after).payload)
      return { kind, change: { payload: {}, input }, sets }
    } catch (cause) {
      if (cause instanceof HoldfastError) throw cause
      throw new HoldfastError('invalid-data', `${model.name}: ${kind}: ${messageOf(cause)}`, { cause })
    }
  })
}

type Described = Pick<Entry, 'kind' | 'sets'> & { change: Omit<Entry['change'], 'mode'> }

function planChange(
  model: Model,
  key: Key,
  mode: WriteMode,
  refs: Key[],
  describe: (draft: Draft, base: JsonObject) => Promise<Described>,
): WritePlan {
  if (typeof key !== 'string')
    throw new HoldfastError('not-found', `${model.name}: key must be a row's key, which is a string.`)
  return {
    key,
    mode,
    reads: [key, ...refs],
    async apply(draft, moment) {
      const row = await draft.row(key)
      const base = row?.collection === model.name ? editable(model, row) : undefined
      if (!row || !base) throw new HoldfastError('not-found', `${model.name}: no row has this key.`)
      const { kind, change, sets } = await describe(draft, base)
      const operation = await enqueue(draft, model, row, { ...moment, kind, sets, change: { ...change, mode, base } })
      if (operation.state === 'discarded') await discardDependants(draft, moment.models, row.key)
      return { key: row.key, operation }
    },
  }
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
  return row
}
