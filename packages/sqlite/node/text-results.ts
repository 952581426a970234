/*
 * libsql aborts the whole process when a result contains text that is not valid UTF-8. SQLite does store such text: its
 * JSON functions produce it from an escaped lone surrogate, and a damaged disk can cause it too. So every text result
 * is fetched as bytes, and decoded here. Error messages and column names are not affected.
 */
import type { SqlRow } from 'holdfast'

/** Matches a RETURNING clause that only lists column names. Rewriting any other kind would need an SQL parser. */
const RETURNING_COLUMNS = /\bRETURNING\s+(\*|\w+(\s*,\s*\w+)*)$/i

/** Rewrites a statement so that it returns each text value as a blob. The `columns` and the row order stay the same. */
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
