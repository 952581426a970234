import { reporting } from './app-errors.js'
import { type BigInteger, bigIntegersIn } from './big-integers.js'
import { invalidResponse } from './errors.js'
import { isServerId, NOT_AN_ID, type ServerId } from './identity.js'
import type { Model } from './model.js'
import type { RemoteItem, RemoteResponse } from './remote-port.js'

/** A row from the server whose id is usable. Its fields are checked when it is stored. */
export interface Item extends RemoteItem {
  id: ServerId
  /** As the server sent it. */
  raw: unknown
  /** As the remote maps it for the schema. */
  fields: unknown
  /** The response was about this row alone. */
  isWhole: boolean
  bigIntegers?: BigInteger[]
}

/** Where an item came from. */
interface ItemSource {
  /** Set if the item is all that the response holds, so that its headers describe the item. */
  response?: RemoteResponse
  /** The id that was requested. It is used if the item has no id of its own. */
  knownId?: ServerId
  /** The big integers of the whole response. */
  bigIntegers?: BigInteger[]
}

/** Builds an `Item` from one raw row of a response. Throws `invalid-response` if it has no usable id. */
export function itemOf(model: Model, raw: unknown, { response, knownId, bigIntegers }: ItemSource): Item {
  try {
    const {
      id = knownId,
      version,
      idempotencyKey,
    } = reporting(model.report, 'remote.item', () => model.remote.item(raw, response))
    if (!isServerId(id))
      throw new Error(id === undefined ? 'an item has no id. Check idField and unwrap.' : `an item's id ${NOT_AN_ID}`)
    return {
      id,
      version,
      idempotencyKey,
      raw,
      fields: fieldsOfItem(model, raw),
      isWhole: !!response,
      bigIntegers: bigIntegersIn(raw, bigIntegers),
    }
  } catch (cause) {
    throw invalidResponse(model, cause)
  }
}

export function fieldsOfItem({ remote, report }: Model, raw: unknown): unknown {
  return reporting(report, 'remote.fields', () => remote.fields(raw))
}
