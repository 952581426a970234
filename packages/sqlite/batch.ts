import type { SqlRow, SqlValue, Statement } from 'holdfast'
import { resultCodeOf, SQLITE } from './fault.js'

export interface Batch {
  mode: 'read' | 'commit'
  statements: Statement[]
}

export type BatchResult = SqlRow[][] | 'refused'

/** The little that a batch needs from a synchronous SQLite binding. */
export interface Engine {
  query(sql: string, params: SqlValue[]): SqlRow[]
  inTransaction(): boolean
}

/** What every connection sets first. With secure_delete, SQLite overwrites deleted content with zeros. */
export const SETTINGS = 'PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY'

/** Moves the log into the database and empties it, since it holds old copies of the pages that a delete cleared. */
export const CHECKPOINT = 'PRAGMA wal_checkpoint(TRUNCATE)'

export function runBatch(engine: Engine, { mode, statements }: Batch): BatchResult {
  try {
    engine.query(mode === 'commit' ? 'BEGIN IMMEDIATE' : 'BEGIN', [])
    const results = statements.map(({ sql, params = [] }) => engine.query(sql, params))
    engine.query('COMMIT', [])
    return results
  } catch (error) {
    // A full disk rolls back by itself, and a second rollback would hide it behind "cannot rollback".
    if (engine.inTransaction()) engine.query('ROLLBACK', [])
    if (mode === 'commit' && resultCodeOf(error) === SQLITE.CONSTRAINT) return 'refused'
    throw error
  }
}

/** A whole number becomes a bigint, which binds as INTEGER: a REAL would turn into '1.0' beside text. */
export function bindable(value: SqlValue): SqlValue | bigint {
  if (typeof value === 'number') return Number.isInteger(value) && Math.abs(value) <= 2 ** 53 ? BigInt(value) : value
  if (typeof value === 'string' || value === null) return value
  // libsql aborts the process on a type that it does not know.
  throw new TypeError(`a parameter must be a string, a number or null, not ${typeof value}`)
}
