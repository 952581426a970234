import type { Store } from 'holdfast'

/** The options of `sqlite`. */
export interface SqliteOptions {
  /** Keeps this app's databases apart from others on the same origin or in the same folder. */
  name: string
  /** The folder for the files in Node, where it is required unless `memory` is set. A browser ignores it. */
  directory?: string
  /** Saves nothing: each account's database lasts as long as this store object. For tests and previews. */
  memory?: boolean
}

/** A `Store` that can also export an account's database file. */
export interface SqliteStore extends Store {
  /** The account's SQLite file, even if it is corrupt. Rejects with `not-found` if there is none. */
  export(account: string): Promise<Uint8Array>
}
