import { parseContentRange } from './fields/byte-range.js'
import { parseDirectives } from './fields/cache-control.js'
import { fieldNames } from './fields/list.js'

/** The statuses that may be stored without the server's leave (RFC 9110 §15.1), less the redirects. */
const CACHEABLE_BY_DEFAULT = new Set([200, 203, 204, 206, 404, 405, 410, 414, 501])

/** These judge one request's token, range, conditions or timing, and not its URL. See also RFC 6585. */
const ABOUT_THE_REQUEST = new Set([401, 407, 408, 412, 416, 428, 429, 431, 511])

const FIELD_NAME = /^[\w!#$%&'*+.^`|~-]+$/

/** Whether a response may be stored (RFC 9111 §3), and could ever be of use if it were. */
export function isStorable({ status, headers }: Pick<Response, 'status' | 'headers'>): boolean {
  // Status 0 is an opaque response. What a redirect means depends on the request's `redirect` mode.
  if (status < 200 || (status >= 300 && status < 400) || status > 599) return false
  if (ABOUT_THE_REQUEST.has(status)) return false
  if (status === 206 && (!parseContentRange(headers.get('content-range')) || isEncoded(headers))) return false
  // It never ends, so waiting for its end would hold the request for ever.
  if (/^text\/event-stream/i.test(headers.get('content-type') ?? '')) return false
  if (fieldNames(headers.get('vary')).some((name) => name === '*' || !FIELD_NAME.test(name))) return false

  const directives = parseDirectives(headers.get('cache-control'))
  const isKnown = CACHEABLE_BY_DEFAULT.has(status)
  if (directives.has('must-understand') ? !isKnown : directives.has('no-store')) return false
  if (statesLifetime(headers)) return true

  const isAllowed = isKnown || directives.has('public') || directives.has('private')
  const mayGoStale = directives.has('stale-while-revalidate') || directives.has('stale-if-error')
  return isAllowed && (mayGoStale || headers.has('etag') || headers.has('last-modified'))
}

export function statesLifetime(headers: Headers): boolean {
  return headers.has('expires') || parseDirectives(headers.get('cache-control')).has('max-age')
}

/** Fetch hands over decoded bytes, whereas byte ranges count the encoded ones. */
export function isEncoded(headers: Headers): boolean {
  return fieldNames(headers.get('content-encoding')).some((coding) => coding !== 'identity')
}
