import { CommandError } from '../../command-error.js'
import { listOf } from '../format.js'
import { type JsonObject, type JsonPath, leavesOf } from '../json.js'
import type { Sample } from '../options/sample.js'

/** A value of `--body`, and what each listed row has in its place. */
interface Column {
  name: string
  value: unknown
  /** One entry for each row. It is an array, because a row may have both `owner` and `owner_id`. */
  cells: unknown[][]
}

/**
 * Throws if a create could overwrite a listed row. A server may look that row up by a natural key: one field or several
 * whose values no two rows share. Any fields may be such a key, unless the list shows that their values repeat.
 */
export function refuseNaturalKeys(sample: Sample, rows: JsonObject[]): void {
  const columns = columnsOf(sample, rows)
  const examined = new Set<string>()
  for (const index of rows.keys()) {
    const shared = columns.filter(({ value, cells }) => cells[index]?.some((cell) => mayBeEqual(cell, value)))
    const names = JSON.stringify(shared.map(({ name }) => name))
    // If some of these fields are a key, then all of them together are one too. So no subset needs a test of its own.
    if (!examined.has(names) && mayBeKey(shared)) throw clashError(shared)
    examined.add(names)
  }
}

function clashError(shared: Column[]): CommandError {
  const singles = shared.filter((column) => mayBeKey([column]))
  const names = listOf((singles.length > 0 ? singles : shared).map(({ name }) => name))
  const [reason, change] =
    singles.length > 0
      ? ['Its values do not repeat in the list', `Change ${names} in --body to a value that no row has.`]
      : ['No combination of these repeats in the list', 'Change one of them in --body, so that no row has them all.']
  const risk = `${reason}, so it may be a key by which the server would overwrite that row.`
  return new CommandError(
    'invalid-input',
    `A row that exists has the same ${names} as --body. ${risk} ${change} Nothing was written.`,
  )
}

/** The marked field is left out, since its value is new in each create. */
function columnsOf({ fields, textField }: Sample, rows: JsonObject[]): Column[] {
  const listed = rows.map((row) => leavesOf(row).map(({ path, value }) => ({ name: looseName(path), value })))
  return leavesOf(fields)
    .filter(({ path }) => path[0] !== textField)
    .map(({ path, value }) => {
      const name = looseName(path)
      const cells = listed.map((leaves) => leaves.filter((leaf) => leaf.name === name).map((leaf) => leaf.value))
      return { name: path.join('.'), value, cells }
    })
}

/** A write may take as `owner_id` what a read returns as `ownerId`, `owner` or `owner.id`. */
function looseName(path: JsonPath): string {
  return path
    .join('')
    .toLowerCase()
    .replace(/[_-]/g, '')
    .replace(/(?<=.)id$/, '')
}

/** A boolean or an empty value can be a part of a key, but does not identify a row by itself. */
function mayBeKey(columns: Column[]): boolean {
  const identifying = columns.filter(({ value }) => typeof value !== 'boolean' && !isEmpty(value))
  const [first] = identifying
  if (!first) return false
  // A unique field may still be empty in many rows.
  const keys = [...first.cells.keys()]
    .filter((index) => identifying.every(({ cells }) => !cells[index]?.every(isEmpty)))
    .map((index) => JSON.stringify(columns.map(({ cells }) => cells[index])))
  return new Set(keys).size === keys.length
}

function isEmpty(value: unknown): boolean {
  return value === null || value === '' || (Array.isArray(value) && value.length === 0)
}

/** A server may store a value in another spelling: 4 as "4.00", a day as a time, or text in lower case. */
function mayBeEqual(stored: unknown, sent: unknown): boolean {
  if (isEmpty(stored) || isEmpty(sent)) return isEmpty(stored) && isEmpty(sent)
  const [a = '', b = ''] = [stored, sent].map((value) =>
    (typeof value === 'string' ? value : JSON.stringify(value)).trim().toLowerCase(),
  )
  if (a === b) return true
  if (![a, b].every((text) => /^\d{4}-\d\d-\d\d/.test(text))) return Number(a) === Number(b)
  // A time with no zone may be in any zone, so it is compared as text.
  const [first = '', second = ''] = [a, b].map((text) => text.toUpperCase().replace(' ', 'T'))
  return first.startsWith(second) || second.startsWith(first) || Date.parse(first) === Date.parse(second)
}
