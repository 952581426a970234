/*
 * Processes cannot share a write-ahead log through `disk-vfs.ts`, so an encrypted database in Node has a rollback
 * journal, and only one connection uses it at a time.
 */
import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import type { Sqlite3Static } from '@sqlite.org/sqlite-wasm'
import { CONNECTION_PRAGMAS, runBatch } from '../../sqlite/batch.js'
import { type DatabaseFile, FILE, inodeOf } from '../../sqlite/node/database-file.js'
import type { OpenDatabase } from '../../sqlite/node/libsql.js'
import { WriteLock } from '../../sqlite/node/write-lock.js'
import { allowShrinking } from '../../sqlite/shrink.js'
import { wasmExecutor } from '../../sqlite/wasm.js'
import { openEncrypted } from '../cipher.js'
import { recordUnsent, UNSENT_FILE } from '../unsent-count.js'
import { DISK_VFS } from './disk-vfs.js'

const DURABILITY_PRAGMAS = 'PRAGMA page_size = 4096; PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL'
/** Where SQLite's header counts the commits. Encrypted, these bytes still change with each one. */
const CHANGE_COUNTER = { position: 24, length: 16 }

export interface EncryptedFile extends DatabaseFile {
  /** The database as a plain SQLite file. */
  export(): Uint8Array
}

export function openEncryptedFile(
  sqlite3: Sqlite3Static,
  open: OpenDatabase,
  folder: string,
  key: string,
): EncryptedFile {
  const path = join(folder, FILE)
  const lock = new WriteLock(open, folder)
  let database: ReturnType<typeof openEncrypted>
  try {
    database = lock.hold(() => openEncrypted(sqlite3, DISK_VFS, path, key))
  } catch (error) {
    lock.close()
    throw error
  }
  const executor = wasmExecutor(sqlite3, database)
  try {
    lock.hold(() => {
      database.exec(`${CONNECTION_PRAGMAS}; ${DURABILITY_PRAGMAS}`)
      allowShrinking(executor)
    })
  } catch (error) {
    executor.close()
    lock.close()
    throw error
  }
  const inode = inodeOf(path)
  const header = openSync(path, 'r')
  const unsent = openSync(join(folder, UNSENT_FILE), constants.O_WRONLY | constants.O_CREAT, 0o600)
  const updateUnsent = (): void => recordUnsent(executor, (bytes) => writeSync(unsent, bytes, 0, bytes.length, 0))
  lock.hold(updateUnsent)

  return {
    run: (batch) =>
      lock.hold(() => {
        const result = runBatch(executor, batch)
        if (batch.mode === 'commit') updateUnsent()
        return result
      }),
    version() {
      const bytes = Buffer.alloc(CHANGE_COUNTER.length)
      readSync(header, bytes, CHANGE_COUNTER)
      return bytes.toString('hex')
    },
    isErased: () => inodeOf(path) !== inode,
    export: () => lock.hold(() => sqlite3.capi.sqlite3_js_db_export(database)),
    close() {
      executor.close()
      lock.close()
      closeSync(header)
      closeSync(unsent)
    },
  }
}
