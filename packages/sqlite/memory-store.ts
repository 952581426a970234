import type { Connection } from 'holdfast'
import type { Batch, BatchResult } from './batch.js'
import { closedError, noDatabaseError, rethrowAsStorageError } from './errors.js'
import { MemoryLocks } from './memory-locks.js'
import { Session } from './session.js'
import type { SqliteStore } from './store.js'

export interface MemoryDatabase {
  run(batch: Batch): BatchResult | Promise<BatchResult>
  export(): Uint8Array | Promise<Uint8Array>
  close(): void
}

interface Account {
  database: Promise<MemoryDatabase>
  /** In order of arrival. The first one leads. */
  sessions: Session[]
  locks: MemoryLocks
}

/** A store whose databases outlive their connections. It uses promises and no timers, so it runs in virtual time. */
export function memoryStore(openDatabase: () => Promise<MemoryDatabase>): SqliteStore {
  const accounts = new Map<string, Account>()

  function create(name: string): Account {
    const database = openDatabase().catch((error: unknown) => {
      accounts.delete(name)
      return rethrowAsStorageError(error)
    })
    const account = { database, sessions: [], locks: new MemoryLocks() }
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
      for (const session of account?.sessions ?? []) session.revoke()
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

function connect(database: MemoryDatabase, { sessions, locks }: Account): Connection {
  const session = new Session()
  sessions.push(session)
  if (sessions[0] === session) session.leadership.begin()

  return session.connect({
    async run(batch) {
      const result = await database.run(batch)
      if (batch.mode === 'commit' && result !== 'refused') {
        for (const other of sessions) if (other !== session) other.ring()
      }
      return result
    },
    acquire: (name) => locks.acquire(name, session.closed),
    persist: async () => false,
    release() {
      const place = sessions.indexOf(session)
      sessions.splice(place, 1)
      if (place === 0) sessions[0]?.leadership.begin()
    },
  })
}
