import type { SqlValue, Statement } from '../model/index.js'

/** A piece of SQL with its parameters. */
export type Sql = Required<Statement>

/** Builds SQL in which every interpolated value is a parameter, and every interpolated `Sql` is spliced in. */
export function sql(parts: TemplateStringsArray, ...values: (SqlValue | Sql)[]): Sql {
  const built: Sql = { sql: parts[0] ?? '', params: [] }
  values.forEach((value, index) => {
    const isSql = typeof value === 'object' && value !== null
    built.sql += (isSql ? value.sql : '?') + parts[index + 1]
    if (!isSql) built.params.push(value)
    else if (value.params.length > 0) built.params.push(...value.params)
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
interface ValueTable {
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
  if (rows.length < MANY_ROWS) return { columns: itemColumns, from: itemsOf(rows) }

  const varying = [...first.keys()].filter((index) => {
    const shared = first[index] ?? null
    for (const row of rows) if ((row[index] ?? null) !== shared) return true
    return false
  })
  const columns = first.map((value = null, index) => {
    if (varying.includes(index)) return itemColumns(varying.indexOf(index))
    return value === null ? raw('NULL') : sql`(${JSON.stringify(value)} ->> '$')`
  })
  return {
    columns: (start, last = start) => join(columns.slice(start, last + 1), ', '),
    from: itemsOf(rows.map((row) => varying.map((index) => row[index]))),
  }
}

/**
 * Arrays as a table with the one column `item`. The OFFSET keeps SQLite from merging this into the outer query, where
 * it would parse each array again for every column: that is three times slower.
 */
function itemsOf(arrays: unknown[][]): Sql {
  return sql`(SELECT jsonb(value) AS item FROM json_each(${JSON.stringify(arrays)}) LIMIT -1 OFFSET 0)`
}

function itemColumns(first: number, last: number = first): Sql {
  let text = `item ->> '$[${first}]'`
  for (let index = first + 1; index <= last; index++) text += `, item ->> '$[${index}]'`
  return raw(text)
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
