import { unescape as percentDecode } from 'node:querystring'
import { idFieldsOf, isId, type RowId, rowIn } from '../collection/row-route.js'
import type { Answer } from '../http/answer.js'
import type { Api } from '../http/api.js'

/** A create that may have made a row, which has not been found yet. */
export interface CreateAttempt {
  mark: string
  /** An id that is known without the answer, such as the one that the request carried. */
  knownId?: RowId
  /** Absent if no answer came. */
  answer?: Answer
}

/** The values that may be the id of the new row. None is trusted until that row has been read and shows the mark. */
export function possibleIds(api: Api, { answer, knownId }: CreateAttempt, idField: string | undefined): RowId[] {
  const row = (answer && rowIn(api, answer)?.row) ?? {}
  const fields = idField !== undefined && isId(row[idField]) ? [idField] : idFieldsOf(api, row)
  const ids = [...fields.map((field) => row[field]), answer && idInLocation(answer), answer?.body, knownId].filter(isId)
  return [...new Map(ids.map((id) => [String(id), id])).values()]
}

export function idInLocation({ headers, url }: Answer): string | undefined {
  const location = headers.get('location')
  if (!location || !URL.canParse(location, url)) return undefined
  return percentDecode(new URL(location, url).pathname.split('/').findLast(Boolean) ?? '')
}
