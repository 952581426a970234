import type { Connection, Key, ServerId, SqlRow } from '../model/index.js'
import { assertion } from './commits-table.js'
import { type DocumentRef, documentText, selectDocument, textOf } from './documents.js'
import type { StoredRow } from './records.js'
import { decodeRecords, recordsUnchanged, selectRecords, withIds, withKeys } from './rows-table.js'
import { type Sql, sql } from './sql.js'

export const documentName = ({ table, name }: DocumentRef<unknown>): string => `${table}\n${name}`

/** For each collection, the key of the row with each id. `undefined`: no row has it. */
export class KeysById {
  readonly #collections = new Map<string, Map<string, Key | undefined>>()

  of(collection: string): Map<string, Key | undefined> {
    if (!this.#collections.has(collection)) this.#collections.set(collection, new Map())
    return this.#collections.get(collection) as Map<string, Key | undefined>
  }
}

/** What a draft has read, each thing once, with the guards that refuse its commit if any of it has changed. */
export class ReadSet {
  /** `undefined`: read, and not there. */
  readonly rows = new Map<Key, StoredRow | undefined>()
  readonly keysById = new KeysById()
  readonly guards: Sql[] = []
  readonly #documents = new Map<string, string | null>()
  readonly #selections = new Set<string>()
  readonly #connection: Connection
  readonly #asked: Sql[] = []
  #trip: Promise<SqlRow[][]> | undefined

  constructor(connection: Connection) {
    this.#connection = connection
  }

  /**
   * Reads without a guard. All calls in one tick share a round trip to the store, which costs more than most
   * statements.
   */
  async peek(statements: Sql[]): Promise<SqlRow[][]> {
    const end = this.#asked.push(...statements)
    this.#trip ??= Promise.resolve().then(() => {
      this.#trip = undefined
      return this.#connection.read(this.#asked.splice(0))
    })
    return (await this.#trip).slice(end - statements.length, end)
  }

  async loadKeys(keys: Key[]): Promise<void> {
    const unread = [...new Set(keys)].filter((key) => !this.rows.has(key))
    if (unread.length === 0) return
    await this.#load(withKeys(unread))
    for (const key of unread) if (!this.rows.has(key)) this.rows.set(key, undefined)
  }

  async loadIds(collection: string, ids: ServerId[]): Promise<void> {
    const known = this.keysById.of(collection)
    const unread = ids.map(String).filter((id) => !known.has(id))
    if (unread.length === 0) return
    await this.#load(withIds(collection, unread))
    for (const id of unread) if (!known.has(id)) known.set(id, undefined)
  }

  async loadWhere(where: Sql): Promise<void> {
    const name = JSON.stringify(where)
    if (this.#selections.has(name)) return
    await this.#load(where)
    this.#selections.add(name)
  }

  async documentText(document: DocumentRef<unknown>): Promise<string | null> {
    const known = this.#documents.get(documentName(document))
    if (known !== undefined) return known
    const [rows] = await this.peek([selectDocument(document)])
    const text = textOf(rows)
    this.#documents.set(documentName(document), text)
    this.guards.push(assertion(sql`${documentText(document)} IS ${text}`))
    return text
  }

  async #load(where: Sql): Promise<void> {
    const [[result = {}] = []] = await this.peek([selectRecords(where)])
    this.guards.push(assertion(recordsUnchanged(where, result)))
    for (const row of decodeRecords(result)) {
      // Keep the first read of a row. If the row has changed since, the guard of that read refuses the commit.
      if (this.rows.has(row.key)) continue
      this.rows.set(row.key, row)
      if (row.id !== undefined) this.keysById.of(row.collection).set(String(row.id), row.key)
    }
  }
}
