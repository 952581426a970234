import { discard, readUpTo } from './body.js'
import type { Lookup, Partition } from './partition.js'
import { isStorable } from './storable.js'
import { type StoredResponse, toStored } from './stored-response.js'
import { conditionsFor, freshen } from './validation.js'

/** What came of asking the server. Any number of callers can have a stored answer, but only one a streamed one. */
export type Answer =
  | { kind: 'fetched' | 'validated'; stored: StoredResponse }
  | { kind: 'streamed'; response: Response; begun: Uint8Array[]; taken?: true }

/** One request on its way to the server. */
export interface Exchange extends Lookup {
  partition: Partition
  /** Sends the caller's request, with these options changed. */
  send(changes: RequestInit): Promise<Response>
}

// A browser's own cache lies beneath this one. It knows nothing of accounts, and CORS may hide how long it has
// held a response, so it is made to ask the server.
const hasCacheBeneath = globalThis.location !== undefined

/** Asks the server, conditionally if what is held allows it, and brings the stored variants up to date. */
export async function ask(exchange: Exchange, mayValidate = exchange.request.mode !== 'reload'): Promise<Answer> {
  const { partition, request, held, send } = exchange
  const conditions = held && mayValidate ? conditionsFor(held) : []
  // With conditions, the default mode would turn into 'no-store', which also gets past every shared cache.
  const cache = request.mode !== 'reload' && (hasCacheBeneath || conditions.length > 0) ? 'no-cache' : request.mode
  const requestedAt = Date.now()
  const response = await send({ headers: new Headers([...request.headers, ...conditions]), cache })

  // Trouble at the server, or an expired token, says nothing against the response that is held.
  if (held && isTransient(response.status)) return { kind: 'streamed', response, begun: [] }
  if (!held || conditions.length === 0 || response.status !== 304) return keep(exchange, response, requestedAt)

  discard(response)
  const head = response.redirected ? undefined : freshen(held, response.headers)
  if (!head) return ask(exchange, false)
  const timing = { requestedAt, receivedAt: Date.now() }
  const stored = { ...toStored(request, head, held.body, timing, partition.alwaysVary), range: held.range }
  await partition.replace(exchange, requestedAt, isStorable(head) ? stored : undefined)
  return { kind: 'validated', stored }
}

/** Stores a full response if it may be stored. Either way it supersedes what was held. */
export async function keep(exchange: Omit<Exchange, 'send'>, response: Response, requestedAt: number): Promise<Answer> {
  const { partition, request } = exchange
  const timing = { requestedAt, receivedAt: Date.now() }
  // After a redirect the headers speak for another URL, and those of the redirect itself are hidden.
  const isWanted =
    !response.redirected && isStorable(response) && (response.status !== 206 || request.headers.has('range'))
  const read = isWanted ? await readUpTo(partition.maxEntryBytes, response) : { begun: [] }
  if ('begun' in read) {
    if (!isTransient(response.status)) await partition.replace(exchange, requestedAt)
    return { kind: 'streamed', response, begun: read.begun }
  }
  const stored = toStored(request, response, read.whole, timing, partition.alwaysVary)
  await partition.replace(exchange, requestedAt, stored)
  return { kind: 'fetched', stored }
}

function isTransient(status: number): boolean {
  return status >= 500 || [401, 408, 429].includes(status)
}
