import { type Fetch, HoldfastError, type Plugin } from 'holdfast'
import { type CompressionBackend, gzip } from './backend.js'
import { measured } from './measure-response.js'
import { type PlainBody, readPlainBody } from './plain-body.js'
import { Refusals } from './refusals.js'
import { type CompressionStats, noStats } from './stats.js'

/** Options of `compression`. */
export interface CompressionOptions {
  /** Whether this URL's server decodes request bodies. HTTP has no way to ask in advance. */
  accepts(url: URL): boolean
  /** Default: gzip, by CompressionStream. */
  backend?: CompressionBackend
  /** A smaller body is sent as it is. Default 1024. */
  minBytes?: number
}

/** The compression plugin. */
export interface Compression extends Plugin {
  /** Also works without a client: `compression(options).fetch(fetch)`. */
  fetch(next: Fetch): Fetch
  /** A snapshot of the counters. */
  stats(): CompressionStats
}

/** Compresses request bodies, for the URLs whose server is known to accept it. */
export function compression({ accepts, backend = gzip, minBytes = 1024 }: CompressionOptions): Compression {
  if (typeof accepts !== 'function' || !(minBytes >= 0)) {
    throw new HoldfastError(
      'invalid-config',
      'compression needs `accepts`, a function that says which URLs take compressed bodies, and a `minBytes` of zero or more.',
    )
  }
  const stats = noStats()
  const { requests } = stats
  const refusals = new Refusals()

  /** undefined if it is not worth it. A backend's failure never fails the request. */
  async function encode({ bytes, headers }: PlainBody): Promise<RequestInit | undefined> {
    if (bytes.byteLength < minBytes) return undefined
    const startedAt = performance.now()
    try {
      const body = new Uint8Array(await backend.compress(bytes))
      if (body.byteLength >= bytes.byteLength) return undefined
      const encoded = new Headers([...headers, ['content-encoding', backend.encoding]])
      encoded.delete('content-length')
      requests.originalBytes += bytes.byteLength
      requests.wireBytes += body.byteLength
      return { body, headers: encoded }
    } catch {
      requests.failed++
      return undefined
    } finally {
      requests.encodeMs += performance.now() - startedAt
    }
  }

  async function send(url: URL, init: RequestInit, next: (init: RequestInit) => Promise<Response>): Promise<Response> {
    const plain = refusals.has(url) ? undefined : await readPlainBody(init)
    const encoded = plain && (await encode(plain))
    requests[encoded ? 'compressed' : 'skipped']++
    if (!plain) return next(init)
    // Bytes may have changed under the caller since they were copied. A string cannot, and later plugins can read it.
    const unencoded = { ...init, headers: plain.headers, body: typeof init.body === 'string' ? init.body : plain.bytes }
    if (!encoded) return next(unencoded)

    refusals.noteCompressed(url)
    const response = await next({ ...init, ...encoded })
    // After a redirect the 415 may come from a second request, when the first has been carried out.
    if (response.status !== 415 || response.redirected) return response

    requests.refused++
    response.body?.cancel().catch(() => {})
    const second = await next(unencoded)
    // Refused again, it is the Content-Type that the server objects to.
    if (second.status !== 415) refusals.noteRefused(url)
    return second
  }

  return {
    name: 'compression',
    stats: () => structuredClone(stats),
    fetch: (next) => async (input, init) => {
      const address = input instanceof Request ? input.url : String(input)
      const base = globalThis.document?.baseURI ?? globalThis.location?.href
      const url = URL.canParse(address, base) ? new URL(address, base) : undefined
      if (!url || !accepts(url)) return next(input, init)
      if (!init?.body) return measured(await next(input, init), stats.responses)

      const headers = init.headers ?? (input instanceof Request ? input.headers : undefined)
      return measured(await send(url, { ...init, headers }, (sent) => next(input, sent)), stats.responses)
    },
  }
}
