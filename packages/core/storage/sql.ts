import type { SqlValue, Statement } from '../model/index.js'

/** A piece of SQL with its parameters. */
export type Sql = Required<Statement>

/** Builds SQL in which every interpolated value is a parameter, and every interpolated `Sql` is spliced in. */
export function sql(parts: TemplateStringsArray, ...values: (SqlValue | Sql)[]): Sql {
  const built: Sql = { sql: parts[0] ?? '', params: [] }
  values.forEach((value, index) => {
    const piece = typeof value === 'object' && value !== null ? value : { sql: '?', params: [value] }
    built.sql += piece.sql + parts[index + 1]
    built.params.push(...piece.params)
  })
  return built
}

/** SQL written in this codebase, never text from elsewhere. */
export function raw(text: string): Sql {
  return { sql: text, params: [] }
}

/** A string in the statement itself. SQLite uses a partial or an expression index only for the very same text. */
export function literal(text: string): Sql {
  return raw(`'${text.replaceAll("'", "''")}'`)
}

export function join(pieces: Sql[], separator: string): Sql {
  return { sql: pieces.map((piece) => piece.sql).join(separator), params: pieces.flatMap(({ params }) => params) }
}

export function all(conditions: Sql[]): Sql {
  return conditions.length === 0 ? raw('TRUE') : sql`(${join(conditions, ') AND (')})`
}

/** The right side of `IN`, as one parameter however long the list. */
export function list(values: readonly unknown[]): Sql {
  return sql`(SELECT value FROM json_each(${JSON.stringify(values)}))`
}

/** With fewer rows than this, `tableOf` always gives the same SQL, which saves preparing another statement. */
const MANY_ROWS = 50

/** Values to insert: `SELECT <columns> FROM <from>`. */
export interface ValueTable {
  /** The columns from one index to another. */
  columns(first: number, last?: number): Sql
  from: Sql
}

/**
 * Passes rows to SQLite as one JSON text. Extracting a value costs about as much as storing it, so a column that is the
 * same in all of many rows is passed once.
 */
export function tableOf(rows: unknown[][]): ValueTable {
  const [first = []] = rows
  const isShared = (index: number): boolean =>
    rows.length >= MANY_ROWS && rows.every((row) => (row[index] ?? null) === (first[index] ?? null))
  const varying = [...first.keys()].filter((index) => !isShared(index))
  const columns = first.map((value = null, index) => {
    if (varying.includes(index)) return raw(`item ->> '$[${varying.indexOf(index)}]'`)
    return value === null ? raw('NULL') : sql`(${JSON.stringify(value)} ->> '$')`
  })
  const items = varying.length === first.length ? rows : rows.map((row) => varying.map((index) => row[index]))
  return {
    columns: (start, last = start) => join(columns.slice(start, last + 1), ', '),
    // The OFFSET keeps SQLite from merging this into the outer query, where it would parse each item again for every
    // column: that is three times slower.
    from: sql`(SELECT jsonb(value) AS item FROM json_each(${JSON.stringify(items)}) LIMIT -1 OFFSET 0)`,
  }
}

/**
 * A LIMIT clause. `0 +` is there because SQLite prepares a statement again each time a bare LIMIT parameter is bound.
 */
export function limitTo(count: number): Sql {
  return sql`LIMIT 0 + ${count}`
}

/** Turns null, which is how JSON and SQL give an absent value, into `undefined`. */
export function present<T>(value: T | null): T | undefined {
  return value ?? undefined
}
