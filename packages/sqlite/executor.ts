import type { SqlRow, SqlValue } from 'holdfast'

/** The methods that holdfast needs from a synchronous SQLite binding. */
export interface SqlExecutor {
  query(sql: string, params: SqlValue[]): SqlRow[]
  /** Runs a statement to its end, without keeping it prepared. */
  exec(sql: string): void
  inTransaction(): boolean
}
