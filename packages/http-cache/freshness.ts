import { type Directives, parseDirectives, parseDuration } from './fields/cache-control.js'
import { parseHttpDate } from './fields/http-date.js'
import { splitList } from './fields/list.js'
import type { CacheRequest } from './request.js'

/** When an exchange began and when its headers arrived, by the device's clock. */
export interface Timing {
  requestedAt: number
  receivedAt: number
}

/** What a response says about its own reuse. It is worked out once, so that a hit parses nothing. */
export interface Freshness extends Timing {
  initialAgeMs: number
  lifetimeMs: number
  noCache: boolean
  mustRevalidate: boolean
  staleWhileRevalidateMs: number
  staleIfErrorMs: number | undefined
}

const MAX_HEURISTIC_MS = 24 * 60 * 60 * 1000

/** RFC 9111 §4.2. */
export function freshnessOf(headers: Headers, { requestedAt, receivedAt }: Timing): Freshness {
  const directives = parseDirectives(headers.get('cache-control'))
  const date = parseHttpDate(headers.get('date')) ?? receivedAt
  const statedAge = parseDuration(splitList(headers.get('age'))[0]) ?? 0
  return {
    requestedAt,
    receivedAt,
    initialAgeMs: Math.max(receivedAt - date, statedAge + Math.max(receivedAt - requestedAt, 0)),
    lifetimeMs: Math.max(lifetime(headers, directives, date), 0),
    noCache: directives.has('no-cache'),
    mustRevalidate: directives.has('must-revalidate'),
    staleWhileRevalidateMs: parseDuration(directives.get('stale-while-revalidate')) ?? 0,
    staleIfErrorMs: parseDuration(directives.get('stale-if-error')),
  }
}

/** `s-maxage` is for shared caches. A lifetime that cannot be read is none. */
function lifetime(headers: Headers, directives: Directives, date: number): number {
  if (directives.has('max-age')) return parseDuration(directives.get('max-age')) ?? 0
  if (headers.has('expires')) return (parseHttpDate(headers.get('expires')) ?? date) - date
  const unchangedFor = date - (parseHttpDate(headers.get('last-modified')) ?? date)
  return Math.min(unchangedFor / 10, MAX_HEURISTIC_MS)
}

/** Infinite if the clock has been set back, because the time held is then unknown. */
export function ageOf({ initialAgeMs, receivedAt }: Freshness): number {
  const heldFor = Date.now() - receivedAt
  return heldFor < 0 ? Number.POSITIVE_INFINITY : initialAgeMs + heldFor
}

/** Zero or more once the response is stale. */
export function staleFor(freshness: Freshness): number {
  return ageOf(freshness) - freshness.lifetimeMs
}

/** Whether a stored response answers this request before the server is asked. */
export function reuse(freshness: Freshness, request: CacheRequest): 'yes' | 'while-revalidating' | 'no' {
  if (request.mode === 'force-cache' || request.mode === 'only-if-cached') return 'yes'
  if (request.revalidates || freshness.noCache) return 'no'

  const { directives } = request
  const staleMs = staleFor(freshness)
  if (ageOf(freshness) > (parseDuration(directives.get('max-age')) ?? Number.POSITIVE_INFINITY)) return 'no'
  if (staleMs + (parseDuration(directives.get('min-fresh')) ?? 0) < 0) return 'yes'
  if (freshness.mustRevalidate || directives.has('min-fresh')) return 'no'

  const maxStale = directives.get('max-stale')
  if (maxStale === '' || staleMs < (parseDuration(maxStale) ?? 0)) return 'yes'
  return !insistsOnFresh(request) && staleMs < freshness.staleWhileRevalidateMs ? 'while-revalidating' : 'no'
}

/**
 * Whether a stored response stands in for a failed exchange. Without `stale-if-error` (RFC 5861) it does so only
 * when the server cannot be reached (RFC 9111 §4.2.4). 'forbidden' is the server's own ruling.
 */
export function standIn(
  freshness: Freshness,
  request: CacheRequest,
  failure: 'unreachable' | 'server-error',
): 'yes' | 'forbidden' | 'no' {
  const askedFor = parseDuration(request.directives.get('stale-if-error'))
  if (request.revalidates || (askedFor === undefined && insistsOnFresh(request))) return 'no'
  if (freshness.noCache || freshness.mustRevalidate) return 'forbidden'
  const limitMs = askedFor ?? freshness.staleIfErrorMs
  return (limitMs === undefined ? failure === 'unreachable' : staleFor(freshness) < limitMs) ? 'yes' : 'no'
}

function insistsOnFresh({ directives }: CacheRequest): boolean {
  return ['max-age', 'min-fresh', 'max-stale'].some((name) => directives.has(name))
}
