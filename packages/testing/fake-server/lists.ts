import { type Position, pageSizeOf, readCursor, toCursor, wholeNumber } from './cursors.js'
import { problem, type Reply, type ServerRequest } from './messages.js'
import type { Call } from './rows.js'
import type { Entry, Fields } from './table.js'
import { toSummary } from './versions.js'

/** The body of a list under cursor paging. Under any other, it is the array of items. */
export interface CursorPage {
  items: unknown[]
  next: string | null
  previous: string | null
}

interface Order {
  positionOf(entry: Entry): Position
  compare(a: Position, b: Position): number
}

const NOT_FILTERS = ['sort', 'limit', 'page', 'offset', 'after', 'before', 'from']

/** Lists the rows whose fields equal the query's, in the order created unless `sort` is `field` or `-field`. */
export function listRows(call: Call): Reply {
  const { state, request, collection } = call
  const filters = Object.entries(request.query).filter(([name]) => !NOT_FILTERS.includes(name))
  const order = orderBy(request.query.sort)
  const entries = state
    .readable(collection)
    .live()
    .filter(({ row }) => filters.every(([name, value]) => String(row[name]) === value))
    .sort((a, b) => order.compare(order.positionOf(a), order.positionOf(b)))

  const size = pageSizeOf(state, request)
  const page = wholeNumber(request, 'page', 1) ?? 1
  const from = (start: number): Fields[] => itemsOf(call, entries.slice(start, start + size))
  switch (state.settings.paging) {
    case false:
      return { status: 200, body: itemsOf(call, entries) }
    case 'offset':
      return { status: 200, body: from(wholeNumber(request, 'offset', 0) ?? 0) }
    case 'numbered':
      return { status: 200, body: from((page - 1) * size) }
    case 'link':
      return { status: 200, headers: links(request, page, page * size < entries.length), body: from((page - 1) * size) }
    case 'cursor':
      return { status: 200, body: cursorPage(call, entries, order) }
  }
}

function itemsOf({ state }: Call, entries: Entry[]): Fields[] {
  return entries.map((entry) => toSummary(entry, state.settings))
}

function orderBy(sort = ''): Order {
  const [direction, field] = sort.startsWith('-') ? [-1, sort.slice(1)] : [1, sort]
  return {
    positionOf: ({ row, createdAt }) => [
      typeof row[field] === 'number' ? row[field] : `${row[field] ?? ''}`,
      createdAt,
    ],
    compare: ([a, aTie], [b, bTie]) => direction * (Number(a > b) - Number(a < b) || aTie - bTie),
  }
}

function links({ path, query }: ServerRequest, page: number, hasNext: boolean): Record<string, string> {
  const to = (target: number, rel: string): string =>
    `<${path}?${new URLSearchParams({ ...query, page: String(target) })}>; rel="${rel}"`
  const link = [page > 1 && to(page - 1, 'prev'), hasNext && to(page + 1, 'next')].filter(Boolean).join(', ')
  return link ? { link } : {}
}

function cursorPage(call: Call, entries: Entry[], order: Order): CursorPage {
  const [start, end] = cursorRange(call, entries, order)
  const page = entries.slice(Math.max(start, 0), end)
  const cursorAt = (entry?: Entry): string | null => (entry ? toCursor(call.state, order.positionOf(entry)) : null)
  return {
    items: itemsOf(call, page),
    next: end < entries.length ? cursorAt(page.at(-1)) : null,
    previous: start > 0 ? cursorAt(page[0]) : null,
  }
}

/** A cursor names a position and not an index, so a row added or deleted elsewhere shifts nothing. */
function cursorRange({ state, request }: Call, entries: Entry[], order: Order): [start: number, end: number] {
  const { after, before, from } = request.query
  const size = pageSizeOf(state, request)
  const sides = (cursor: string): number[] => {
    const position = readCursor(state, cursor)
    return entries.map((entry) => order.compare(order.positionOf(entry), position))
  }
  const starting = (start: number): [number, number] => [start, start + size]

  if (after) return starting(sides(after).filter((side) => side <= 0).length)
  if (before) return starting(sides(before).filter((side) => side < 0).length - size)
  if (from === 'end') return starting(entries.length - size)
  const start = from === undefined ? 0 : entries.findIndex(({ row }) => String(row.id) === from)
  if (start < 0) throw problem(400, 'from must be "end", or the id of a row in this list.')
  return starting(start)
}
