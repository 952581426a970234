import { cursorPaging, linkPaging, nextUrlPaging, numberedPaging, offsetPaging, type Paging } from 'holdfast/rest'
import { accessor, literal } from '../../source-text.js'
import { call } from '../format.js'
import type { Answer } from '../http/answer.js'
import { type JsonPath, leavesOf, valueAt } from '../json.js'

const PAGE_PARAMS = ['page', '_page', 'pageNumber', 'page[number]']
const OFFSET_PARAMS = ['offset', 'skip', '$skip', 'start']
const CURSOR_PARAMS = ['cursor', 'after', 'page_token', 'pageToken', 'page']

const NEXT_URL_FIELD = /(^|\.)next(_?page)?(_?(url|link|uri))?(\.href)?$/i
const CURSOR_FIELD = /next|cursor|after|bookmark|continuation/i
const BACKWARDS_FIELD = /prev|before|start/i

/** One way in which a list may be paged. The probe pages with the same code that it prints. */
export interface PagingStyle {
  usesLinkHeader?: boolean
  /** The parameter for the page number or the offset, if the client counts these itself. */
  countParam?: string
  /** For the report, as in "A second page was reached by …". */
  description: string
  create(sizeParam: string | undefined): Paging
  /** The source text of the `paging` option. `sizeParam` is source text too. */
  code(sizeParam: string | undefined): string
}

/** The styles that an answer announces with links, even if it is the last page. */
export function linkStyles({ headers, body }: Answer): PagingStyle[] {
  const hasHeader = /rel\s*=\s*"?[^";,]*\b(next|first|last)\b/i.test(headers.get('link') ?? '')
  const isUrl = (value: unknown): boolean => typeof value === 'string' && /^(https?:\/\/|[/?])|\?.*=/i.test(value)
  const fields = leavesOf(body).filter(({ path, value }) => {
    const name = path.join('.')
    // A `next_page` of null may stand for a number as well as for a URL.
    return NEXT_URL_FIELD.test(name) && (isUrl(value) || (value === null && !/page$/i.test(name)))
  })
  return [...(hasHeader ? [LINK_HEADER] : []), ...fields.map(({ path }) => nextUrlStyle(path))]
}

/** The styles that can only be tried, because no answer names their parameter. */
export function guessedStyles({ body }: Answer): PagingStyle[] {
  const cursors = leavesOf(body).filter(({ path, value }) => {
    const name = path.join('.')
    return CURSOR_FIELD.test(name) && !BACKWARDS_FIELD.test(name) && ['string', 'number'].includes(typeof value)
  })
  return [
    ...cursors.slice(0, 2).flatMap(({ path }) => {
      const params = new Set([...CURSOR_PARAMS, ...path.slice(-1)])
      return Array.from(params, (param) => cursorStyle(path, param))
    }),
    ...PAGE_PARAMS.flatMap((param) => [numberedStyle(param, 1), numberedStyle(param, 0)]),
    ...OFFSET_PARAMS.map(offsetStyle),
  ]
}

const LINK_HEADER: PagingStyle = {
  usesLinkHeader: true,
  description: 'the Link header',
  create: (sizeParam) => linkPaging({ sizeParam }),
  code: (sizeParam) => call('linkPaging', { sizeParam }),
}

function nextUrlStyle(path: JsonPath): PagingStyle {
  const next = accessor('body', path)
  return {
    description: `the URL in ${next}`,
    create: (sizeParam) => nextUrlPaging({ next: (body) => valueAt(body, path) as string, sizeParam }),
    code: (sizeParam) => call('nextUrlPaging', { next: `(body) => ${next}`, sizeParam }),
  }
}

function cursorStyle(path: JsonPath, param: string): PagingStyle {
  const next = accessor('body', path)
  return {
    description: `sending ${next} as ${literal(param)}`,
    create: (sizeParam) => cursorPaging({ param, next: (body) => valueAt(body, path) as string, sizeParam }),
    code: (sizeParam) => call('cursorPaging', { param: literal(param), next: `(body) => ${next}`, sizeParam }),
  }
}

function numberedStyle(param: string, first: number): PagingStyle {
  return {
    countParam: param,
    description: `the page number in ${literal(param)}, which starts at ${first}`,
    create: (sizeParam) => numberedPaging({ param, first, sizeParam }),
    code: (sizeParam) =>
      call('numberedPaging', { param: literal(param), first: first === 1 ? undefined : String(first), sizeParam }),
  }
}

function offsetStyle(param: string): PagingStyle {
  return {
    countParam: param,
    description: `the offset in ${literal(param)}`,
    create: (sizeParam) => offsetPaging({ param, sizeParam }),
    code: (sizeParam) => call('offsetPaging', { param: literal(param), sizeParam }),
  }
}
