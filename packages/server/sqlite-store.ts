import { AsyncLocalStorage } from 'node:async_hooks'
import type Libsql from 'libsql'
import { ServerError } from './errors.js'
import { createKeysTable } from './keys-table.js'
import { abortedError, lend, type Store, type Transaction } from './store.js'

/** Opens an SQLite file (or ':memory:') through libsql. Its transactions run one at a time, in the order asked. */
export async function sqliteStore(path: string): Promise<Store & { close(): Promise<void> }> {
  // Imported late, so that a server on PostgreSQL runs without this optional dependency.
  const { default: Database } = await import('libsql')
  const db = new Database(path)
  db.exec('PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON')

  const caller = new AsyncLocalStorage<{ holdsTurn: boolean }>()
  let queue: Promise<unknown> = Promise.resolve()

  async function inTurn<T>(task: () => Promise<T>): Promise<T> {
    if (caller.getStore()?.holdsTurn) {
      throw new ServerError(
        'invalid-config',
        'This call would wait forever for the transaction that it is in. Use the transaction that you were given.',
      )
    }
    const turn = { holdsTurn: true }
    const result = queue.then(() => caller.run(turn, task))
    queue = Promise.allSettled([result]).then(() => {})
    return result.finally(() => {
      turn.holdsTurn = false
    })
  }

  const store = {
    transaction: <T>(work: (tx: Transaction) => Promise<T>) => inTurn(() => transact(db, work)),
    close: () => inTurn(async () => void db.close()),
  }
  await store.transaction(createKeysTable)
  return store
}

async function transact<T>(db: Libsql.Database, work: (tx: Transaction) => Promise<T>): Promise<T> {
  const tx: Transaction = {
    async query<Row>(sql: string, params: unknown[] = []) {
      // Some errors roll back by themselves, after which SQLite would commit each statement on its own.
      if (!db.inTransaction) throw abortedError()
      // SQLite reads $1 as a parameter named "1", wherever it stands in the statement.
      const named = Object.fromEntries(params.map((value, index) => [index + 1, bindable(value, index + 1)]))
      return db.prepare(sql).all(named) as Row[]
    },
    // BEGIN IMMEDIATE has already shut out every other writer.
    tryLock: async () => true,
  }
  db.exec('BEGIN IMMEDIATE')
  try {
    const result = await lend(tx, work)
    if (!db.inTransaction) throw abortedError()
    db.exec('COMMIT')
    return result
  } finally {
    if (db.inTransaction) db.exec('ROLLBACK')
  }
}

// libsql aborts the process on a type that it does not know, and cuts text short at a NUL.
function bindable(value: unknown, position: number): unknown {
  if (typeof value === 'boolean') return Number(value)
  if (value instanceof Uint8Array) return Buffer.from(value)
  if (typeof value === 'string' && !value.includes('\0')) return value
  if (value === null || typeof value === 'number' || typeof value === 'bigint') return value
  throw new ServerError(
    'invalid-parameter',
    `SQLite cannot store $${position}. Pass null, a number, a bigint, a boolean, bytes, or text without NUL.`,
  )
}
