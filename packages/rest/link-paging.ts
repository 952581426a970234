import type { Params } from 'holdfast'
import { type Link, parseLinkHeader } from './link-header.js'
import { requestByUrl, resolveUrl } from './page-urls.js'
import type { Paging } from './paging.js'
import { refusal } from './refusal.js'

/** Follows links as given, and sends credentials only to `baseUrl`'s origin. `first` is added to the first request. */
export function linkPaging({ sizeParam, first = {} }: { sizeParam?: string; first?: Params } = {}): Paging {
  return {
    request: requestByUrl(sizeParam, first),
    cursors({ headers, url }) {
      const links = parseLinkHeader(headers.get('link') ?? '').filter((link) => startsFrom(link, url))
      return { next: findTarget(links, ['next'], url), previous: findTarget(links, ['prev', 'previous'], url) }
    },
  }
}

/** An `anchor` can make a link describe another resource, or a fragment of this page. Its `next` is not the list's. */
function startsFrom({ anchor }: Link, pageUrl: string): boolean {
  return anchor === undefined || resolveUrl(anchor, pageUrl) === resolveUrl('', pageUrl)
}

/** The absolute URL of the first link that has one of the `wanted` relation types. */
function findTarget(links: Link[], wanted: string[], pageUrl: string): string | undefined {
  const link = links.find(({ relations }) => relations.some((relation) => wanted.includes(relation)))
  if (!link) return undefined
  const url = resolveUrl(link.target, pageUrl)
  if (url === undefined) throw refusal(`the "${wanted[0]}" link in the Link header is not a valid URL.`)
  return url
}
