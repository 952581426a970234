import {
  HoldfastError,
  isPlainObject,
  isServerId,
  type JsonObject,
  type Key,
  type Model,
  NOT_AN_ID,
  newId,
  type ServerId,
} from '../model/index.js'
import type { Draft, StoredRow } from '../storage/index.js'

type Fields = Record<string, unknown>

/** Thrown when a reference names a row that has no server id yet. */
export class NotOnServer extends HoldfastError {}

const isSet = (value: unknown): boolean => value !== undefined && value !== null && value !== ''

/** The keys that these fields refer to. */
export function refKeys({ refs }: Model, data: Fields): Key[] {
  return [...refs.keys()].map((field) => data[field]).filter((key): key is Key => isSet(key) && typeof key === 'string')
}

/** Replaces each key with what `replace` makes of its row. Refuses a key that names no row. */
async function mapRefs(
  draft: Draft,
  model: Model,
  data: Fields,
  replace: (target: StoredRow, field: string) => ServerId,
): Promise<Fields> {
  if (model.refs.size === 0) return data
  const mapped = { ...data }
  for (const [field, collection] of model.refs) {
    const one = async (key: unknown): Promise<unknown> => {
      if (!isSet(key)) return key
      const target = await draft.row(String(key))
      if (target?.collection === collection) return replace(target, field)
      throw new HoldfastError('not-found', `${model.name}: ${field} is not the key of a row in ${collection}.`)
    }
    const value = data[field]
    // A query parameter may name several rows.
    if (isSet(value)) mapped[field] = Array.isArray(value) ? await Promise.all(value.map(one)) : await one(value)
  }
  return mapped
}

/** Checks the references, and replaces an alias with its row's own key. */
export function withOwnKeys(draft: Draft, model: Model, data: JsonObject): Promise<JsonObject> {
  return mapRefs(draft, model, data, ({ key }) => key) as Promise<JsonObject>
}

/** Replaces the keys in reference fields with server ids. Throws `NotOnServer` if a row has no id yet. */
export function withServerIds<T extends Fields>(draft: Draft, model: Model, data: T): Promise<T> {
  return mapRefs(draft, model, data, ({ id }, field) => {
    if (id !== undefined) return id
    throw new NotOnServer('not-found', `${model.name}: ${field} refers to a row that is not on the server.`)
  }) as Promise<T>
}

/** Loads the rows that these items refer to into the draft, in bulk. `withLocalKeys` needs them. */
export async function loadRefTargets(draft: Draft, model: Model, items: unknown[]): Promise<void> {
  for (const [field, collection] of model.refs) {
    await draft.loadIds(
      collection,
      items.map((item) => (isPlainObject(item) ? item[field] : undefined)).filter(isServerId),
    )
  }
}

/** Replaces server ids with keys. A row that has not been pulled yet gets its key now, in an empty record. */
export function withLocalKeys(draft: Draft, model: Model, item: unknown): unknown {
  if (model.refs.size === 0 || !isPlainObject(item)) return item
  const mapped = { ...item }
  for (const [field, collection] of model.refs) {
    const id = item[field]
    if (!isSet(id)) continue
    if (!isServerId(id)) throw new HoldfastError('invalid-response', `${model.name}: ${field} ${NOT_AN_ID}`)
    const known = draft.withId(collection, id)
    const target = known ?? { key: newId(), collection, id, stamp: 0, operations: [] }
    if (!known) draft.put(target)
    mapped[field] = known?.aliasOf ?? target.key
  }
  return mapped
}
