import type { SAHPoolUtil, Sqlite3Static } from '@sqlite.org/sqlite-wasm'
import type { Engine } from '../batch.js'
import { REFUSED_BY_BROWSER } from '../fault.js'
import { fileLockOf, findFolder, whenUnused } from './folders.js'
import { acquireLock } from './web-lock.js'

export const DATABASE_FILE = '/data.sqlite'
/** The database, its log, and the journal that turns the log on. */
const CAPACITY = 3

interface WorkerFileHandle extends FileSystemFileHandle {
  createSyncAccessHandle(): Promise<{ close(): void }>
}

export interface Claim {
  pool: SAHPoolUtil
  release(): void
}

/** Whether this worker has the part of OPFS that the pool is built on. A database in memory needs none of it. */
export function hasAccessHandles(): boolean {
  const classes = ['FileSystemDirectoryHandle', 'FileSystemFileHandle', 'FileSystemSyncAccessHandle']
  return classes.every((name) => name in globalThis) && 'createSyncAccessHandle' in FileSystemFileHandle.prototype
}

/**
 * Takes an existing folder's files for this worker, waiting for whoever has them while SQLite loads. If it rejects,
 * end the worker.
 */
export async function claimPool(loading: Promise<Sqlite3Static>, path: string): Promise<Claim> {
  if (!hasAccessHandles()) throw new Error(REFUSED_BY_BROWSER)
  // The browser frees this lock only when the worker is gone, which may be well after its page has let go.
  const free = await acquireLock(fileLockOf(path))
  const folder = await findFolder(path)
  if (!folder) throw new Error('its folder has been removed')
  await waitForFiles(folder)

  const sqlite3 = await loading
  const pool = await sqlite3.installOpfsSAHPoolVfs({ directory: path, initialCapacity: CAPACITY })
  await pool.unpauseVfs()
  await pool.reserveMinimumCapacity(CAPACITY)
  return {
    pool,
    release() {
      pool.pauseVfs()
      free()
    },
  }
}

/** Without a write-ahead log, the pool never rolls back a half-written transaction, and a crash corrupts the file. */
export function makeDurable(engine: Engine): void {
  // The pool has no shared memory, so it can keep a log only in exclusive mode.
  engine.query('PRAGMA locking_mode = EXCLUSIVE', [])
  // A commit writes whole pages, and the default ones are twice this size.
  engine.query('PRAGMA page_size = 4096', [])
  const mode = engine.query('PRAGMA journal_mode = WAL', [])[0]?.journal_mode
  if (mode !== 'wal') throw new Error(`its journal mode is ${mode}, which would not survive a crash`)
  engine.query('PRAGMA synchronous = FULL', [])
  // Growing the log is slower than overwriting it, so it starts over after a megabyte.
  engine.query('PRAGMA wal_autocheckpoint = 256', [])
}

/** Some browsers report a full disk as a short write, which the pool words as a write() failure. */
export function isOutOfSpace(error: Error): boolean {
  return error.name === 'QuotaExceededError' || error.message.includes('write() failure')
}

/** A dying worker's files can stay open for a moment after its lock is freed. */
async function waitForFiles(folder: FileSystemDirectoryHandle): Promise<void> {
  for await (const entry of folder.values()) {
    if (entry.kind === 'directory') await waitForFiles(entry as FileSystemDirectoryHandle)
    else (await whenUnused(() => (entry as WorkerFileHandle).createSyncAccessHandle())).close()
  }
}
