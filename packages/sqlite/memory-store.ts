import type { Connection, FileStore } from 'holdfast'
import type { SqlBatch, SqlBatchResult } from './batch.js'
import { ConnectionLifecycle } from './connection-lifecycle.js'
import { closedError, noDatabaseError, rethrowAsStorageError } from './errors.js'
import { memoryFiles } from './memory-files.js'
import { MemoryLocks } from './memory-locks.js'
import type { SqliteStore } from './store.js'

export interface MemoryDatabase {
  run(batch: SqlBatch): SqlBatchResult | Promise<SqlBatchResult>
  export(): Uint8Array | Promise<Uint8Array>
  close(): void
}

interface Account {
  database: Promise<MemoryDatabase>
  /** One for each open connection, oldest first. The first connection is the leader. */
  lifecycles: ConnectionLifecycle[]
  locks: MemoryLocks
  files: FileStore
}

/**
 * A store in memory. A database keeps its data after its connections have closed. The store uses promises and no
 * timers, so it also works in tests with a virtual clock.
 */
export function memoryStore(openDatabase: () => Promise<MemoryDatabase>): SqliteStore {
  const accounts = new Map<string, Account>()

  function create(name: string): Account {
    const database = openDatabase().catch((error: unknown) => {
      accounts.delete(name)
      return rethrowAsStorageError(error)
    })
    const account = { database, lifecycles: [], locks: new MemoryLocks(), files: memoryFiles() }
    accounts.set(name, account)
    return account
  }

  return {
    async open(name) {
      const account = accounts.get(name) ?? create(name)
      const database = await account.database
      if (accounts.get(name) !== account) throw closedError()
      return connect(database, account)
    },
    async erase(name) {
      const account = accounts.get(name)
      accounts.delete(name)
      for (const lifecycle of account?.lifecycles ?? []) lifecycle.closeAsErased()
      const database = await account?.database.catch(() => undefined)
      database?.close()
    },
    async export(name) {
      const account = accounts.get(name)
      if (!account) throw noDatabaseError()
      return account.database.then((database) => database.export()).catch(rethrowAsStorageError)
    },
  }
}

function connect(database: MemoryDatabase, { lifecycles, locks, files }: Account): Connection {
  const lifecycle = new ConnectionLifecycle()
  lifecycles.push(lifecycle)
  if (lifecycles[0] === lifecycle) lifecycle.leaderTasks.start()

  return lifecycle.createConnection({
    async run(batch) {
      const result = await database.run(batch)
      if (batch.mode === 'commit' && result !== 'refused') {
        for (const other of lifecycles) if (other !== lifecycle) other.notifyWatchers()
      }
      return result
    },
    acquire: (name) => locks.acquire(name, lifecycle.closed),
    files,
    persist: async () => false,
    release() {
      const index = lifecycles.indexOf(lifecycle)
      lifecycles.splice(index, 1)
      if (index === 0) lifecycles[0]?.leaderTasks.start()
    },
  })
}
