import { internal } from 'holdfast/cache'
import { favouriteLanguage, normaliseLanguages } from './fields/accept-language.js'
import { fieldNames, splitList } from './fields/list.js'
import type { CacheRequest } from './request.js'

/** Which requests a stored response is for (RFC 9111 §4.1). */
export interface Selector {
  /** Each selecting field with the hash of its value, or null where the request had none. */
  fields: [name: string, hash: string | null][]
  credentials: RequestCredentials
  /** The response's Content-Language. */
  language: string | undefined
}

const EVERY_FIELD = '*'
const FOR_THE_CACHE = new Set(['cache-control', 'pragma', 'range'])

/** `alwaysVary` names fields that select whether or not the server says so. */
export function selectorOf(
  request: CacheRequest,
  { headers, type }: Pick<Response, 'headers' | 'type'>,
  alwaysVary: readonly string[],
): Selector {
  // A Vary that CORS hides looks like none, so any field may have mattered.
  const stated = type === 'cors' && !headers.has('vary') ? [EVERY_FIELD] : fieldNames(headers.get('vary'))
  return {
    fields: [...new Set([...stated, ...alwaysVary])].map((name) => [name, hashOf(request, name)]),
    credentials: request.credentials,
    language: headers.get('content-language')?.toLowerCase(),
  }
}

export function selects({ fields, credentials, language }: Selector, request: CacheRequest): boolean {
  // A server that has the language that is wanted most would choose it again.
  const isFavourite = (name: string): boolean =>
    name === 'accept-language' && language !== undefined && language === favouriteLanguage(request.headers.get(name))
  return (
    credentials === request.credentials &&
    fields.every(([name, hash]) => hashOf(request, name) === hash || isFavourite(name))
  )
}

/** Values may be credentials. Salted with the URL, their hashes do not link one entry to another. */
function hashOf({ url, headers }: CacheRequest, name: string): string | null {
  const value = normalised(headers, name)
  return value === null ? null : internal.digest(`${url} ${value}`)
}

function normalised(headers: Headers, name: string): string | null {
  if (name === EVERY_FIELD) return JSON.stringify([...headers].filter(([field]) => !FOR_THE_CACHE.has(field)))
  const value = headers.get(name)
  if (value === null || name === 'authorization' || name === 'cookie') return value
  return name === 'accept-language' ? normaliseLanguages(value) : splitList(value).join()
}
