import type { Engine } from '../batch.js'

/**
 * Rebuilds the indexes on expressions if another version of SQLite has written the file. Versions differ in how they
 * round some numbers that they read from JSON, such as 9e118, and an index misses a row whose number has moved.
 *
 * `version` is SQLite's version number. The last rebuild is recorded in the file's `application_id`. SQLite also notes
 * in the header which version last changed it, which reveals an older tab that has led since that rebuild.
 */
export function rebuildStaleIndexes(engine: Engine, version: number): void {
  const [header] = engine.query(
    `SELECT application_id AS rebuilt_by, hex(substr(data, 97, 4)) AS written_by
     FROM pragma_application_id, sqlite_dbpage WHERE pgno = 1`,
    [],
  )
  if (header?.rebuilt_by === version && Number.parseInt(String(header.written_by), 16) === version) return
  engine.query('REINDEX EXPRESSIONS', [])
  // A crash before this line only means that the next opening rebuilds them again.
  engine.query(`PRAGMA application_id = ${version}`, [])
}
