import type { Params, RemoteRequest } from 'holdfast'
import type { Paging } from 'holdfast/rest'
import type { Api } from '../http/api.js'
import type { JsonObject } from '../json.js'
import { type ListShape, listRequest, type Page, rowsIn } from './list.js'

/** The page size that the client asks for in a pull. */
export const PULL_SIZE = 100

const MAX_PAGES = 20

/** Returns undefined if the answer is not a page of the list. */
export async function readPage(api: Api, shape: ListShape, request: RemoteRequest): Promise<Page | undefined> {
  const answer = await api.send(request)
  const rows = rowsIn(answer, shape)
  return rows && { answer, rows }
}

export function listRequestWith(api: Api, params: Params): RemoteRequest {
  const request = listRequest(api)
  return { ...request, query: { ...request.query, ...params } }
}

/** Where the page after this one is. It is undefined at the end, and null if the link is malformed. */
export function nextCursor(paging: Paging, page: Page, pageSize: number, cursor?: string): string | undefined | null {
  try {
    return paging.cursors(page.answer, { cursor, pageSize }, page.rows.length).next
  } catch {
    return null
  }
}

/** Reads the list as a pull would, but for at most 20 pages. A row that is on two pages is returned once. */
export async function readPages(
  api: Api,
  shape: ListShape,
  paging: Paging | undefined,
  idField: string,
): Promise<{ rows: JsonObject[]; reachedEnd: boolean }> {
  let rows: JsonObject[] = []
  let cursor: string | undefined
  for (let count = 0; count < MAX_PAGES; count++) {
    const request = paging?.request(listRequest(api), { cursor, pageSize: PULL_SIZE }) ?? listRequest(api)
    const page = await readPage(api, shape, request)
    if (!page) break
    const known = new Set(rows.map((row) => row[idField]))
    const added = page.rows.filter((row) => row[idField] === undefined || !known.has(row[idField]))
    rows = rows.concat(added)
    // Some servers answer a page past the end with their last page.
    if (page.rows.length > 0 && added.length === 0) break
    const next = paging && nextCursor(paging, page, PULL_SIZE, cursor)
    if (typeof next !== 'string') return { rows, reachedEnd: next === undefined }
    cursor = next
  }
  return { rows, reachedEnd: false }
}
