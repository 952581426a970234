import type { Intent, Params, RemotePage, RemoteRequest, RemoteResponse } from 'holdfast'
import type { ApiJson } from './api-json.js'
import { refusal } from './refusal.js'

type Position = Pick<Intent, 'cursor' | 'backwards' | 'pageSize'>

/** How a list is split into pages. */
export interface Paging {
  /** The status with which a server may answer a page that was only guessed at, and is past the end. */
  readonly pastEndStatus?: number
  /**
   * True if rows can be skipped when other rows are added or deleted between the requests for two pages. Unless it is
   * false, `updatedSince` reads several pages twice to make sure.
   */
  readonly canShift?: boolean
  /** Points the list's request at one page. Without a cursor, that is the first. */
  request(request: RemoteRequest, position: Position): RemoteRequest
  /** Where the neighbouring pages are. `length` is the number of items on this one. */
  cursors(response: RemoteResponse, position: Position, length: number): Pick<RemotePage, 'next' | 'previous'>
}

/**
 * Adds the page size and the position to the query. The app's own parameters can override the size, but not the
 * position.
 */
export function withQuery(
  request: RemoteRequest,
  sizeParam: string | undefined,
  pageSize: number | undefined,
  position: Params,
): RemoteRequest {
  return { ...request, query: { ...(sizeParam && { [sizeParam]: pageSize }), ...request.query, ...position } }
}

/** `?page=1`, `?page=2`, and so on. */
export function numberedPaging({
  param = 'page',
  sizeParam,
  first = 1,
}: {
  param?: string
  sizeParam?: string
  first?: number
} = {}): Paging {
  return countingPaging(param, sizeParam, first, () => 1)
}

/** `?offset=0`, and from there by the number of items that came. */
export function offsetPaging({ param = 'offset', sizeParam }: { param?: string; sizeParam?: string } = {}): Paging {
  return countingPaging(param, sizeParam, 0, (length) => length)
}

/**
 * A server may cap the page size without saying so, so a page that is shorter than asked is not yet the end. The list
 * ends with a page that is empty, or shorter than the page before. The cursor includes the page size, because a page
 * number means nothing without it.
 */
function countingPaging(
  param: string,
  sizeParam: string | undefined,
  first: number,
  step: (length: number) => number,
): Paging {
  const parse = ({ cursor, pageSize }: Position): { at: number; size?: number; full: number } =>
    cursor === undefined ? { at: first, size: pageSize, full: 1 } : JSON.parse(cursor)
  return {
    pastEndStatus: 404,
    canShift: true,
    request(request, position) {
      const { at, size } = parse(position)
      return withQuery(request, sizeParam, size, { [param]: at })
    },
    cursors(_, position, length) {
      const { at, size, full } = parse(position)
      return { next: length < full ? undefined : JSON.stringify({ at: at + step(length), size, full: length }) }
    },
  }
}

/** Many APIs give one of these as the next cursor of their last page. As a previous cursor, 0 is a real position. */
const END_MARKERS: unknown[] = [0, '0', -1]

/**
 * Opaque cursors from the body. With `previous`, a list can grow at its start, as a chat does.
 * The list ends where `next` or `previous` returns null, undefined, '' or false, and where `next` returns 0, '0' or -1.
 */
export function cursorPaging(options: {
  param: string
  sizeParam?: string
  next(body: ApiJson): string | number | false | null | undefined
  previous?(body: ApiJson): string | number | false | null | undefined
  previousParam?: string
}): Paging {
  const { param, sizeParam, previousParam = param } = options
  return {
    canShift: false,
    request: (request, { cursor, backwards, pageSize }) =>
      withQuery(
        request,
        sizeParam,
        pageSize,
        cursor === undefined ? {} : { [backwards ? previousParam : param]: cursor },
      ),
    cursors({ body }, { cursor }, length) {
      // Some servers hand back the cursor that they were given, with no items, to say that the list has ended.
      const onward = (given: unknown): string | undefined =>
        length === 0 && cursorOf(given) === cursor ? undefined : cursorOf(given)
      const next = options.next(body)
      return { next: END_MARKERS.includes(next) ? undefined : onward(next), previous: onward(options.previous?.(body)) }
    },
  }
}

/** Turns a cursor from a list or a change feed into text. Returns undefined if the value means "no cursor". */
export function cursorOf(value: unknown): string | undefined {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER)
    throw refusal('the cursor is an integer beyond 2^53.')
  return value === undefined || value === null || value === '' || value === false ? undefined : String(value)
}
