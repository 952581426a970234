import {
  HoldfastError,
  isPlainObject,
  isServerId,
  type JsonObject,
  type Key,
  type Model,
  mapAt,
  mapElements,
  NOT_AN_ID,
  newId,
  type Ref,
  type ServerId,
  stepsIn,
  valuesAt,
} from '../model/index.js'
import type { Address, Draft, StoredRow } from '../storage/index.js'

type Fields = Record<string, unknown>

/** Thrown when a reference names a row that has no server id yet. */
export class NotOnServer extends HoldfastError {}

const isSet = (value: unknown): boolean => value !== undefined && value !== null && value !== ''

/** What a reference holds in this data: keys in a stored row, and ids in an item from the server. */
export function targetsOf(ref: Ref, data: Fields): unknown[] {
  return valuesAt(data, stepsIn(data, ref)).flat().filter(isSet)
}

/** Replaces each key or id that a reference holds. Returns the same object if none changes. */
export function mapTargets<T extends Fields>(
  ref: Ref,
  data: T,
  replace: (target: unknown) => unknown,
  onDeadEnd?: () => void,
): T {
  const replaceOne = (target: unknown): unknown => (isSet(target) ? replace(target) : target)
  const replaceAll = (found: unknown): unknown =>
    Array.isArray(found) ? mapElements(found, replaceOne) : replaceOne(found)
  return mapAt(data, stepsIn(data, ref), replaceAll, onDeadEnd)
}

/** The keys that these fields refer to, once each. */
export function refKeys({ refs }: Pick<Model, 'refs'>, data: Fields): Key[] {
  const targets = refs.flatMap((ref) => targetsOf(ref, data))
  return [...new Set(targets.filter((target) => typeof target === 'string'))]
}

/** Checks the references, and replaces an alias with its row's own key. */
export function withOwnKeys(draft: Draft, model: Model, data: JsonObject): Promise<JsonObject> {
  return mapRows(draft, model, data, ({ key }) => key, true)
}

/** Replaces the keys in references with server ids. Throws `NotOnServer` if a row has no id yet. */
export function withServerIds<T extends Fields>(draft: Draft, model: Model, data: T): Promise<T> {
  return mapRows(draft, model, data, ({ id }, { path }) => {
    if (id !== undefined) return id
    throw new NotOnServer('not-found', `${model.name}: ${path} refers to a row that is not on the server.`)
  })
}

/**
 * Replaces each key with what `replace` makes of its row, and refuses a key that names no row. With `refusesDeadEnds`,
 * it also refuses data that a path cannot enter, because a key in there would be sent as it is.
 */
async function mapRows<T extends Fields>(
  draft: Draft,
  model: Model,
  data: T,
  replace: (target: StoredRow, ref: Ref) => ServerId,
  refusesDeadEnds = false,
): Promise<T> {
  if (model.refs.length === 0) return data
  const rows = await draft.rowsByKey(refKeys(model, data))
  return model.refs.reduce((mapped, ref) => {
    const replaceKey = (key: unknown): ServerId => {
      const target = rows.get(key as Key)
      if (target?.collection === ref.to) return replace(target, ref)
      throw new HoldfastError('not-found', `${model.name}: ${ref.path} is not the key of a row in ${ref.to}.`)
    }
    return mapTargets(ref, mapped, replaceKey, refusesDeadEnds ? () => refuseDeadEnd(model, ref) : undefined)
  }, data)
}

function refuseDeadEnd({ name }: Model, { path }: Ref): never {
  throw new HoldfastError(
    'invalid-data',
    `${name}: the path ${path} leads nowhere in this row. Step into an array with '*'.`,
  )
}

/** The rows that these items refer to. `withLocalKeys` needs them in the draft. */
export function refTargets(model: Model, items: unknown[]): Address[] {
  return model.refs.map((ref) => {
    const ids = items.flatMap((item) => (isPlainObject(item) ? targetsOf(ref, item) : []))
    return { collection: ref.to, ids: [...new Set(ids.filter(isServerId))] }
  })
}

/** Replaces server ids with keys. */
export function withLocalKeys(draft: Draft, model: Model, item: unknown): unknown {
  if (!isPlainObject(item)) return item
  return model.refs.reduce((mapped, ref) => {
    const replaceId = (id: unknown): Key => {
      if (isServerId(id)) return keyOfId(draft, ref.to, id)
      throw new HoldfastError('invalid-response', `${model.name}: ${ref.path} ${NOT_AN_ID}`)
    }
    return mapTargets(ref, mapped, replaceId, () => refuseDeadEnd(model, ref))
  }, item)
}

/** The key of the row with this id, which must be loaded. A row that has not been pulled gets its key now, in an empty record. */
export function keyOfId(draft: Draft, collection: string, id: ServerId): Key {
  const known = draft.withId(collection, id)
  if (known) return known.aliasOf ?? known.key
  const key = newId()
  draft.put({ key, collection, id, stamp: 0, operations: [] })
  return key
}
