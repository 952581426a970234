import { reporting } from '../app-errors.js'
import type { Model } from '../collections/model.js'
import { NOT_AN_ID, withKeys } from '../collections/refs.js'
import { HoldfastError, messageOf } from '../errors.js'
import type { Answer } from '../http/transport.js'
import { isServerId, type ServerId } from '../identity.js'
import type { Intent, RemoteItem, RemotePage } from '../ports/remote.js'
import type { Draft } from '../storage/draft.js'
import type { ServerCopy } from '../storage/records.js'

/** A row from the server whose id is sound. Its fields are checked when it is stored. */
export interface Item extends RemoteItem {
  id: ServerId
  raw: unknown
  fields: unknown
  /** The response was about this row alone. */
  isWhole: boolean
}

export function invalidResponse({ name }: Model, cause: unknown): HoldfastError {
  if (cause instanceof HoldfastError && cause.code !== 'invalid-data') return cause
  const message = messageOf(cause)
  return new HoldfastError('invalid-response', message.startsWith(`${name}:`) ? message : `${name}: ${message}`, {
    cause,
  })
}

export function pageOf(model: Model, answer: Answer, intent: Intent): RemotePage {
  if (answer.fault) throw answer.fault
  try {
    return reporting(model.report, 'remote.read', () => model.remote.read(answer, intent))
  } catch (cause) {
    throw invalidResponse(model, cause)
  }
}

/** `knownId` stands in if the item does not repeat the id that it was asked for by. */
export function itemOf(model: Model, raw: unknown, answer?: Answer, knownId?: ServerId): Item {
  try {
    const {
      id = knownId,
      version,
      idempotencyKey,
    } = reporting(model.report, 'remote.item', () => model.remote.item(raw, answer))
    if (!isServerId(id))
      throw new Error(id === undefined ? 'an item has no id. Check idField and unwrap.' : `an item's id ${NOT_AN_ID}`)
    const fields = reporting(model.report, 'remote.fields', () => model.remote.fields(raw))
    return { id, version, idempotencyKey, raw, fields, isWhole: !!answer }
  } catch (cause) {
    throw invalidResponse(model, cause)
  }
}

/** Call `loadRefTargets` first. */
export async function copyOf(draft: Draft, model: Model, { raw, version, fields, isWhole }: Item): Promise<ServerCopy> {
  try {
    const data = await model.shape.fromJson(withKeys(draft, model, fields))
    return isWhole ? { raw, version, data, notes: { isWhole } } : { raw, version, data }
  } catch (cause) {
    throw invalidResponse(model, cause)
  }
}
