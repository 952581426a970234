import type { Fetch } from 'holdfast'
import { CachedGet, type Context } from './cached-get.js'
import { mayBePull } from './immutable.js'
import { describeRequest } from './request.js'
import { sendUnsafe } from './unsafe-request.js'

const SAFE_METHODS = new Set(['GET', 'HEAD', 'OPTIONS', 'TRACE'])

/** Sorts requests into those that the cache may answer, those that invalidate, and those that only pass through. */
export function cachedFetch(next: Fetch, context: Context, { isPlugin }: { isPlugin: boolean }): Fetch {
  const forward: Fetch = (input, init) => {
    context.counts.network++
    return next(input, init)
  }

  return async (input, init) => {
    context.counts.requests++
    const request = describeRequest(input, init)
    if (request && !SAFE_METHODS.has(request.method)) {
      return sendUnsafe(context.partition, request, () => forward(input, init))
    }
    if (request?.method !== 'GET' || request.bypasses) return forward(input, init)

    // It is sent after a wait, in which the caller may reuse its URL and options for another request.
    const target = input instanceof Request ? input : request.url
    const options = { ...init, headers: request.headers }
    const get = new CachedGet(context, request, (changes) => forward(target, { ...options, ...changes }))
    // Another plugin may have dropped the symbol that `mayBePull` looks for. So as a plugin, assume that it is a pull.
    return get.respond({ trustsImmutable: !isPlugin && !mayBePull(init) })
  }
}
