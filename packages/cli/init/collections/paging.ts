import type { Operation, Parameter } from '../document/routes.js'
import { normalized } from '../names.js'
import { type DataType, type Field, fieldsOf, jsonTypeOf, scalarOf } from '../schemas/data-type.js'

/** One of the paging functions of `holdfast/rest`. `next` and `hasMore` are paths of keys in the response. */
export type PagingPlan = { sizeParam?: string } & (
  | { kind: 'linkPaging' }
  | { kind: 'nextUrlPaging'; next: string[] }
  | { kind: 'cursorPaging'; param: string; next: string[]; hasMore?: string[] }
  | { kind: 'numberedPaging'; param: string; first: 0 | 1 | 'unknown' }
  | { kind: 'offsetPaging'; param: string }
)

// The usual names, in the form of `normalized`.
const SIZE = ['limit', 'perpage', 'pagesize', 'size', 'pagelimit', 'maxresults', 'take', 'top']
const PAGE = ['page', 'pagenumber', 'pageno', 'pagenum', 'pageindex']
const OFFSET = ['offset', 'skip', 'pageoffset', 'startat', 'startindex']
const CURSOR = [
  'cursor',
  'pagecursor',
  'pagetoken',
  'nexttoken',
  'continuationtoken',
  'startcursor',
  'after',
  'pageafter',
  'startingafter',
]
const NEXT_CURSOR = ['nextcursor', 'nextpagetoken', 'nexttoken', 'continuationtoken', 'endcursor', 'cursor', 'after']
const NEXT_URL = ['nexturl', 'nextpageurl', 'nextlink', 'odatanextlink']
const HAS_MORE = ['hasmore', 'hasnextpage', 'hasnext']

const FIRST_PAGES = [
  { number: 0, phrase: phraseFor('0|zero') },
  { number: 1, phrase: phraseFor('1|one') },
] as const

/** A pull asks for pages of this size. */
const PULL_SIZE = 100

interface BodyField extends Field {
  keys: string[]
}

/**
 * Works out the paging from a list's parameters and response.
 * 'unknown' means that it has pages, but of no known kind.
 */
export function findPaging(list: Operation): PagingPlan | 'unknown' | undefined {
  const parameter = (names: string[]): Parameter | undefined =>
    firstNamed(
      names,
      list.parameters.filter(({ place }) => place === 'query'),
    )
  const [size, page, offset] = [SIZE, PAGE, OFFSET].map(parameter)
  // A parameter named `after` may also be a filter by time.
  const cursor = [parameter(CURSOR)].find((each) => !scalarOf(each?.type)?.format?.startsWith('date'))
  // A server may refuse a size above its maximum, so it is then left to choose.
  const sizeParam = typeof size?.schema.maximum === 'number' && size.schema.maximum < PULL_SIZE ? undefined : size?.name

  const fields = bodyFields(list.response, [])
  const next = firstNamed(['next'], fields)
  const nextUrl =
    firstNamed(NEXT_URL, fields) ??
    fields.find(({ keys }) => keys.slice(-2).join() === 'next,href') ??
    (next && isUrl(next, fields, cursor) ? next : undefined)
  if (nextUrl) return { kind: 'nextUrlPaging', next: nextUrl.keys, sizeParam }

  const nextCursor = firstNamed([...NEXT_CURSOR, 'next'], fields)
  if (cursor && nextCursor) {
    return {
      kind: 'cursorPaging',
      param: cursor.name,
      next: nextCursor.keys,
      hasMore: firstNamed(HAS_MORE, fields)?.keys,
      sizeParam,
    }
  }
  if (list.responseHeaders.includes('link')) return { kind: 'linkPaging', sizeParam }
  if (page) return { kind: 'numberedPaging', param: page.name, first: firstPageOf(page), sizeParam }
  if (offset) return { kind: 'offsetPaging', param: offset.name, sizeParam }
  return size || cursor || nextCursor ? 'unknown' : undefined
}

/** A minimum counts last, because some generators give a minimum of 0 to every unsigned integer. */
function firstPageOf({ schema, description }: Parameter): 0 | 1 | 'unknown' {
  const minimum =
    schema.exclusiveMinimum === 0 || (schema.exclusiveMinimum === true && schema.minimum === 0) ? 1 : schema.minimum
  const stated = FIRST_PAGES.filter(
    ({ number, phrase }) => String(schema.default) === String(number) || phrase.test(description),
  )
  const [only, other] =
    stated.length > 0 ? stated : FIRST_PAGES.filter(({ number }) => String(minimum) === String(number))
  return only && !other ? only.number : 'unknown'
}

/** Matches the usual ways to say where numbers start, such as "zero-based" or "starting at 0", unless after a "not". */
function phraseFor(number: string): RegExp {
  const start = '(start(s|ing)?|begin(s|ning)?|counted|counting|numbered|indexed) (at|from|with)( page)?|first page is'
  return new RegExp(`(?<!not )\\b((${number})[- ](based|indexed)|(${start}) (${number}))\\b`, 'i')
}

function firstNamed<T extends { name: string }>(names: string[], all: T[]): T | undefined {
  return names.map((name) => all.find((each) => normalized(each.name) === name)).find(Boolean)
}

/** The plain values of an envelope, down to `_links.next.href`. */
function bodyFields(type: DataType | undefined, parents: string[]): BodyField[] {
  return fieldsOf(type).flatMap((field) => {
    const keys = [...parents, field.name]
    if (jsonTypeOf(field.type) !== 'object') return [{ ...field, keys }]
    return keys.length < 3 ? bodyFields(field.type, keys) : []
  })
}

/** A field named `next` may hold a URL, a cursor or a page number. */
function isUrl({ type, keys }: BodyField, fields: BodyField[], cursor: Parameter | undefined): boolean {
  const { kind, format = '' } = scalarOf(type) ?? {}
  const isLikeDjango = ['previous', 'results'].every((name) => fields.some((field) => field.name === name))
  return (
    kind === 'string' && (/^ur[il]/.test(format) || normalized(keys[0] ?? '') === 'links' || isLikeDjango || !cursor)
  )
}
