import { type Connection, isSameId, type Key, type ServerId, type SqlRow } from '../model/index.js'
import { type DocumentRef, parseDocument } from './documents.js'
import type { LongQueues } from './long-queues.js'
import type { Signal, Topic } from './notice.js'
import { type PlacedOperation, UNSAVED } from './outbox-table.js'
import { documentName, KeysById, ReadSet } from './read-set.js'
import type { StoredRow } from './records.js'
import { areUnwrittenSince, selectUnwrittenSince, withIds } from './rows-table.js'
import type { Sql } from './sql.js'
import { restamp } from './stamps-table.js'

/** Something to read: a row by its key, rows by their ids, the rows that meet a condition, or a document. */
export type Address = Key | { collection: string; ids: ServerId[] } | Sql | DocumentRef<unknown>

/**
 * One commit in the making. It reads through to the database and keeps its changes in memory, so no transaction is
 * open while it is built. Each change sees the ones before it, and can be undone alone.
 */
export class Draft {
  readonly readSet: ReadSet
  /** `undefined`: removed. */
  readonly rows = new Map<Key, StoredRow | undefined>()
  readonly documents = new Map<string, { document: DocumentRef<unknown>; value: unknown }>()
  readonly ended: PlacedOperation[] = []
  readonly conditions: Sql[] = []
  readonly statements: Sql[] = []
  readonly topics: Topic[] = []
  readonly signals: Signal[] = []
  readonly hooks: (() => void)[] = []
  readonly #keysById = new KeysById()
  readonly #finishers = new Map<string, (draft: Draft) => Promise<void>>()
  /** Set while a change runs whose failure must not affect the others. */
  #undo: (() => void)[] | undefined
  #seq = UNSAVED

  constructor(connection: Connection, longQueues: LongQueues) {
    this.readSet = new ReadSet(connection, longQueues)
  }

  /** Runs one change. If it throws, the draft is as it was before. */
  async attempt<T>(change: (draft: Draft) => T | Promise<T>): Promise<T> {
    const steps: (() => void)[] = []
    this.#undo = steps
    try {
      return await change(this)
    } catch (error) {
      for (const undo of steps.reverse()) undo()
      throw error
    } finally {
      this.#undo = undefined
    }
  }

  /** Runs a step once, after all changes, however many of them ask for it under this name. */
  finishWith(name: string, step: (draft: Draft) => Promise<void>): void {
    this.#finishers.set(name, step)
  }

