import type { Parcel, Receipt } from 'holdfast'
import { type DBSchema, deleteDB, type IDBPDatabase, openDB } from 'idb'

/**
 * All accounts share one Background Sync tag. A registration cannot be removed, so a tag that named an account would
 * remain after that account has logged out.
 */
export const SYNC_TAG = 'holdfast'

const PREFIX = 'holdfast-parcels:'

/** A queued request (`parcel`), with the number of attempts to send it and the last response. This is stored. */
export interface QueueEntry extends Omit<Receipt, 'operationId'> {
  parcel: Parcel
  /** When the entry was stored. If the current time is earlier, the clock has been set back. */
  heldAt: number
  /** The service worker does not send it again, because another attempt would have the same result. */
  isFinished?: boolean
  /** A page has taken the request back, so the service worker must not send it. */
  isRecalled?: boolean
}

/**
 * Exclusive access to a queue's entries, valid while the queue's Web Lock is held. Each `save` is committed by itself,
 * and is not rolled back if the task fails later.
 */
export interface QueueTransaction {
  all(): Promise<QueueEntry[]>
  get(operationId: string): Promise<QueueEntry | undefined>
  /** Stores `entries` and deletes `removed`, atomically. Resolves when the change is on disk. */
  save(entries: QueueEntry[], removed?: QueueEntry[]): Promise<void>
}

interface Schema extends DBSchema {
  entries: { key: string; value: QueueEntry }
}

/**
 * The requests of one account that pages have handed to the service worker. They are stored in an IndexedDB database,
 * which is only used while holding the Web Lock of the same name.
 */
export class RequestQueue {
  readonly account: string
  readonly #name: string

  constructor(app: string, account: string) {
    this.account = account
    this.#name = PREFIX + JSON.stringify([app, account])
  }

  /** Returns the queues of all apps and accounts on this origin. */
  static async list(): Promise<RequestQueue[]> {
    const names = (await databaseNames()).filter((name) => name.startsWith(PREFIX))
    return names.map((name) => new RequestQueue(...(JSON.parse(name.slice(PREFIX.length)) as [string, string])))
  }

  /** Runs `task`, after creating the database if there is none. */
  async transact(task: (transaction: QueueTransaction) => Promise<void>): Promise<void> {
    await navigator.locks.request(this.#name, () => this.#withDatabase(task))
  }

  /** Runs `task` only if the database exists. So a call after a logout does not create the erased database again. */
  async transactIfExists<T>(task: (transaction: QueueTransaction) => Promise<T>): Promise<T | undefined> {
    return navigator.locks.request(this.#name, async () =>
      (await databaseNames()).includes(this.#name) ? this.#withDatabase(task) : undefined,
    )
  }

  async erase(): Promise<void> {
    await navigator.locks.request(this.#name, () => deleteDB(this.#name))
  }

  /**
   * Closes the IndexedDB connection before the lock is released. An open connection would block `erase`, and would keep
   * the page out of the back/forward cache.
   */
  async #withDatabase<T>(task: (transaction: QueueTransaction) => Promise<T>): Promise<T> {
    const database = await openDB<Schema>(this.#name, 1, {
      upgrade: (created) => void created.createObjectStore('entries', { keyPath: 'parcel.operationId' }),
    })
    try {
      return await task(transactionOn(database))
    } finally {
      database.close()
    }
  }
}

function transactionOn(database: IDBPDatabase<Schema>): QueueTransaction {
  return {
    all: () => database.getAll('entries'),
    get: (operationId) => database.get('entries', operationId),
    async save(entries, removed = []) {
      const { store, done } = database.transaction('entries', 'readwrite', { durability: 'strict' })
      await Promise.all([
        ...removed.map(({ parcel }) => store.delete(parcel.operationId)),
        ...entries.map((entry) => store.put(entry)),
        done,
      ])
    },
  }
}

async function databaseNames(): Promise<string[]> {
  return (await indexedDB.databases()).map(({ name = '' }) => name)
}
