import type { SAHPoolUtil, Sqlite3Static } from '@sqlite.org/sqlite-wasm'
import type { SqlExecutor } from '../executor.js'
import { REFUSED_BY_BROWSER } from '../fault.js'
import { allowShrinking } from '../shrink.js'
import { fileLockOf, findFolder, retryWhileInUse } from './folders.js'
import { acquireLock } from './web-lock.js'
import type { AccessHandle } from './write-buffer.js'

export const DATABASE_FILE = '/data.sqlite'
/**
 * The number of files in the pool: the database, its write-ahead log, and the rollback journal that SQLite uses while
 * it switches to WAL mode.
 */
const CAPACITY = 3
/** The folder, inside the database's, in which the pool keeps its files. */
export const POOL_FOLDER = '.opaque'

/** A file handle as a worker has it. */
export interface WorkerFileHandle extends FileSystemFileHandle {
  createSyncAccessHandle(): Promise<AccessHandle>
}

/**
 * The pool is SQLite's "opfs-sahpool" file system, which keeps a fixed set of OPFS files open through synchronous
 * access handles. Only one worker can have it open, until that worker calls `release`.
 */
export interface OpenPool {
  pool: SAHPoolUtil
  release(): void
}

/** Whether this worker has the synchronous access handles that the pool needs. A database in memory needs none. */
export function hasAccessHandles(): boolean {
  const classes = ['FileSystemDirectoryHandle', 'FileSystemFileHandle', 'FileSystemSyncAccessHandle']
  return classes.every((name) => name in globalThis) && 'createSyncAccessHandle' in FileSystemFileHandle.prototype
}

/**
 * Opens the pool in the existing folder at `path`. While SQLite is loading, it waits for any other worker to close the
 * files. If it rejects, the caller must terminate the worker, which may still hold the file lock. A worker that opens
 * two pools gives each a `name`.
 */
export async function openPool(
  loading: Promise<Sqlite3Static>,
  path: string,
  name = 'opfs-sahpool',
): Promise<OpenPool> {
  if (!hasAccessHandles()) throw new Error(REFUSED_BY_BROWSER)
  // If a worker is terminated, the browser frees this lock only when the worker has really stopped. That can be long
  // after its page has released the leader lock.
  const free = await acquireLock(fileLockOf(path))
  if (!(await findFolder(path))) throw new Error('its folder has been removed')
  await waitForFiles(await findFolder(`${path}/${POOL_FOLDER}`))

  const sqlite3 = await loading
  const pool = await sqlite3.installOpfsSAHPoolVfs({ name, directory: path, initialCapacity: CAPACITY })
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

/**
 * Turns on the write-ahead log. Without it, the pool never rolls back a half-written transaction, so a crash would
 * corrupt the file.
 */
export function makeDurable(executor: SqlExecutor): void {
  // The pool has no shared memory, and without that SQLite supports WAL only in exclusive locking mode.
  executor.query('PRAGMA locking_mode = EXCLUSIVE', [])
  // A commit writes whole pages, so smaller pages are cheaper. The default size is 8192.
  executor.query('PRAGMA page_size = 4096', [])
  allowShrinking(executor)
  const mode = executor.query('PRAGMA journal_mode = WAL', [])[0]?.journal_mode
  if (mode !== 'wal') throw new Error(`its journal mode is ${mode}, which would not survive a crash`)
  executor.query('PRAGMA synchronous = FULL', [])
  // Growing the log is slower than overwriting it, so checkpoint and reuse it after 256 pages (one megabyte).
  executor.query('PRAGMA wal_autocheckpoint = 256', [])
}

/** On a full disk, some browsers write fewer bytes than asked. The pool reports that as a "write() failure". */
export function isOutOfSpace(error: Error): boolean {
  return error.name === 'QuotaExceededError' || error.message.includes('write() failure')
}

/**
 * Waits until every file of the pool in `folder` can be opened. A terminated worker's files can stay open for a moment
 * after its lock is freed.
 */
async function waitForFiles(folder: FileSystemDirectoryHandle | undefined): Promise<void> {
  for await (const entry of folder?.values() ?? []) {
    const handle = await retryWhileInUse(() => (entry as WorkerFileHandle).createSyncAccessHandle())
    handle.close()
  }
}
