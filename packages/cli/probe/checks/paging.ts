import type { Paging } from 'holdfast/rest'
import { literal } from '../../source-text.js'
import { type List, listRequest, type Page } from '../collection/list.js'
import { listRequestWith, nextCursor, PULL_SIZE, readPage } from '../collection/pages.js'
import { guessedStyles, linkStyles, type PagingStyle } from '../collection/paging-styles.js'
import { listOf } from '../format.js'
import type { Api } from '../http/api.js'
import { type JsonObject, leavesOf } from '../json.js'
import { type Finding, notTested, ok, warning } from './finding.js'

const SIZE_PARAMS = ['limit', 'per_page', 'page_size', 'pageSize', 'perPage', '_limit', 'size', 'page[size]', '$top']

const FAR_PAST_THE_END = 100_000_000

export interface PagingFacts {
  style?: PagingStyle
  sizeParam?: string
  /** Present only if it has led to a second page. */
  paging?: Paging
  findings: Finding[]
}

/** The first page at a size that the probe has chosen, so that a short list has a second page too. */
interface SmallPage {
  page: Page
  sizeParam?: string
}

/** Looks for a second page. A style counts only if it gives the same first page, and then rows that are all new. */
export async function checkPaging(api: Api, list: List, idField = 'id'): Promise<PagingFacts> {
  const idsOf = (rows: JsonObject[]): string[] => rows.map((row) => String(row[idField]))
  const startsWith = (rows: JsonObject[], start: JsonObject[]): boolean =>
    idsOf(start).every((id, index) => id === String(rows[index]?.[idField]))

  async function findSmallPage(): Promise<SmallPage> {
    const size = Math.min(2, list.rows.length - 1)
    // A parameter with the name of a field would be a filter.
    for (const sizeParam of SIZE_PARAMS.filter((name) => size > 0 && list.rows[0]?.[name] === undefined)) {
      const page = await readPage(api, list.shape, listRequestWith(api, { [sizeParam]: size }))
      if (page?.rows.length === size && startsWith(list.rows, page.rows)) return { page, sizeParam }
    }
    return { page: list }
  }

  const { page: first, sizeParam: smallSizeParam } = await findSmallPage()
  const pageSize = first.rows.length
  const pullPage =
    smallSizeParam && (await readPage(api, list.shape, listRequestWith(api, { [smallSizeParam]: PULL_SIZE })))
  // A server may refuse the size that a pull asks for. It must then choose the size itself.
  const sizeParam = pullPage ? smallSizeParam : undefined
  const announced = linkStyles(first.answer)

  for (const style of pageSize === 0 ? [] : [...announced, ...guessedStyles(first.answer)]) {
    const paging = style.create(smallSizeParam)
    const cursor = nextCursor(paging, first, pageSize)
    if (cursor === null) return withUnusableLink(style, sizeParam, 'It is malformed, so every pull would fail.')
    // An empty link in the body says that the list ends here.
    if (cursor === undefined) continue
    const request = paging.request(listRequest(api), { cursor, pageSize })
    if (request.url !== undefined && new URL(request.url).origin !== api.options.apiOrigin) {
      const problem =
        'It leads to another origin, so it was not followed, and holdfast would send no credentials there.'
      return withUnusableLink(style, sizeParam, `${problem} Correct the server's public URL, or use a preset.`)
    }

    const second = (await readPage(api, list.shape, request))?.rows ?? []
    const known = new Set(idsOf(first.rows))
    const continues = startsWith(second, list.rows.slice(pageSize, pageSize + 1))
    if (second.length === 0 || !continues || idsOf(second).some((id) => known.has(id))) continue
    // A page number or offset that starts at the wrong value would skip the first page.
    if (style.countParam !== undefined) {
      const again = await readPage(api, list.shape, paging.request(listRequest(api), { pageSize }))
      if (!again || !startsWith(again.rows, first.rows)) continue
    }

    const size = sizeParam ? `${literal(sizeParam)} sets the size.` : 'The server chooses the size.'
    const reached = ok('Paging', `A second page was reached by ${style.description}. ${size}`)
    const findings = [reached, ...lostFilters(api, request.url), ...(await checkEnd(api, list, style, smallSizeParam))]
    return { style, sizeParam, paging: style.create(sizeParam), findings }
  }
  return withoutSecondPage(list, announced[0], sizeParam, pullPage ? pullPage.rows.length : 0, first)
}

function withUnusableLink(style: PagingStyle, sizeParam: string | undefined, problem: string): PagingFacts {
  return { style, sizeParam, findings: [warning('Paging', `The list is paged by ${style.description}. ${problem}`)] }
}

/** With page numbers or offsets, a pull ends only at a page that is empty, short or missing. */
async function checkEnd(api: Api, list: List, { countParam }: PagingStyle, sizeParam?: string): Promise<Finding[]> {
  if (countParam === undefined) return []
  const params = { [countParam]: FAR_PAST_THE_END, ...(sizeParam && { [sizeParam]: 1 }) }
  const page = await readPage(api, list.shape, listRequestWith(api, params))
  const text = 'A page far past the end still has rows, so a pull may not find the end. Answer it with an empty list.'
  return page && page.rows.length > 0 ? [warning('Paging', text)] : []
}

function lostFilters({ options }: Api, link: string | undefined): Finding[] {
  const lost = Object.keys(options.filters).filter((name) => link && !new URL(link).searchParams.has(name))
  const text = `The link to the next page drops ${listOf(lost)}, so later pages may not be filtered.`
  return lost.length === 0 ? [] : [warning('Paging', text)]
}

function withoutSecondPage(
  list: List,
  style: PagingStyle | undefined,
  sizeParam: string | undefined,
  mostRowsSeen: number,
  first: Page,
): PagingFacts {
  if (style && nextCursor(style.create(sizeParam), first, first.rows.length)) {
    return withUnusableLink(style, sizeParam, 'Following it did not bring the next rows.')
  }
  if (mostRowsSeen > list.rows.length || showsMoreRows(list)) {
    const text = 'The list has more rows than its first answer, but no way to a second page was found.'
    return { findings: [warning('Paging', `${text} Set paging yourself, or a pull will miss rows.`)] }
  }
  const text = style
    ? `The list seems to be paged by ${style.description}, but it has only one page.`
    : 'No second page was found. The list has no pages, is too short, or is paged in a way that the probe does not try.'
  return { style, sizeParam, findings: [notTested('Paging', `${text} Probe again when it has more rows.`)] }
}

function showsMoreRows({ answer, rows }: List): boolean {
  const inHeaders = ['x-total-count', 'x-total', 'total'].map((name) => Number(answer.headers.get(name)))
  return (
    inHeaders.some((total) => total > rows.length) ||
    leavesOf(answer.body).some(({ path, value }) => {
      const name = path.at(-1) ?? ''
      if (/^(count|total(_?(count|rows|items|elements|results))?)$/i.test(name)) return Number(value) > rows.length
      return /^(has_?(more|next)|more$|next)/i.test(name) && Boolean(value)
    })
  )
}
