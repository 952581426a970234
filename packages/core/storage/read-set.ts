import type { Connection, Key, ServerId, SqlRow } from '../model/index.js'
import { type DocumentRef, documentText, selectDocument, textOf } from './documents.js'
import type { LongQueues } from './long-queues.js'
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

/** What a draft has read, each thing once, with the conditions under which none of it has changed. */
export class ReadSet {
  /** `undefined`: read, and not there. */
  readonly rows = new Map<Key, StoredRow | undefined>()
  readonly keysById = new KeysById()
  /** The `seq` of each row in `rows`. */
  readonly seqs = new Map<Key, number>()
  readonly guards: Sql[] = []
  readonly #documents = new Map<string, string | null>()
  readonly #selections = new Map<string, Key[]>()
  readonly #connection: Connection
  readonly #longQueues: LongQueues
  readonly #asked: Sql[] = []
  #trip: Promise<SqlRow[][]> | undefined

  constructor(connection: Connection, longQueues: LongQueues) {
    this.#longQueues = longQueues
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

  /** Returns the keys of the stored rows that meet the condition. */
  async loadWhere(where: Sql): Promise<Key[]> {
    const name = where.sql + JSON.stringify(where.params)
    const keys = this.#selections.get(name) ?? (await this.#load(where))
    this.#selections.set(name, keys)
    return keys
  }

  async documentText(document: DocumentRef<unknown>): Promise<string | null> {
    const known = this.#documents.get(documentName(document))
    if (known !== undefined) return known
    const [rows] = await this.peek([selectDocument(document)])
    const text = textOf(rows)
    this.#documents.set(documentName(document), text)
    this.guards.push(sql`${documentText(document)} IS ${text}`)
    return text
  }

  async #load(where: Sql): Promise<Key[]> {
    const { unknown, complete } = this.#longQueues.source()
    const [[result = {}] = []] = await this.peek([selectRecords(where, unknown)])
    this.guards.push(recordsUnchanged(where, result))
    return decodeRecords(result).map((record) => {
      const { key, id, collection } = record.row
      // Keep the first read of a row. If the row has changed since, the guard of that read refuses the commit.
      if (this.rows.has(key)) return key
      this.rows.set(key, complete(record))
      this.seqs.set(key, record.seq)
      if (id !== undefined) this.keysById.of(collection).set(String(id), key)
      return key
    })
  }
}
