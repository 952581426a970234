import { CommandError } from '../../command-error.js'
import { literal } from '../../source-text.js'
import { listOf } from '../format.js'
import type { Answer } from '../http/answer.js'
import type { Api } from '../http/api.js'
import { isObject, type JsonObject, type JsonPath, valueAt } from '../json.js'

const USUAL_ID_FIELDS = ['id', '_id', 'uuid', 'pk', 'guid', 'number', 'iid', 'slug', 'key']

/** These count rows within a parent, so they equal `id` in a server's first project and differ in the next. */
const SCOPED_ID_FIELD = /^(number|iid)$/i

export type RowId = string | number

/** A row that was read alone, which means from its own URL and not from the list. */
export interface RowCopy {
  answer: Answer
  row: JsonObject
  /** Where the row is in the body. */
  envelope: JsonPath
}

/** Whether a value can be exactly one segment of a path. A URL parser would remove '.' and '..'. */
export function isId(value: unknown): value is RowId {
  return Number.isSafeInteger(value) || (typeof value === 'string' && !/^\.{0,2}$|\p{Surrogate}/u.test(value))
}

/** The same route that `rest()` makes. */
export function rowPath({ options: { path } }: Api, id: RowId): string {
  return `${path.replace(/\/$/, '')}/${encodeURIComponent(id)}${path.endsWith('/') ? '/' : ''}`
}

/** The fields of a row that may name it in URLs, the likeliest first. */
export function idFieldsOf({ options }: Api, row: JsonObject): string[] {
  const keys = Object.keys(row).filter((key) => isId(row[key]))
  if (options.idField !== undefined) return keys.filter((key) => key === options.idField)
  return USUAL_ID_FIELDS.flatMap((name) => keys.filter((key) => key.toLowerCase() === name))
}

/** Finds the row in an answer about one row: it is the body, or an object directly inside it. */
export function rowIn(api: Api, answer: Answer): RowCopy | undefined {
  if (!answer.ok || !isObject(answer.body)) return undefined
  for (const envelope of [[], ['data'], ...Object.keys(answer.body).map((key) => [key])]) {
    const row = valueAt(answer.body, envelope)
    if (isObject(row) && idFieldsOf(api, row).length > 0) return { answer, row, envelope }
  }
  return undefined
}

export function readRow(api: Api, id: RowId): Promise<Answer> {
  return api.send({ method: 'GET', path: rowPath(api, id) })
}

/**
 * Finds the field by which a listed row can be read alone. A wrong field may well lead to a row too, so the answer
 * must agree with the listed row in every field that could be an id. `copy` is absent if no field leads to the row.
 */
export async function findIdField(api: Api, rows: JsonObject[]): Promise<{ idField: string; copy?: RowCopy }> {
  const fieldsOfFirst = idFieldsOf(api, rows[0] ?? {})
  const fields = fieldsOfFirst.filter((field) => rows.every((row) => isId(row[field])))
  const [likeliest] = fields
  if (likeliest === undefined) {
    const keys = listOf(Object.keys(rows[0] ?? {}))
    const message = `No id was found in the rows, which have the fields ${keys}. Name it with --id-field.`
    throw new CommandError('invalid-response', message)
  }

  const scoped = fields.find((field) => field !== likeliest && SCOPED_ID_FIELD.test(field))
  const listed = scoped === undefined ? rows[0] : rows.find((row) => row[scoped] !== row[likeliest])
  if (listed === undefined) {
    const both = `${literal(likeliest)} and ${literal(scoped ?? '')} are equal in every row that was seen`
    throw new CommandError('invalid-response', `${both}. Say with --id-field which of them names a row in URLs.`)
  }

  for (const idField of fields) {
    const copy = rowIn(api, await readRow(api, listed[idField] as RowId))
    const shared = fields.filter((field) => field === idField || copy?.row[field] !== undefined)
    if (copy && shared.every((field) => String(copy.row[field]) === String(listed[field]))) return { idField, copy }
  }
  return { idField: likeliest }
}