  async finish(): Promise<void> {
    for (const step of this.#finishers.values()) await step(this)
  }

  /** Loads all the addresses in one round trip to the store. */
  async load(addresses: Address[]): Promise<void> {
    const keys: Key[] = []
    const ids = new Map<string, ServerId[][]>()
    const loads: Promise<unknown>[] = []
    for (const address of new Set(addresses)) {
      if (typeof address === 'string') keys.push(address)
      else if ('sql' in address) loads.push(this.readSet.loadWhere(address))
      else if ('table' in address) loads.push(this.readSet.documentText(address))
      else ids.get(address.collection)?.push(address.ids) ?? ids.set(address.collection, [address.ids])
    }
    await Promise.all([...loads, this.loadKeys(keys), ...[...ids].map(([name, its]) => this.loadIds(name, its.flat()))])
  }

  /** Reads the database without adding a guard and without this draft's changes. Use it to find out what to load. */
  peek(...statements: Sql[]): Promise<SqlRow[][]> {
    return this.readSet.peek(statements)
  }

  loadKeys(keys: Key[]): Promise<void> {
    return this.readSet.loadKeys(keys.filter((key) => !this.rows.has(key)))
  }

  loadIds(collection: string, ids: ServerId[]): Promise<void> {
    return this.readSet.loadIds(collection, ids)
  }

  /** The row that a key or an alias names. */
  async row(key: Key): Promise<StoredRow | undefined> {
    if (!this.rows.has(key) && !this.readSet.rows.has(key)) await this.loadKeys([key])
    const row = this.loaded(key)
    return row?.aliasOf ? this.row(row.aliasOf) : row
  }

  /** As `row`, for many keys in one round trip. */
  async rowsByKey(keys: Key[]): Promise<Map<Key, StoredRow | undefined>> {
    await this.loadKeys(keys)
    await this.loadKeys(keys.flatMap((key) => this.loaded(key)?.aliasOf ?? []))
    const rows = new Map<Key, StoredRow | undefined>()
    for (const key of keys) rows.set(key, this.loaded(key)?.aliasOf ? await this.row(key) : this.loaded(key))
    return rows
  }

  /** The record with this key, if the draft has read or written it. An alias is not followed. */
  loaded(key: Key): StoredRow | undefined {
    return this.rows.has(key) ? this.rows.get(key) : this.readSet.rows.get(key)
  }

  /** The row with this id. Pass the id to `loadIds` first. */
  withId(collection: string, id: ServerId): StoredRow | undefined {
    const key = this.#keysById.of(collection).get(String(id)) ?? this.readSet.keysById.of(collection).get(String(id))
    const row = key === undefined ? undefined : this.loaded(key)
    return isSameId(row?.id, id) ? row : undefined
  }

  /** The rows that pass `test`, including this draft's changes. `where` must match every stored row that could pass. */
  async select(where: Sql, test: (row: StoredRow) => boolean): Promise<StoredRow[]> {
    await this.readSet.loadWhere(where)
    return this.loadedRows().filter(test)
  }

  /** All the records that the draft has read or written, as they are now. */
  loadedRows(): StoredRow[] {
    const keys = new Set(this.readSet.rows.keys())
    for (const key of this.rows.keys()) keys.add(key)
    return [...keys].map((key) => this.loaded(key)).filter((row) => row !== undefined)
  }

  async document<T>(document: DocumentRef<T>): Promise<T | undefined> {
    const changed = this.documents.get(documentName(document))
    return changed ? (changed.value as T) : parseDocument(document, await this.readSet.documentText(document))
  }

  put(row: StoredRow): void {
    this.#set(this.rows, row.key, row)
    if (row.id !== undefined) this.#set(this.#keysById.of(row.collection), String(row.id), row.key)
  }

  /**
   * Gives these rows this commit's stamp without loading them, if none has been written since the commit with the
   * number `since`. Returns whether it has stamped them.
   */
  async restampIfUnwritten(collection: string, ids: ServerId[], since: number): Promise<boolean> {
    const [[found] = []] = await this.peek(selectUnwrittenSince(since, withIds(collection, ids)))
    const seqs: number[] = JSON.parse(String(found?.seqs))
    // What an earlier change has done to this draft is not in the database yet.
    if (seqs.length !== ids.length || this.rows.size > 0) return false
    this.readSet.guards.push(areUnwrittenSince(since, seqs))
    this.#push(this.statements, restamp(seqs))
    return true
  }

  remove(key: Key): void {
    this.#set(this.rows, key, undefined)
  }

  putDocument<T>(document: DocumentRef<T>, value: T | undefined): void {
    this.#set(this.documents, documentName(document), { document, value })
  }

  hasChanged(document: DocumentRef<unknown>): boolean {
    return this.documents.has(documentName(document))
  }

  nextSeq(): number {
    return this.#seq++
  }

  /** Notes how an operation left the outbox. */
  end(operation: PlacedOperation): void {
    this.#push(this.ended, operation)
  }

  /** Makes the store refuse the commit unless `condition` holds at its start. */
  guard(condition: Sql): void {
    this.#push(this.conditions, condition)
  }

  /** Adds statements to run after the rows and documents are written. */
  run(topic: Topic, ...statements: Sql[]): void {
    this.#push(this.topics, topic)
    for (const statement of statements) this.#push(this.statements, statement)
  }

  signal(signal: Signal): void {
    this.#push(this.signals, signal)
  }

  /** Runs once the commit is on disk, before anyone is told of it. */
  afterCommit(hook: () => void): void {
    this.#push(this.hooks, hook)
  }

  #set<V>(map: Map<string, V>, key: string, value: V): void {
    this.#undo?.push(restorerOf(map, key))
    map.set(key, value)
  }

  #push<V>(array: V[], value: V): void {
    const index = array.push(value) - 1
    this.#undo?.push(() => array.splice(index, 1))
  }
}

function restorerOf<V>(map: Map<string, V>, key: string): () => void {
  const old = map.get(key) as V
  return map.has(key) ? () => map.set(key, old) : () => map.delete(key)
}
