import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { CONNECTION_PRAGMAS, runBatch, type SqlBatch, type SqlBatchResult } from '../batch.js'
import { noDatabaseError } from '../errors.js'
import { faultOf } from '../fault.js'
import { allowShrinking } from '../shrink.js'
import { libsqlExecutor, type OpenDatabase, pagesOf } from './libsql.js'
import { WriteAheadLog } from './write-ahead-log.js'
import { WAIT_FOR_LOCKS } from './write-lock.js'

export const FILE = 'data.sqlite'
// On macOS, only F_FULLFSYNC makes sure that data is on the disk. On other systems, `fullfsync` does nothing.
const DURABILITY_PRAGMAS = 'PRAGMA synchronous = FULL; PRAGMA fullfsync = ON'

export interface DatabaseFile {
  run(batch: SqlBatch): SqlBatchResult
  /** Returns a value that changes whenever another connection commits. */
  version(): unknown
  /** Whether the open file was removed or replaced. SQLite does not notice that, and would keep writing to it. */
  isErased(): boolean
  close(): void
}

export function openDatabaseFile(open: OpenDatabase, folder: string): DatabaseFile {
  const path = join(folder, FILE)
  const database = open(path)
  const executor = libsqlExecutor(database)
  let log: WriteAheadLog
  try {
    database.exec(`${WAIT_FOR_LOCKS}; ${CONNECTION_PRAGMAS}; ${DURABILITY_PRAGMAS}`)
    allowShrinking(executor)
    const mode = executor.query('PRAGMA journal_mode = WAL', [])[0]?.journal_mode
    if (mode !== 'wal') throw new Error(`${folder} does not support a write-ahead log; choose a local disk`)
    log = new WriteAheadLog(open, database, path)
  } catch (error) {
    executor.close()
    throw error
  }
  const inode = inodeOf(path)
  const dataVersion = database.prepare('PRAGMA data_version').pluck()

  return {
    run: (batch) => (batch.mode === 'commit' ? log.write(() => runBatch(executor, batch)) : runBatch(executor, batch)),
    version: () => dataVersion.all()[0],
    isErased: () => inodeOf(path) !== inode,
    close() {
      log.close()
      executor.close()
    },
  }
}

export function exportDatabaseFile(open: OpenDatabase, folder: string): Uint8Array {
  const path = join(folder, FILE)
  if (!existsSync(path)) throw noDatabaseError()
  const database = open(path)
  try {
    // With `writable_schema`, SQLite reads the pages even if it cannot parse the schema.
    database.exec(`${WAIT_FOR_LOCKS}; PRAGMA writable_schema = ON`)
    return pagesOf(database)
  } catch (error) {
    if (faultOf(error).code !== 'storage-corrupt') throw error
    // Read the file directly only as a last resort. Closing it afterwards releases every POSIX lock that this process
    // holds on the file, including SQLite's locks.
    return new Uint8Array(readFileSync(path))
  } finally {
    database.close()
  }
}

export function inodeOf(path: string): bigint | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false })?.ino
}
