import type { Database, SAHPoolUtil, Sqlite3Static } from '@sqlite.org/sqlite-wasm'
import type { SqlExecutor } from '../executor.js'

/** A database file that an engine has opened. */
export interface EngineFile {
  database: Database
  /** Runs after each batch that has changed something, before the batch is answered. */
  afterCommit?(executor: SqlExecutor): void
  /** Runs after the database has been closed. */
  release?(): void
}

/** A build of SQLite, and the way in which it opens a database. */
export interface Engine {
  initialise(): Promise<Sqlite3Static>
  /** `path` is the pool's folder. `key` is what the page gave to `DatabaseWorker`. */
  open(sqlite3: Sqlite3Static, pool: SAHPoolUtil, path: string, key: string | undefined): Promise<EngineFile>
  /** The file is not a plain SQLite file, so an export has to go through SQLite. */
  encrypts: boolean
}
