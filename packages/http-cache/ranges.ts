import { formatContentRange, parseContentRange, parseRange } from './fields/byte-range.js'
import { isEncoded } from './storable.js'
import type { StoredResponse } from './stored-response.js'

/** As much of a stored response as a Range field asks for. undefined if that cannot be had from it. */
export function portion(stored: StoredResponse, range: string | null): StoredResponse | undefined {
  if (range === stored.range) return stored
  if (range === null) return undefined

  const headers = new Headers(stored.headers)
  const held = heldBytes(stored, headers)
  const wanted = held && parseRange(range, held.total)
  if (!wanted || wanted.first < held.first || wanted.last >= held.first + stored.body.byteLength) return undefined

  const body = stored.body.subarray(wanted.first - held.first, wanted.last - held.first + 1)
  headers.set('content-range', formatContentRange(wanted))
  headers.set('content-length', String(body.byteLength))
  return { ...stored, status: 206, statusText: 'Partial Content', headers: [...headers], body }
}

/** Where the stored bytes begin in the representation. A body that falls short of its range still begins there. */
function heldBytes({ status, body }: StoredResponse, headers: Headers): { first: number; total: number } | undefined {
  if (isEncoded(headers)) return undefined
  if (status === 200) return { first: 0, total: body.byteLength }
  const stated = status === 206 ? parseContentRange(headers.get('content-range')) : undefined
  return stated && body.byteLength <= stated.last - stated.first + 1 ? stated : undefined
}
