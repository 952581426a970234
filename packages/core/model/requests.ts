import { type BigInteger, stringifyExactly } from './big-integers.js'
import { HoldfastError } from './errors.js'
import { plainJson } from './json.js'
import type { Params, RemoteRequest } from './remote-port.js'

/** A request as fetch takes it, without credentials. */
export interface HttpRequest {
  url: string
  method: string
  headers: Record<string, string>
  body?: string
}

/** The usual methods of a write. */
export const WRITE_METHODS: readonly string[] = ['POST', 'PUT', 'PATCH', 'DELETE']

const UNLIMITED = { depth: Number.POSITIVE_INFINITY, writeBytes: Number.POSITIVE_INFINITY }

export function encodeRequest(baseUrl: URL, request: RemoteRequest, bigIntegers?: BigInteger[]): HttpRequest {
  const { method, path, url: link, query, headers: own } = request
  const url = link === undefined ? below(baseUrl, path) : new URL(link, baseUrl)
  for (const [name, value] of queryEntries(query)) url.searchParams.append(name, value)

  const headers = new Headers(own)
  if (!headers.has('accept')) headers.set('accept', 'application/json')
  const text = encodeBody(request, bigIntegers)
  if (text !== undefined && !headers.has('content-type')) headers.set('content-type', 'application/json')
  return { url: url.href, method: method.toUpperCase(), headers: Object.fromEntries(headers), body: text }
}

/** The text of a request's body, or `undefined` if it has none. */
export function encodeBody({ headers, body }: RemoteRequest, bigIntegers?: BigInteger[]): string | undefined {
  // Text under a media type of the app's choosing is already encoded.
  const isEncoded = typeof body === 'string' && new Headers(headers).has('content-type')
  return isEncoded ? body : stringifyExactly(body, bigIntegers)
}

/** Appends a path to `baseUrl`. Whatever the path starts with, the result stays on the same host. */
export function below(baseUrl: URL, path: string): URL {
  const folder = baseUrl.pathname.replace(/\/$/, '')
  const url = new URL(`${baseUrl.origin}${folder}${path === '' || /^[/?]/.test(path) ? '' : '/'}${path}`)
  for (const [name, value] of baseUrl.searchParams) url.searchParams.append(name, value)
  return url
}

/**
 * Checks a request and copies it for storing. An invalid one must be refused now, because fetch's error for it would
 * look like a network failure.
 */
export function checkRequest(request: RemoteRequest, subject: string): RemoteRequest {
  const copy = plainJson(request, `${subject}: the request`, UNLIMITED) as unknown as RemoteRequest
  // A stored request is sent with credentials, and those may go only to the API's own origin.
  if (copy.url !== undefined) throw new HoldfastError('invalid-config', `${subject}: a write takes a path, not a url.`)
  try {
    // Encoding is slow, and in the usual write only the headers can be wrong.
    const isUsual = WRITE_METHODS.includes(copy.method) && typeof copy.path === 'string' && copy.query === undefined
    if (isUsual) new Headers(copy.headers)
    else {
      const { url, ...init } = encodeRequest(new URL('http://localhost'), copy)
      new Request(url, init)
    }
  } catch (cause) {
    throw new HoldfastError('invalid-config', `${subject}: the request has an invalid method, path, query or header.`, {
      cause,
    })
  }
  return copy
}

/** Flattens query parameters. An array repeats its name for each element, and an object is sent as JSON. */
function queryEntries(query: Params = {}): [string, string][] {
  return Object.entries(query).flatMap(([name, value]) =>
    [value].flat().flatMap((item): [string, string][] => {
      if (item === undefined) return []
      return [[name, item === null ? '' : typeof item === 'object' ? JSON.stringify(item) : String(item)]]
    }),
  )
}

/** The shape of the global `fetch`. */
export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>
