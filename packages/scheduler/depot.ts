import type { Parcel, Receipt } from 'holdfast'
import { type DBSchema, deleteDB, type IDBPDatabase, openDB } from 'idb'

/** One tag serves every account: a registration cannot be withdrawn, so it must not name one. */
export const SYNC_TAG = 'holdfast'

const PREFIX = 'holdfast-parcels:'

/** A parcel, and what has become of it. */
export interface Entry extends Omit<Receipt, 'operationId'> {
  parcel: Parcel
  /** Shows when the clock has gone back. */
  heldAt: number
  /** Another attempt by the worker would change nothing. */
  isFinished?: boolean
  /** A page has taken it back. */
  isRecalled?: boolean
}

/** The entries of a depot, for as long as its lock is held. */
export interface Shelf {
  all(): Promise<Entry[]>
  get(operationId: string): Promise<Entry | undefined>
  /** Resolves once both changes are on disk. */
  save(entries: Entry[], removed?: Entry[]): Promise<void>
}

interface Schema extends DBSchema {
  entries: { key: string; value: Entry }
}

/** Where pages and the service worker meet: one account's IndexedDB database, used only under its Web Lock. */
export class Depot {
  readonly account: string
  readonly #name: string

  constructor(app: string, account: string) {
    this.account = account
    this.#name = PREFIX + JSON.stringify([app, account])
  }

  /** Every depot on this origin. */
  static async list(): Promise<Depot[]> {
    const names = (await databaseNames()).filter((name) => name.startsWith(PREFIX))
    return names.map((name) => new Depot(...(JSON.parse(name.slice(PREFIX.length)) as [string, string])))
  }

  /** Runs `task`, after creating the database if there is none. */
  async stock(task: (shelf: Shelf) => Promise<void>): Promise<void> {
    await navigator.locks.request(this.#name, () => this.#withShelf(task))
  }

  /** Runs `task` only if the database exists, so that a late visit leaves no trace of an account that has gone. */
  async visit<T>(task: (shelf: Shelf) => Promise<T>): Promise<T | undefined> {
    return navigator.locks.request(this.#name, async () =>
      (await databaseNames()).includes(this.#name) ? this.#withShelf(task) : undefined,
    )
  }

  async erase(): Promise<void> {
    await navigator.locks.request(this.#name, () => deleteDB(this.#name))
  }

  /** No connection outlives the lock, so none can block an erase or keep a page out of the back/forward cache. */
  async #withShelf<T>(task: (shelf: Shelf) => Promise<T>): Promise<T> {
    const database = await openDB<Schema>(this.#name, 1, {
      upgrade: (created) => void created.createObjectStore('entries', { keyPath: 'parcel.operationId' }),
    })
    try {
      return await task(shelfOf(database))
    } finally {
      database.close()
    }
  }
}

function shelfOf(database: IDBPDatabase<Schema>): Shelf {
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
