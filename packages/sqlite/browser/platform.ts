import { type Connection, HoldfastError } from 'holdfast'
import { digest } from '../digest.js'
import { blockedError, faultError, noDatabaseError, rethrowAsStorageError } from '../errors.js'
import { REFUSED_BY_BROWSER } from '../fault.js'
import type { MemoryDatabase } from '../memory-store.js'
import type { SqliteOptions, SqliteStore } from '../store.js'
import { announceErasure } from './channel.js'
import { DatabaseWorker } from './database-worker.js'
import { accountLockOf, createDatabase, fileLockOf, findDatabase, removeAccount, WAIT_TIMEOUT_MS } from './folders.js'
import { tabConnection } from './tab-connection.js'

/** Keeps each account's database in a folder of its own in the origin private file system. */
export function fileStore({ name }: SqliteOptions): SqliteStore {
  return {
    open: (account) => open(digest(name, account)).catch(rethrowAsStorageError),
    erase: (account) => erase(digest(name, account)).catch(rethrowAsStorageError),
    export: (account) => exportFile(digest(name, account)).catch(rethrowAsStorageError),
  }
}

// A worker that listens for messages is never garbage collected, so terminate it when its database object is.
const unreachable = new FinalizationRegistry<DatabaseWorker>((worker) => worker.terminate())

export async function openMemoryDatabase(): Promise<MemoryDatabase> {
  assertWorkers()
  const worker = new DatabaseWorker()
  await worker.open(':memory:')
  const database: MemoryDatabase = {
    run: (batch) => worker.run(batch),
    export: () => worker.export(),
    close: () => worker.terminate(),
  }
  unreachable.register(database, worker)
  return database
}

async function open(account: string): Promise<Connection> {
  assertWorkers()
  // Loading the worker takes most of the time, so start it before looking for the folder.
  const worker = new DatabaseWorker()
  const findOrCreate = async (): Promise<string> => (await findDatabase(account)) ?? createDatabase(account)
  const path = await withFolder(account, findOrCreate).catch((error) => {
    worker.terminate()
    throw error
  })
  const { connection, opened } = tabConnection(path, worker)
  try {
    await opened()
    return connection
  } catch (error) {
    await connection.close()
    throw error
  }
}

async function erase(account: string): Promise<void> {
  await withFolder(account, async () => {
    const path = await findDatabase(account)
    if (!path) return
    announceErasure(path)
    const signal = AbortSignal.timeout(WAIT_TIMEOUT_MS)
    await navigator.locks
      .request(fileLockOf(path), { signal }, () => removeAccount(account))
      .catch((error: unknown) => Promise.reject(error === signal.reason ? blockedError() : error))
  })
}

async function exportFile(account: string): Promise<Uint8Array> {
  assertWorkers()
  const path = await withFolder(account, () => findDatabase(account))
  if (!path) throw noDatabaseError()
  const tab = tabConnection(path)
  return tab.export().finally(tab.connection.close)
}

async function withFolder<T>(account: string, task: () => Promise<T>): Promise<T> {
  if (!globalThis.navigator?.locks || !navigator.storage?.getDirectory) {
    const detail = `it needs OPFS and Web Locks, which exist only over HTTPS or on localhost; ${REFUSED_BY_BROWSER}`
    throw faultError({ code: 'storage-unavailable', detail })
  }
  return navigator.locks.request(accountLockOf(account), task)
}

function assertWorkers(): void {
  if (typeof Worker !== 'undefined') return
  const message = 'holdfast/sqlite needs a Worker, which a service worker cannot start. Open the database from a page.'
  throw new HoldfastError('storage-unavailable', message)
}
