import { isDeepStrictEqual } from 'node:util'
import { accessor, literal } from '../../source-text.js'
import { findIdField, type RowCopy, type RowId, readRow, rowIn } from '../collection/row-route.js'
import { listOf } from '../format.js'
import type { Api } from '../http/api.js'
import type { JsonObject } from '../json.js'
import { type Finding, notTested, ok, warning } from './finding.js'

const ROWS_TO_COMPARE = 3

export interface RowFacts {
  idField: string | undefined
  /** One row as it was read alone. Absent if the list is empty, or no row could be read. */
  copy: RowCopy | undefined
  /** The fields that a row read alone has, and the same row in the list lacks. */
  detailFields: string[]
  findings: Finding[]
}

/** Finds out how one row is read, and whether the list shows all of it. */
export async function checkRows(api: Api, rows: JsonObject[]): Promise<RowFacts> {
  const unread = { copy: undefined, detailFields: [] }
  const noSummaries = notTested('Summaries', 'No row was read alone.')
  if (rows.length === 0) {
    const findings = [notTested('Ids', 'The list is empty. Add a row, or use --write.'), noSummaries]
    return { ...unread, idField: api.options.idField, findings }
  }

  const { idField, copy } = await findIdField(api, rows)
  const route = `${api.options.path.replace(/\/$/, '')}/<id>${api.options.path.endsWith('/') ? '/' : ''}`
  if (!copy) {
    const advice = 'If another field names a row, use --id-field. If rows have another route, set itemPath.'
    const text = `The rows have ${literal(idField)}, but GET ${route} did not return the listed row. ${advice}`
    return { ...unread, idField, findings: [warning('Ids', text), noSummaries] }
  }

  const kind = typeof copy.row[idField] === 'number' ? 'a number' : 'a string'
  const envelope = copy.envelope.length === 0 ? '' : `, in ${accessor('body', copy.envelope)}`
  const ids = ok('Ids', `${literal(idField)} is ${kind}, and GET ${route} returns that row${envelope}.`)
  const { detailFields, findings } = await compareWithList(api, rows, idField)
  return { idField, copy, detailFields, findings: [ids, ...findings] }
}

async function compareWithList(
  api: Api,
  rows: JsonObject[],
  idField: string,
): Promise<Pick<RowFacts, 'detailFields' | 'findings'>> {
  const missing = new Set<string>()
  const different = new Set<string>()
  let compared = 0
  for (const listed of rows.slice(0, ROWS_TO_COMPARE)) {
    const copy = rowIn(api, await readRow(api, listed[idField] as RowId))
    if (copy) compared++
    for (const [field, value] of Object.entries(copy?.row ?? {})) {
      if (!Object.hasOwn(listed, field)) missing.add(field)
      else if (!isDeepStrictEqual(listed[field], value)) different.add(field)
    }
  }

  const findings: Finding[] = []
  if (missing.size > 0) {
    const advice = 'Make these optional in the schema, and call pullRow when a row is opened.'
    findings.push(warning('Summaries', `The list leaves out ${listOf([...missing])}. ${advice}`))
  }
  if (different.size > 0) {
    const advice =
      'If the list shortens a value, an edit of it would save the short form. Do not edit it from the list.'
    findings.push(warning('Summaries', `The list has other values for ${listOf([...different])}. ${advice}`))
  }
  if (compared === 0) findings.push(notTested('Summaries', 'The first rows of the list could not be read alone.'))
  if (findings.length === 0) findings.push(ok('Summaries', `The list has whole rows (${compared} compared).`))
  return { detailFields: [...missing], findings }
}
