import type { Params } from 'holdfast'
import { type Paging, withQuery } from './paging.js'

/** The `request` of a paging whose cursors are URLs from the server. `first` is added to the first page's query. */
export function requestByUrl(sizeParam: string | undefined, first: Params = {}): Paging['request'] {
  return (request, { cursor, pageSize }) =>
    cursor === undefined
      ? withQuery({ ...request, query: { ...first, ...request.query } }, sizeParam, pageSize, {})
      : { ...request, query: undefined, url: cursor }
}

/** The absolute form of a URL, or undefined if it is not valid. */
export function resolveUrl(reference: string, base: string): string | undefined {
  return URL.canParse(reference, base) ? new URL(reference, base).href : undefined
}
