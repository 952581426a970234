import type { RemoteRequest } from 'holdfast'
import { refusal } from './refusal.js'

type Version = string | number

/** How a write says which copy it was made on. */
export interface Versioning {
  readonly kind: 'checked' | 'read-first'
  /** The status, beside 412, that means "stale". */
  readonly conflictStatus?: number
  /** `headers` are given if they describe this item alone. */
  read(item: Record<string, unknown>, headers?: Headers): Version | undefined
  /**
   * Makes a request conditional. Throws if that is impossible, because the request must not be sent without its
   * condition.
   */
  apply(request: RemoteRequest, version: Version | undefined): RemoteRequest
}

const asVersion = (value: unknown): Version | undefined =>
  typeof value === 'string' || typeof value === 'number' ? value : undefined

/**
 * If-Match. `field` names where list items carry their tag; without it the row is read first.
 * A weak or missing tag is a permanent failure of category 'configuration'. `weakenedByProxy` is for a proxy that only
 * adds W/.
 */
export function etag({
  field,
  weakenedByProxy = false,
}: {
  field?: string
  weakenedByProxy?: boolean
} = {}): Versioning {
  return {
    kind: 'checked',
    read(item, headers) {
      const own = field === undefined ? undefined : asVersion(item[field])
      const inField = own === undefined || /^(W\/)?"/i.test(String(own)) ? own : `"${own}"`
      const inHeader = headers?.get('etag') || undefined
      return inHeader === undefined || isWeak(inHeader) ? (inField ?? inHeader) : inHeader
    },
    apply(request, version) {
      if (version === undefined) {
        throw refusal(
          'the response has no ETag, so this write cannot be made conditional. If the API is on another origin, add ETag to Access-Control-Expose-Headers.',
        )
      }
      const tag = String(version)
      if (isWeak(tag) && !weakenedByProxy) {
        throw refusal(
          'the ETag is weak, and If-Match never accepts a weak one. If a compressing proxy adds the W/, use etag({ weakenedByProxy: true }); otherwise use versionField() or readBeforeWrite().',
        )
      }
      return { ...request, headers: { ...request.headers, 'If-Match': isWeak(tag) ? tag.slice(2) : tag } }
    },
  }
}

/**
 * The version travels in the body (on DELETE, in the query), and `conflictStatus` (default 409) means that it was
 * stale.
 */
export function versionField(name: string, { conflictStatus = 409 }: { conflictStatus?: number } = {}): Versioning {
  return {
    kind: 'checked',
    conflictStatus,
    read: (item) => asVersion(item[name]),
    apply(request, version) {
      if (version === undefined)
        throw refusal(`the server's copy has no ${name}, so this write cannot be made conditional.`)
      if (request.method.toUpperCase() === 'DELETE') return { ...request, query: { ...request.query, [name]: version } }
      return { ...request, body: { ...(request.body as object), [name]: version } }
    },
  }
}

/**
 * For servers without versions: the row is read and compared just before each write. A change that someone makes
 * between that read and the write is still overwritten.
 */
export function readBeforeWrite(): Versioning {
  return { kind: 'read-first', read: () => undefined, apply: (request) => request }
}

function isWeak(tag: string): boolean {
  return /^W\//i.test(tag)
}
