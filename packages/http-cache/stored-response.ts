import type { internal } from 'holdfast/cache'
import { fieldNames } from './fields/list.js'
import { type Freshness, freshnessOf, type Timing } from './freshness.js'
import type { CacheRequest } from './request.js'
import { type Selector, selectorOf } from './vary.js'

/** A response without its body. */
export type Head = Pick<Response, 'status' | 'statusText' | 'headers' | 'type'>

/** One variant of a URL. It is never changed, and apart from `body` it survives JSON. */
export interface StoredResponse extends Omit<Head, 'headers'> {
  headers: [name: string, value: string][]
  /** Decoded. */
  body: Uint8Array<ArrayBuffer>
  freshness: Freshness
  selector: Selector
  /** For a 206, the Range field that it answered. */
  range: string | null
}

/** The variants of one URL, newest first. */
export type Variants = readonly StoredResponse[]

/** These describe one connection or one proxy, not the response (RFC 9111 §3.1). */
const NOT_STORED = [
  'connection',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authentication-info',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'transfer-encoding',
  'upgrade',
]

/** A credential is held in memory at most, and never written to storage. */
const SECRET = new Set(['set-cookie', 'set-cookie2', 'authorization', 'authentication-info'])

// What the objects around a variant's bytes, and around each field's text, weigh on V8's heap.
const VARIANT_BYTES = 1024
const FIELD_BYTES = 128

export function toStored(
  request: CacheRequest,
  head: Head,
  body: Uint8Array<ArrayBuffer>,
  timing: Timing,
  alwaysVary: readonly string[],
): StoredResponse {
  const { status, statusText, type, headers } = head
  const omitted = new Set([...NOT_STORED, ...fieldNames(headers.get('connection'))])
  return {
    status,
    statusText,
    type,
    headers: [...headers].filter(([name]) => !omitted.has(name)),
    body,
    freshness: freshnessOf(headers, timing),
    selector: selectorOf(request, head, alwaysVary),
    range: status === 206 ? request.headers.get('range') : null,
  }
}

export function sizeOf({ body, headers, selector }: StoredResponse): number {
  return [...headers, ...selector.fields].reduce(
    (bytes, [name, value]) => bytes + FIELD_BYTES + name.length + (value?.length ?? 0),
    VARIANT_BYTES + body.byteLength,
  )
}

export const variantsCodec: internal.Codec<Variants> = {
  sizeOf: (variants) => variants.reduce((bytes, variant) => bytes + sizeOf(variant), 0),
  toParts: (variants) => ({
    meta: variants.map(({ body, headers, ...rest }) => ({
      ...rest,
      headers: headers.filter(([name]) => !SECRET.has(name)),
    })),
    bodies: variants.map(({ body }) => body),
  }),
  fromParts: ({ meta, bodies }) =>
    bodies.map((body, index) => ({ ...(meta as Variants)[index], body }) as StoredResponse),
}
