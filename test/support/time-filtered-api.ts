import { cursorPaging, linkPaging, nextUrlPaging, numberedPaging, offsetPaging, type Paging } from 'holdfast/rest'

export interface ApiRow {
  id: number
  title: string
  /** When the row was stamped, in milliseconds. */
  at: number
  deleted?: boolean
}

export const PAGINGS = {
  none: undefined,
  numbered: numberedPaging(),
  offset: offsetPaging(),
  link: linkPaging(),
  nextUrl: nextUrlPaging({ next: (body) => body.next }),
  cursor: cursorPaging({ param: 'after', next: (body) => body.after }),
} satisfies Record<string, Paging | undefined>

/** Each order gives a row a text to sort by, which no other row has. */
export const ORDERS = {
  id: ({ id }: ApiRow) => padded(id),
  newestId: ({ id }: ApiRow) => padded(1e6 - id),
  time: ({ at, id }: ApiRow) => padded(at) + padded(id),
  newestTime: ({ at, id }: ApiRow) => padded(1e13 - at) + padded(id),
  title: ({ title, id }: ApiRow) => `${title} ${padded(id)}`,
}

function padded(count: number): string {
  return String(count).padStart(14, '0')
}

export interface ApiSetting {
  paging?: keyof typeof PAGINGS
  order?: keyof typeof ORDERS
  /** Whether `since` keeps the rows that are stamped exactly then. */
  isInclusive?: boolean
  /** How far the Date header is ahead of the rows' clock. Without it, there is no such header. */
  dateSkewMs?: number
}

const PAGE_SIZE = 3

/** An API whose list can be filtered with `?since=`. It stamps rows in whole seconds, so many of them tie. */
export function timeFilteredApi({ paging = 'none', order = 'id', isInclusive, dateSkewMs }: ApiSetting = {}) {
  let lastId = 0
  const api = {
    now: Date.UTC(2021, 0, 1),
    rows: new Map<number, ApiRow>(),
    asked: [] as URL[],
    /** Runs before each request is answered, and may answer it instead. */
    before: (_url: URL): unknown => undefined,

    /** Creates or changes a row. `lateMs` is how long its transaction took to commit. */
    save(fields: Partial<ApiRow> = {}, lateMs = 0): ApiRow {
      const id = fields.id ?? ++lastId
      const row = { id, title: `Task ${id}`, at: Math.ceil((api.now - lateMs) / 1000) * 1000, ...fields }
      api.rows.set(id, row)
      return row
    },

    async fetch(input: RequestInfo | URL): Promise<Response> {
      const url = new URL(input instanceof Request ? input.url : input)
      api.asked.push(url)
      const own = api.before(url)
      const response = own instanceof Response ? own : answer(url)
      if (dateSkewMs !== undefined) response.headers.set('date', new Date(api.now + dateSkewMs).toUTCString())
      return response
    },
  }

  const itemOf = ({ at, ...row }: ApiRow): object => ({ ...row, updated_at: new Date(at).toISOString() })
  const notFound = (): Response => Response.json({ detail: 'Not found.' }, { status: 404 })

  function answer(url: URL): Response {
    const id = url.pathname.split('/')[2]
    if (id === undefined) return list(url)
    const row = api.rows.get(Number(id))
    return row ? Response.json(itemOf(row)) : notFound()
  }

  function list(url: URL): Response {
    const { since, after = '', page = '1', offset } = Object.fromEntries(url.searchParams)
    const keyOf = ORDERS[order]
    const from = since === undefined ? 0 : Date.parse(since) + (isInclusive ? 0 : 1)
    const all = [...api.rows.values()]
      .filter((row) => row.at >= from && keyOf(row) > after)
      .sort((one, other) => (keyOf(one) < keyOf(other) ? -1 : 1))
    const start = Number(offset ?? (Number(page) - 1) * PAGE_SIZE)
    const rows = paging === 'none' ? all : all.slice(start, start + PAGE_SIZE)
    if (start > 0 && rows.length === 0) return offset ? Response.json({}, { status: 416 }) : notFound()

    const next = new URL(url)
    next.searchParams.set('page', String(Number(page) + 1))
    const last = start + rows.length < all.length ? rows.at(-1) : undefined
    const body = { results: rows.map(itemOf), next: last && next.href, after: last && keyOf(last) }
    return Response.json(body, { headers: last ? { link: `<${next}>; rel=next` } : {} })
  }

  return api
}
