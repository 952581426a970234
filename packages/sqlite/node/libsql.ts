import { HoldfastError } from 'holdfast'
import type Libsql from 'libsql'
import { bindable } from '../batch.js'
import type { SqlExecutor } from '../executor.js'
import { resultCodeOf, SQLITE } from '../fault.js'
import { statementCache } from '../statement-cache.js'
import { decodeText, withTextAsBytes } from './text-results.js'

export type Database = Libsql.Database
export type OpenDatabase = (path: string) => Database

let loaded: OpenDatabase | undefined

/** Loads libsql on first use, so that an app that only renders on the server need not have it. */
export async function loadLibsql(): Promise<OpenDatabase> {
  loaded ??= await import('libsql').then(
    ({ default: Database }): OpenDatabase =>
      (path) =>
        new Database(path),
    (cause: unknown) => {
      const message = 'In Node, holdfast/sqlite needs libsql, which did not load. Install it: npm install libsql'
      throw new HoldfastError('storage-unavailable', message, { cause })
    },
  )
  return loaded
}

export function libsqlExecutor(database: Database): SqlExecutor & { close(): void } {
  const statements = statementCache((sql) => prepare(database, sql))
  return {
    query(sql, params) {
      const statement = statements.get(sql)
      const values = params.map(bindable)
      if (statement.reader) return (statement.all(values) as Record<string, unknown>[]).map(decodeText)
      // Use `run`, because `all` keeps a native cursor until the next turn of the event loop. In a long chain of
      // promises, those cursors pile up.
      statement.run(values)
      // `withTextAsBytes` expands `*` into column names, so cached statements are outdated after a schema change.
      if (/^\s*(alter|drop)\b/i.test(sql)) statements.clear()
      return []
    },
    exec: (sql) => void database.exec(sql),
    inTransaction: () => database.inTransaction,
    close() {
      // libsql cannot finalize a statement, and keeps the file open until the last one is garbage collected.
      statements.clear()
      database.close()
    },
  }
}

function prepare(database: Database, sql: string): Libsql.Statement {
  const statement = database.prepare(sql)
  if (!statement.reader) return statement
  const columns = statement.columns().map(({ name }) => name)
  try {
    return database.prepare(withTextAsBytes(sql, columns))
  } catch (error) {
    // PRAGMA and EXPLAIN cannot be nested in another statement. They return no text from rows, so run them unchanged.
    if (resultCodeOf(error) === SQLITE.ERROR) return statement
    throw error
  }
}

/** The bytes of the database as of its last commit, including the commits that are still in the write-ahead log. */
export function pagesOf(database: Database): Uint8Array {
  const pages = database.prepare('SELECT data FROM sqlite_dbpage ORDER BY pgno').pluck().all() as ArrayBuffer[]
  return new Uint8Array(Buffer.concat(pages.map((page) => new Uint8Array(page))))
}
