import type { Database, PreparedStatement, Sqlite3Static } from '@sqlite.org/sqlite-wasm'
import type { SqlRow, SqlValue } from 'holdfast'
import { bindable } from './batch.js'
import type { SqlExecutor } from './executor.js'
import { statementCache } from './statement-cache.js'

/**
 * Loads a build of sqlite-wasm. `onFileError` receives the cause of a failed file operation, which SQLite itself
 * reports only as "disk I/O error".
 */
export function loadSqlite(
  initialise: () => Promise<Sqlite3Static>,
  onFileError: (error: Error) => void,
): Promise<Sqlite3Static> {
  const sqlite3ApiConfig = {
    // Silence the warnings. SQLite logs one for every refused batch, and one about missing COOP and COEP headers, which
    // only another of its file systems needs.
    warn() {},
    error(...parts: unknown[]) {
      for (const part of parts) if (part instanceof Error) onFileError(part)
    },
  }
  Object.assign(globalThis, { sqlite3ApiConfig })
  return initialise()
}

export function wasmExecutor({ capi }: Sqlite3Static, database: Database): SqlExecutor & { close(): void } {
  const statements = statementCache(
    (sql) => database.prepare(sql),
    (statement) => statement.finalize(),
  )
  return {
    query(sql, params) {
      const statement = statements.get(sql)
      try {
        for (const [index, value] of params.map(bindable).entries()) {
          // `statement.bind` would bind a huge whole number, such as 1e300, as an integer, which overflows.
          if (typeof value === 'number') capi.sqlite3_bind_double(statement, index + 1, value)
          else statement.bind(index + 1, value)
        }
        return rowsOf(statement)
      } finally {
        // Use the C function, because `statement.reset` would throw the error of the last step a second time.
        capi.sqlite3_reset(statement)
        if (params.length > 0) statement.clearBindings()
      }
    },
    // `database.exec` would stop after the first step of a statement that has no columns.
    exec: (sql) => void database.checkRc(capi.sqlite3_exec(database, sql, 0, 0, 0)),
    inTransaction: () => capi.sqlite3_get_autocommit(database) === 0,
    close() {
      statements.clear()
      database.close()
    },
  }
}

function rowsOf(statement: PreparedStatement): SqlRow[] {
  const rows: SqlRow[] = []
  let columns: string[] | undefined
  while (statement.step()) {
    columns ??= statement.getColumnNames()
    const row: SqlRow = {}
    for (const [index, column] of columns.entries()) {
      const value = statement.get(index)
      row[column] = typeof value === 'bigint' ? Number(value) : (value as SqlValue)
    }
    rows.push(row)
  }
  return rows
}
