import { HoldfastError, type Params, type RemoteResponse } from 'holdfast'
import type { Paging } from 'holdfast/rest'

interface Options {
  sizeParam: string
  /** Finds the URLs of the neighbouring pages. `mayHaveMore` says that the body shows signs of further pages. */
  links(response: RemoteResponse): { next?: unknown; previous?: unknown; mayHaveMore?: boolean }
  /** The links name only the page, so the rest of the query is carried over from the request. */
  linksDropQuery?: boolean
}

/**
 * Follows a framework's page links, but takes only their query and sends it to the list's own route.
 *
 * A framework builds its links from the host and scheme that it sees. Behind a proxy those are often not the ones that
 * the app uses, and a request to that other origin would go without credentials.
 */
export function linkQueryPaging({ sizeParam, links, linksDropQuery }: Options): Paging {
  function cursorOf(link: unknown, pageUrl: string): string | undefined {
    if (link === undefined || link === null) return undefined
    if (typeof link !== 'string' || !URL.canParse(link, pageUrl))
      throw unsupportedPaging('the link to another page is not a URL')
    const linked = new URL(link, pageUrl).searchParams
    const carried = linksDropQuery ? [...new URL(pageUrl).searchParams].filter(([name]) => !linked.has(name)) : []
    // The question mark keeps the cursor from being empty, as the query of a link to the first page may be.
    return `?${new URLSearchParams([...carried, ...linked])}`
  }

  return {
    // Pages are usually numbered, and the links do not say whether they are.
    canShift: true,
    request: (request, { cursor, pageSize }) => ({
      ...request,
      query: cursor === undefined ? { [sizeParam]: pageSize, ...request.query } : paramsOf(cursor),
    }),
    cursors(response) {
      const { next, previous, mayHaveMore } = links(response)
      // If a project pages in its own way, its first page would otherwise be mistaken for the whole list.
      if (mayHaveMore && !next) throw unsupportedPaging('the list is paged, but has no link to its next page')
      return { next: cursorOf(next, response.url), previous: cursorOf(previous, response.url) }
    },
  }
}

function unsupportedPaging(problem: string): HoldfastError {
  return new HoldfastError('invalid-data', `${problem}. Set paging to suit this API.`)
}

function paramsOf(cursor: string): Params {
  const query = new URLSearchParams(cursor)
  const entries = [...new Set(query.keys())].map((name) => {
    const values = query.getAll(name)
    return [name, values.length === 1 ? values[0] : values]
  })
  return Object.fromEntries(entries)
}
