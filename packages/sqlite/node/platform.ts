import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { type Connection, HoldfastError } from 'holdfast'
import { CONNECTION_PRAGMAS, runBatch } from '../batch.js'
import { digest } from '../digest.js'
import { rethrowAsStorageError } from '../errors.js'
import type { MemoryDatabase } from '../memory-store.js'
import type { SqliteOptions, SqliteStore } from '../store.js'
import { exportDatabaseFile, openDatabaseFile } from './database-file.js'
import { fileConnection } from './file-connection.js'
import { tryLock, waitForLock } from './file-lock.js'
import { libsqlExecutor, loadLibsql, pagesOf } from './libsql.js'

/** Keeps each account's database and lock files in a folder of their own under `directory`. */
export function fileStore({ name, directory }: SqliteOptions): SqliteStore {
  async function inFolder<T>(account: string, task: (folder: string) => T | Promise<T>): Promise<T> {
    if (directory === undefined) {
      throw new HoldfastError('invalid-config', 'sqlite: in Node, set `directory` to a folder, or `memory` to true.')
    }
    return Promise.resolve(resolve(directory, digest(name, account)))
      .then(task)
      .catch(rethrowAsStorageError)
  }

  return {
    open: (account) => inFolder(account, connect),
    erase: (account) => inFolder(account, remove),
    export: (account) => inFolder(account, async (folder) => exportDatabaseFile(await loadLibsql(), folder)),
  }
}

export async function openMemoryDatabase(): Promise<MemoryDatabase> {
  const database = (await loadLibsql())(':memory:')
  database.exec(CONNECTION_PRAGMAS)
  const executor = libsqlExecutor(database)
  return { run: (batch) => runBatch(executor, batch), export: () => pagesOf(database), close: executor.close }
}

async function connect(folder: string): Promise<Connection> {
  const open = await loadLibsql()
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  // If two processes switch a new file to WAL mode at the same time, SQLite fails one of them instead of making it
  // wait. So open the file under a lock.
  const free = await waitForLock(() => tryLock(open, join(folder, 'open.lock')))
  try {
    return fileConnection(open, folder, openDatabaseFile(open, folder))
  } finally {
    free()
  }
}

function remove(folder: string): void {
  // Rename the folder first. That is atomic, so no process can open a database whose files are partly deleted.
  const renamed = `${folder}.erased`
  rmSync(renamed, { recursive: true, force: true })
  if (existsSync(folder)) renameSync(folder, renamed)
  rmSync(renamed, { recursive: true, force: true })
}
