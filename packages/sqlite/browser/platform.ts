import type { Connection, FileStore } from 'holdfast'
import { digest } from '../digest.js'
import { encryptedError, noDatabaseError, rethrowAsStorageError } from '../errors.js'
import type { MemoryDatabase } from '../memory-store.js'
import type { SqliteOptions, SqliteStore } from '../store.js'
import { assertWorkers, eraseAccount, withFolder } from './accounts.js'
import { DatabaseWorker } from './database-worker.js'
import { createDatabase, findDatabases } from './folders.js'
import { connect, exportDatabase } from './tab-connection.js'

/** Keeps each account's database in a folder of its own in the origin private file system. */
export function fileStore({ name }: SqliteOptions): SqliteStore {
  return {
    open: (account, { onSnapshotFiles } = {}) =>
      open(digest(name, account), onSnapshotFiles).catch(rethrowAsStorageError),
    erase: (account) => eraseAccount(digest(name, account)).catch(rethrowAsStorageError),
    export: (account) => exportFile(digest(name, account)).catch(rethrowAsStorageError),
  }
}

// A worker that listens for messages is never garbage collected, so terminate it when its database object is.
const unreachable = new FinalizationRegistry<DatabaseWorker>((worker) => worker.terminate())

export async function openMemoryDatabase(): Promise<MemoryDatabase> {
  assertWorkers()
  const worker = startWorker()
  await worker.open(':memory:')
  const database: MemoryDatabase = {
    run: (batch) => worker.run(batch),
    export: () => worker.export(),
    close: () => worker.terminate(),
  }
  unreachable.register(database, worker)
  return database
}

function startWorker(): DatabaseWorker {
  return new DatabaseWorker(new Worker(new URL('./worker.js', import.meta.url), { type: 'module' }))
}

async function open(account: string, onSnapshotFiles?: (files: FileStore) => void): Promise<Connection> {
  assertWorkers()
  // Loading the worker takes most of the time, so start it before looking for the folder.
  const worker = startWorker()
  const findOrCreate = async (): Promise<string> => (await findPlain(account)) ?? createDatabase(account)
  const path = await withFolder(account, findOrCreate).catch((error) => {
    worker.terminate()
    throw error
  })
  return connect({ path, startWorker }, { worker, onSnapshotFiles })
}

async function exportFile(account: string): Promise<Uint8Array> {
  assertWorkers()
  const path = await withFolder(account, () => findPlain(account))
  if (!path) throw noDatabaseError()
  return exportDatabase({ path, startWorker })
}

async function findPlain(account: string): Promise<string | undefined> {
  const { plain, encrypted } = await findDatabases(account)
  if (encrypted) throw encryptedError()
  return plain
}
