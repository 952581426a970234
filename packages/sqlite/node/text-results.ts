/*
 * libsql aborts the whole process when a result holds text that is not valid UTF-8. SQLite stores such text without
 * complaint: its JSON functions make it from the escape of half a surrogate pair, and a damaged disk can leave it too.
 * So every text result is fetched as bytes, and decoded here. Error messages and column names need no such care.
 */
import type { SqlRow } from 'holdfast'

/** A RETURNING clause that only names columns. No other kind can be rewritten without parsing SQL. */
const RETURNING_COLUMNS = /\bRETURNING\s+(\*|\w+(\s*,\s*\w+)*)$/i

/** Rewrites a statement so that it gives the same `columns` in the same order of rows, with each text as a blob. */
export function withTextAsBytes(sql: string, columns: string[]): string {
  const statement = sql.trimEnd().replace(/;$/, '')
  const names = columns.map((name) => `"${name.replaceAll('"', '""')}"`)
  if (RETURNING_COLUMNS.test(statement)) {
    const results = names.map((name) => asBytes(name, name))
    return statement.replace(RETURNING_COLUMNS, () => `RETURNING ${results}`)
  }
  const inner = names.map((_, index) => `c${index}`)
  const results = names.map((name, index) => asBytes(`c${index}`, name))
  // The OFFSET keeps SQLite from merging the two queries, which would compute each column two or three times.
  return `WITH text_results (${inner}) AS (${statement}\n)
    SELECT ${results} FROM (SELECT * FROM text_results LIMIT -1 OFFSET 0)`
}

/** Turns a row's blobs back into text, in place. As in a browser, each byte that is not UTF-8 becomes U+FFFD. */
export function decodeText(row: Record<string, unknown>): SqlRow {
  for (const name in row) {
    const value = row[name]
    if (typeof value === 'object' && value !== null) row[name] = Buffer.from(value as ArrayBuffer).toString()
  }
  return row as SqlRow
}

function asBytes(column: string, name: string): string {
  return `iif(typeof(${column}) = 'text', CAST(${column} AS BLOB), ${column}) AS ${name}`
}
