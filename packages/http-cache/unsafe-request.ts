import { keep } from './exchange.js'
import type { Partition } from './partition.js'
import { type CacheRequest, httpUrl } from './request.js'
import { passOn, replay } from './responses.js'
import { statesLifetime } from './storable.js'

/** Sends a request that may change something, and drops what its success makes out of date (RFC 9111 §4.4). */
export async function sendUnsafe(
  partition: Partition,
  request: CacheRequest,
  send: () => Promise<Response>,
): Promise<Response> {
  const requestedAt = Date.now()
  // Revoked if another write, or a logout, overtakes this one.
  const watch = partition.claim(request.url)
  try {
    const response = await send()
    // An opaque response has status 0, and may well be a success.
    if (response.status >= 400) return response

    const mayKeep = !watch.revoked && representsItsUrl(request, response)
    const invalidated = Promise.all(affectedUrls(request, response).map((url) => partition.invalidate(url)))
    const [result] = await Promise.all([
      mayKeep ? store(partition, request, response, requestedAt) : response,
      invalidated,
    ])
    return result
  } finally {
    watch.release()
  }
}

/** Only within the request's origin, or any server could empty another's entries. */
function affectedUrls({ url }: CacheRequest, response: Response): string[] {
  const { origin } = new URL(url)
  const named = [response.url, response.headers.get('location'), response.headers.get('content-location')]
    .map((reference) => httpUrl(reference ?? url, response.url || url))
    .flatMap((target) => (target?.origin === origin ? [target.href] : []))
  return [...new Set([url, ...named])]
}

/** RFC 9110 §9.3.3: such an answer to a POST serves later GETs. */
function representsItsUrl({ method, url, bypasses }: CacheRequest, { status, headers }: Response): boolean {
  const location = headers.get('content-location')
  if (method !== 'POST' || bypasses || status !== 200 || location === null) return false
  return httpUrl(location, url)?.href === url && statesLifetime(headers)
}

async function store(
  partition: Partition,
  request: CacheRequest,
  response: Response,
  requestedAt: number,
): Promise<Response> {
  const claim = partition.claim(request.url)
  const answer = await keep({ partition, claim, request, held: undefined }, response, requestedAt).finally(
    claim.release,
  )
  return answer.kind === 'streamed' ? passOn(response, answer.begun) : replay(answer.stored, request.url)
}
