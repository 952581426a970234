import {
  bigIntegersIn,
  fieldsOfItem,
  type Item,
  invalidResponse,
  isPlainObject,
  type JsonObject,
  type Model,
  pick,
  withServerFiles,
} from '../model/index.js'
import type { Draft, ServerCopy } from '../storage/index.js'
import { withDeclaredOnly } from './declared-fields.js'
import { refTargets, withLocalKeys } from './refs.js'

/**
 * Turns an item into a copy, and throws if the schema refuses it. Load its `refTargets` first, and for an item of a
 * list also `draft.loadIds`.
 */
export async function copyOf(draft: Draft, model: Model, item: Item): Promise<ServerCopy> {
  try {
    const { version, isWhole } = item
    const stored = isWhole || !model.remote.detailFields ? undefined : draft.withId(model.name, item.id)?.copy
    const { raw, fields, bigIntegers, details } = withStoredDetails(model, item, stored)
    const mapped = withLocalKeys(draft, model, fields)
    const checked = await model.shape.fromServer(details ? { ...(mapped as object), ...details } : mapped, bigIntegers)
    const data = withServerFiles(model, checked, raw)
    const copy: ServerCopy = { raw, version, data }
    if (isWhole || bigIntegers || details)
      copy.notes = { isWhole: isWhole || undefined, hasOldDetails: details && true, bigIntegers }
    return model.dropsUnknownFields ? withDeclaredOnly(model, copy) : copy
  } catch (cause) {
    throw invalidResponse(model, cause)
  }
}

/**
 * A list leaves out the `detailFields`, so they are filled in from the stored copy. A field under the server's name
 * goes into `raw`. A field under the schema's name goes into `details`, which is absent if nothing was filled in.
 */
function withStoredDetails(model: Model, item: Item, stored: ServerCopy | undefined): Item & { details?: JsonObject } {
  const listed = item.raw
  if (!stored || !isPlainObject(listed)) return item
  const storedRaw = (isPlainObject(stored.raw) && !model.dropsUnknownFields ? stored.raw : {}) as JsonObject
  const leftOut = (model.remote.detailFields ?? []).filter((field) => !Object.hasOwn(listed, field))
  const inRaw = pick(storedRaw, leftOut)
  const raw = { ...listed, ...inRaw }
  const fields = fieldsOfItem(model, raw)
  const details = pick(
    stored.data,
    leftOut.filter((field) => Object(fields)[field] === undefined),
  )
  if (Object.keys({ ...inRaw, ...details }).length === 0) return item
  const kept = bigIntegersIn(inRaw, stored.notes?.bigIntegers)
  return {
    ...item,
    raw,
    fields,
    details,
    bigIntegers: kept ? [...(item.bigIntegers ?? []), ...kept] : item.bigIntegers,
  }
}

/** A row as the server gave it, and the stamp of the request that brought it. */
export interface SeenCopy {
  copy: ServerCopy | 'gone'
  stamp: number
}

/** Turns the result of a read into a `SeenCopy`. Returns `undefined` if there is no result or the schema refuses it. */
export async function seenIn(
  draft: Draft,
  model: Model,
  { found, stamp }: { found?: Item | 'gone'; stamp: number },
): Promise<SeenCopy | undefined> {
  if (!found || found === 'gone') return found && { copy: found, stamp }
  if (model.refs.length > 0) await draft.load(refTargets(model, [found.fields]))
  const copy = await copyOf(draft, model, found).catch(() => undefined)
  return copy && { copy, stamp }
}
