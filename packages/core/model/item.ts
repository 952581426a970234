import { reporting } from './app-errors.js'
import { invalidResponse } from './errors.js'
import { isServerId, NOT_AN_ID, type ServerId } from './identity.js'
import type { Model } from './model.js'
import type { RemoteItem, RemoteResponse } from './remote-port.js'

/** A row from the server whose id is sound. Its fields are checked when it is stored. */
export interface Item extends RemoteItem {
  id: ServerId
  raw: unknown
  fields: unknown
  /** The response was about this row alone. */
  isWhole: boolean
}

/** `knownId` stands in if the item does not repeat the id that it was asked for by. */
export function itemOf(model: Model, raw: unknown, answer?: RemoteResponse, knownId?: ServerId): Item {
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
