import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { type Batch, type BatchResult, runBatch, SETTINGS } from '../batch.js'
import { noDatabaseError } from '../errors.js'
import { faultOf } from '../fault.js'
import { libsqlEngine, type OpenDatabase, pagesOf } from './libsql.js'
import { WAIT_FOR_LOCKS, WriteAheadLog } from './write-ahead-log.js'

const FILE = 'data.sqlite'
// On macOS only F_FULLFSYNC reaches the disk. Elsewhere the setting does nothing.
const DURABLE = 'PRAGMA synchronous = FULL; PRAGMA fullfsync = ON'

export interface DatabaseFile {
  run(batch: Batch): BatchResult
  /** Changes whenever another connection commits. */
  version(): unknown
  /** Whether the path no longer leads to the file that is open. SQLite would go on writing to it unaware. */
  isErased(): boolean
  close(): void
}

export function openDatabaseFile(open: OpenDatabase, folder: string): DatabaseFile {
  const path = join(folder, FILE)
  const database = open(path)
  const engine = libsqlEngine(database)
  let log: WriteAheadLog
  try {
    database.exec(`${WAIT_FOR_LOCKS}; ${SETTINGS}; ${DURABLE}`)
    const mode = engine.query('PRAGMA journal_mode = WAL', [])[0]?.journal_mode
    if (mode !== 'wal') throw new Error(`${folder} does not support a write-ahead log; choose a local disk`)
    log = new WriteAheadLog(open, database, path)
  } catch (error) {
    engine.close()
    throw error
  }
  const inode = inodeOf(path)
  const dataVersion = database.prepare('PRAGMA data_version').pluck()

  return {
    run: (batch) => (batch.mode === 'commit' ? log.write(() => runBatch(engine, batch)) : runBatch(engine, batch)),
    version: () => dataVersion.all()[0],
    isErased: () => inodeOf(path) !== inode,
    close() {
      log.close()
      engine.close()
    },
  }
}

export function exportDatabaseFile(open: OpenDatabase, folder: string): Uint8Array {
  const path = join(folder, FILE)
  if (!existsSync(path)) throw noDatabaseError()
  const database = open(path)
  try {
    // With writable_schema, SQLite reads the pages even if it cannot make sense of the schema.
    database.exec(`${WAIT_FOR_LOCKS}; PRAGMA writable_schema = ON`)
    return pagesOf(database)
  } catch (error) {
    if (faultOf(error).code !== 'storage-corrupt') throw error
    // Only a last resort: closing a file drops every POSIX lock that this process holds on it, SQLite's included.
    return new Uint8Array(readFileSync(path))
  } finally {
    database.close()
  }
}

function inodeOf(path: string): bigint | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false })?.ino
}
