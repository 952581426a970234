import {
  HoldfastError,
  type Intent,
  type Item,
  invalidResponse,
  itemOf,
  type JsonObject,
  type Model,
  type Params,
  type RemotePage,
  type RemoteRequest,
  reporting,
  type ServerId,
} from '../model/index.js'
import { routesToRead } from '../replica/index.js'
import type { Journal } from '../storage/index.js'
import { type Reply, requestFailed } from './failure-table.js'
import type { Gateway } from './gateway.js'
import type { Answer } from './transport.js'

/** How a read of one row ended. With neither `found` nor `fault`, the reply says why. */
export interface RowReading {
  stamp: number
  askedAt: number
  reply?: Reply
  found?: Item | 'gone'
  /** The id that the answer gave for the row. It differs from the one asked for if the server redirected the read. */
  givenId?: ServerId
  /** The server answered, but not with a row that we can use. */
  fault?: HoldfastError
}

export function requestFor(model: Model, intent: Intent): RemoteRequest {
  try {
    return reporting(model.report, 'remote.request', () => model.remote.request(intent))
  } catch (cause) {
    throw new HoldfastError('invalid-config', invalidResponse(model, cause).message, { cause })
  }
}

/**
 * Reads one row from the server. A failure is returned in the `RowReading`, never thrown. After a write, pass its
 * values as `written`, since they may be part of the row's route.
 */
export async function readRow(
  { gateway, journal, now }: { gateway: Gateway; journal: Journal; now(): number },
  model: Model,
  id: ServerId,
  signal: AbortSignal,
  written?: JsonObject,
): Promise<RowReading> {
  const reading: RowReading = { stamp: journal.clock, askedAt: now() }
  try {
    const read = async (route: Params | undefined): Promise<[Intent, Reply]> => {
      const intent: Intent = { kind: 'get', id, route }
      return [
        intent,
        await gateway.send({ request: requestFor(model, intent), intent, purpose: 'read', model }, signal),
      ]
    }
    const [route, movedRoute] = model.remote.routeFields?.length
      ? await journal.inspect((draft) => routesToRead(draft, model, id, written))
      : []
    let [intent, reply] = await read(route)
    if (reply.verdict === 'gone' && movedRoute) [intent, reply] = await read(movedRoute)
    reading.reply = reply
    if (reply.verdict !== 'confirmed') return { ...reading, found: reply.verdict === 'gone' ? 'gone' : undefined }
    const [raw] = pageOf(model, reply.answer, intent).items
    const item = itemOf(model, raw, { response: reply.answer, knownId: id, bigIntegers: reply.answer.bigIntegers })
    // The server may spell the id differently. Keep the id that was asked for, since the row is stored under it.
    return { ...reading, found: { ...item, id }, givenId: item.id }
  } catch (cause) {
    return { ...reading, fault: invalidResponse(model, cause) }
  }
}

/** Why a reading has no result. */
export function failureOf({ name }: Model, { reply, fault }: RowReading): HoldfastError | undefined {
  return fault ?? (reply && 'error' in reply ? requestFailed(name, reply.error) : undefined)
}

/** Extracts the items and cursors from a successful response with `remote.read`. Throws if the body cannot be used. */
export function pageOf(model: Model, answer: Answer, intent: Intent): RemotePage {
  if (answer.fault) throw answer.fault
  try {
    return reporting(model.report, 'remote.read', () => model.remote.read(answer, intent))
  } catch (cause) {
    throw invalidResponse(model, cause)
  }
}
