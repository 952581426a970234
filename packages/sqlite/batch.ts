import type { SqlRow, SqlValue, Statement } from 'holdfast'
import type { SqlExecutor } from './executor.js'
import { resultCodeOf, SQLITE } from './fault.js'
import { shrink } from './shrink.js'

/** Statements that run together in one transaction. */
export interface SqlBatch {
  mode: 'read' | 'commit'
  statements: Statement[]
}

/** The rows of each statement, or 'refused' if a commit violated a constraint and was rolled back. */
export type SqlBatchResult = SqlRow[][] | 'refused'

/** Every connection runs these first. With `secure_delete`, SQLite overwrites deleted content with zeros. */
export const CONNECTION_PRAGMAS = 'PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY'

/**
 * Copies the write-ahead log into the database and empties the log. Until then, the log still holds old copies of the
 * pages that a delete has cleared.
 */
export const CHECKPOINT = 'PRAGMA wal_checkpoint(TRUNCATE)'

export function runBatch(executor: SqlExecutor, { mode, statements }: SqlBatch): SqlBatchResult {
  // A checkpoint cannot run inside a transaction.
  if (statements[0]?.sql === CHECKPOINT) return [executor.query(CHECKPOINT, [])]
  try {
    executor.query(mode === 'commit' ? 'BEGIN IMMEDIATE' : 'BEGIN', [])
    const results = statements.map(({ sql, params = [] }) => executor.query(sql, params))
    executor.query('COMMIT', [])
    if (mode === 'commit') giveSpaceBack(executor)
    return results
  } catch (error) {
    // On a full disk, SQLite has already rolled back. A second ROLLBACK would throw "cannot rollback", and that error
    // would hide the real one.
    if (executor.inTransaction()) executor.query('ROLLBACK', [])
    if (mode === 'commit' && resultCodeOf(error) === SQLITE.CONSTRAINT) return 'refused'
    throw error
  }
}

function giveSpaceBack(executor: SqlExecutor): void {
  try {
    if (shrink(executor)) executor.query(CHECKPOINT, [])
  } catch {
    // The commit is on disk, and must not be reported as failed. The next one tries again.
  }
}

/**
 * Converts a parameter for binding. A whole number becomes a bigint, so that SQLite binds it as INTEGER. Bound as REAL,
 * 1 would become '1.0' wherever SQLite converts it to text.
 */
export function bindable(value: SqlValue): SqlValue | bigint {
  if (typeof value === 'number') return Number.isInteger(value) && Math.abs(value) <= 2 ** 53 ? BigInt(value) : value
  if (typeof value === 'string' || value === null) return value
  // libsql aborts the process on a type that it does not know.
  throw new TypeError(`a parameter must be a string, a number or null, not ${typeof value}`)
}
