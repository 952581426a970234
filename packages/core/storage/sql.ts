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

/**
 * Arrays as a table with the one column `item`, for `at` to read. The OFFSET keeps SQLite from merging this into the
 * outer query, where it would parse each array again for every column: that is three times slower.
 */
export function items(arrays: unknown[][]): Sql {
  return sql`(SELECT jsonb(value) AS item FROM json_each(${JSON.stringify(arrays)}) LIMIT -1 OFFSET 0)`
}

/** The elements of `item` from one index to another, as columns. */
export function at(first: number, last: number = first): Sql {
  return raw(Array.from({ length: last - first + 1 }, (_, offset) => `item ->> '$[${first + offset}]'`).join(', '))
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
