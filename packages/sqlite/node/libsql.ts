import { HoldfastError, type SqlRow } from 'holdfast'
import type Libsql from 'libsql'
import { bindable, type Engine } from '../batch.js'
import { statementCache } from '../statement-cache.js'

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

export function libsqlEngine(database: Database): Engine & { close(): void } {
  const statements = statementCache((sql) => database.prepare(sql))
  return {
    query(sql, params) {
      const statement = statements.get(sql)
      const values = params.map(bindable)
      if (statement.reader) return statement.all(values) as SqlRow[]
      // `all` leaves a native cursor behind until the event loop turns, which adds up in a long chain of promises.
      statement.run(values)
      return []
    },
    inTransaction: () => database.inTransaction,
    close() {
      // libsql cannot finalize a statement, and keeps the file open until the last one is garbage collected.
      statements.clear()
      database.close()
    },
  }
}

/** The bytes of the database as of its last commit, including what is still in the log. */
export function pagesOf(database: Database): Uint8Array {
  const pages = database.prepare('SELECT data FROM sqlite_dbpage ORDER BY pgno').pluck().all() as ArrayBuffer[]
  return new Uint8Array(Buffer.concat(pages.map((page) => new Uint8Array(page))))
}
