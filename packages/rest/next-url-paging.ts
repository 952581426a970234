import { HoldfastError } from 'holdfast'
import type { ApiJson } from './api-json.js'
import { requestByUrl, resolveUrl } from './page-urls.js'
import type { Paging } from './paging.js'
import { refusal } from './refusal.js'

/**
 * Follows a URL in the body, under the same rules as a Link header: it may be relative, and credentials go only to
 * `baseUrl`'s origin. The list ends where there is no URL.
 *
 * @example nextUrlPaging({ next: (body) => body.next })
 */
export function nextUrlPaging(options: {
  next(body: ApiJson): string | null | undefined
  previous?(body: ApiJson): string | null | undefined
  sizeParam?: string
}): Paging {
  if (typeof options?.next !== 'function')
    throw new HoldfastError('invalid-config', 'nextUrlPaging: next must be a function, such as (body) => body.next.')
  return {
    // The URLs may hold page numbers, as those of Django and Laravel do.
    canShift: true,
    request: requestByUrl(options.sizeParam),
    cursors: ({ body, url }) => ({
      next: pageUrl('next', options.next(body), url),
      previous: pageUrl('previous', options.previous?.(body), url),
    }),
  }
}

/** A value that is not a URL is an error, so that part of a list is never taken for the whole. */
function pageUrl(option: string, given: unknown, base: string): string | undefined {
  if (given === undefined || given === null || given === '' || given === false) return undefined
  const url = typeof given === 'string' ? resolveUrl(given, base) : undefined
  if (url !== undefined && /^https?:/.test(url)) return url
  throw refusal(`nextUrlPaging's ${option} did not return an HTTP URL. For a token or a number, use cursorPaging.`)
}
