import { HoldfastError } from 'holdfast'
import { httpUrl, pageUrl } from './request.js'
import { pathOf, tagName } from './url-tags.js'

/** Which responses to drop: those with a tag, or those whose URL begins with these whole path segments. */
export type Invalidation = { tag: string; prefix?: undefined } | { prefix: string; tag?: undefined }

/** Refuses anything but one tag or one prefix. */
export function assertInvalidation(target: Invalidation): void {
  const given = [target?.tag, target?.prefix].filter((value) => value !== undefined)
  if (given.length !== 1 || typeof given[0] !== 'string') {
    throw new HoldfastError('invalid-config', 'Pass either { tag } or { prefix } to invalidate, with a string.')
  }
  if (/[?#]/.test(target.prefix ?? '')) {
    throw new HoldfastError('invalid-config', 'A prefix covers every query, so leave out its query and its fragment.')
  }
}

/** The names under which `UrlTags` has filed the target. A relative prefix is below each base URL, or else the page. */
export function namesOf({ tag, prefix }: Invalidation, baseUrls: readonly URL[]): string[] {
  if (tag !== undefined) return [tagName(tag)]
  if (baseUrls.length > 0 && !URL.canParse(prefix))
    return baseUrls.map((baseUrl) => pathOf(appendPath(baseUrl, prefix)))
  const url = httpUrl(prefix, pageUrl())
  if (url) return [pathOf(url)]
  throw new HoldfastError('invalid-config', 'This prefix is not an HTTP URL. Pass a whole one, with its origin.')
}

/** Appends a path to a base URL, as a client does. */
export function appendPath(baseUrl: URL, path: string): URL {
  return new URL(`${pathOf(baseUrl)}/${path.replace(/^\//, '')}`)
}
