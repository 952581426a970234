import { dequal } from 'dequal/lite'
import {
  fingerprint,
  foldText,
  type JsonObject,
  type Model,
  type Search,
  type SearchContext,
  type Statement,
} from '../model/index.js'
import { inCollection, raw, type Sql, type StoredRow, sql } from '../storage/index.js'
import { fieldAt, valuesIn } from './operand.js'

/** Keeps the parameter of one statement to a few megabytes when a whole collection is indexed. */
const ENTRIES_PER_STATEMENT = 2_000

const asSql = ({ sql, params = [] }: Statement): Sql => ({ sql, params })

/** A collection's name is the app's own text, so it does not go into the table's name. */
const tableOf = (collection: string): string => `search_${fingerprint(collection)}`

function contextOf({ name }: Model): SearchContext {
  return {
    table: tableOf(name),
    foldText,
    rowNumber: (key) => `(SELECT seq FROM rows WHERE rows.key = ${key} AND data IS NOT NULL)`,
  }
}

/** A SELECT of the rows that match: their `seq` as `matched`, and their `score`. */
export function searchSql(model: Model, text: string): Sql {
  return asSql((model.search as Search).match(contextOf(model), text))
}

/** Rows also leave by plain SQL, as when they expire. So triggers remove their entries, and not `searchUpdates`. */
export function createSearchTable(model: Model): Sql[] {
  if (!model.search) return []
  const table = tableOf(model.name)
  const trigger = (
    name: string,
    on: string,
    when: string,
  ): Sql => sql`CREATE TRIGGER ${raw(`${table}_${name}`)} AFTER ${raw(on)} ON rows
    WHEN old.${inCollection(model.name)} AND old.data IS NOT NULL AND ${raw(when)}
    BEGIN DELETE FROM ${raw(table)} WHERE rowid = old.seq; END`
  return [
    ...model.search.create(contextOf(model)).map(asSql),
    trigger('hidden', 'UPDATE OF data', 'new.data IS NULL'),
    trigger('removed', 'DELETE', 'TRUE'),
  ]
}

export function dropSearchTable(collection: string): Sql[] {
  const table = tableOf(collection)
  return [`TRIGGER IF EXISTS ${table}_hidden`, `TRIGGER IF EXISTS ${table}_removed`, `TABLE IF EXISTS ${table}`].map(
    (what) => raw(`DROP ${what}`),
  )
}

/** The statements that index these rows. A row whose indexed values are as in `before` is left out. */
export function searchUpdates(
  model: Model,
  rows: StoredRow[],
  before: (row: StoredRow) => JsonObject | undefined,
): Sql[] {
  const { search } = model
  if (!search) return []
  const fields = search.paths.map((path) => fieldAt(model, path))
  const valuesOf = (data: JsonObject | undefined): unknown[][] | undefined =>
    data && fields.map((field) => valuesIn(field, data))
  const entries = rows.flatMap((row) => {
    const values = valuesOf(row.data)
    return values && !dequal(values, valuesOf(before(row))) ? [{ key: row.key, values }] : []
  })
  const statements: Statement[] = []
  for (let start = 0; start < entries.length; start += ENTRIES_PER_STATEMENT) {
    statements.push(...search.write(contextOf(model), entries.slice(start, start + ENTRIES_PER_STATEMENT)))
  }
  return statements.map(asSql)
}
