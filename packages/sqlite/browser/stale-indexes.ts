import type { SqlExecutor } from '../executor.js'

/**
 * Rebuilds the indexes on expressions if another version of SQLite has written the file. Versions round some numbers
 * from JSON differently, such as 9e118. A lookup then misses a row that was indexed under the other value.
 *
 * `version` is the running SQLite's version number. The version that did the last rebuild is stored in the file's
 * `application_id`. SQLite also stores in the file header which version last changed the file. That shows whether a tab
 * with an older version has been the leader since the rebuild.
 */
export function rebuildStaleIndexes(executor: SqlExecutor, version: number): void {
  const [header] = executor.query(
    `SELECT application_id AS rebuilt_by, hex(substr(data, 97, 4)) AS written_by
     FROM pragma_application_id, sqlite_dbpage WHERE pgno = 1`,
    [],
  )
  if (header?.rebuilt_by === version && Number.parseInt(String(header.written_by), 16) === version) return
  // Before 3.53, SQLite can only rebuild all indexes.
  executor.query(version >= 3_053_000 ? 'REINDEX EXPRESSIONS' : 'REINDEX', [])
  // After a crash before this line, the indexes are simply rebuilt again at the next open.
  executor.query(`PRAGMA application_id = ${version}`, [])
}
