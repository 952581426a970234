import type { Params } from 'holdfast'
import LinkHeader from 'http-link-header'
import { type Paging, withQuery } from './paging.js'

/** Follows links as given, and sends credentials only to `baseUrl`'s origin. `first` is added to the first request. */
export function linkPaging({ sizeParam, first = {} }: { sizeParam?: string; first?: Params } = {}): Paging {
  return {
    request: (request, { cursor, pageSize }) =>
      cursor === undefined
        ? withQuery({ ...request, query: { ...first, ...request.query } }, sizeParam, pageSize, {})
        : { ...request, query: undefined, url: cursor },
    cursors({ headers, url }) {
      const links = LinkHeader.parse(headers.get('link') ?? '')
      const target = (...relations: string[]): string | undefined => {
        const link = links.refs.find(({ rel }) => relations.includes(rel?.toLowerCase()))
        return link && new URL(link.uri, url).href
      }
      return { next: target('next'), previous: target('prev', 'previous') }
    },
  }
}
