import type { Connection, FileStore, Key, Models } from '../../../model/index.js'
import { derivedOf, selectRowTexts } from '../../../query/index.js'
import { keysIn, type Outline } from './outline.js'

const FILE_ID = 'rows'
/** Raise it when the content of the file changes. A file of another version is ignored. */
const VERSION = 1
/** The most characters of rows in the file, so that reading it stays much quicker than opening the database. */
const MAX_LENGTH = 250_000
const MAX_ROW_LENGTH = 20_000
/** The most rows in one result, with all that they include. */
const MAX_KEYS = 1_000

/** Results by the name of their query, most wanted first. */
export type Results = [name: string, rows: Outline[]][]

/** What the file holds. `texts` are the rows, as `VISIBLE_ROW` gives them. */
export interface Snapshot {
  results: Results
  texts: Map<Key, string>
}

/** Reads and writes the snapshot. It is only a cache, so no call rejects. */
export class SnapshotFile {
  readonly #files: FileStore
  /** A file is used only by an app that stores its rows in the same way. */
  readonly #version: string
  #lastCall: Promise<unknown> = Promise.resolve()

  constructor(files: FileStore, models: Models) {
    this.#files = files
    const declared = [...models.values()].map((each) => [each.name, each.migrations.length, each.refs, derivedOf(each)])
    this.#version = JSON.stringify([VERSION, declared])
  }

  read(): Promise<Snapshot | undefined> {
    return this.#inTurn(async () => this.#parse(await this.#readText()))
  }

  /**
   * Stores the results that `merge` makes of those in the file, which another tab may have written. Their rows are as
   * the database has them now, so that no deleted or replaced text stays.
   */
  async write(connection: Connection, merge: (stored: Results) => Results): Promise<void> {
    await this.#inTurn(async () => {
      const old = await this.#readText().catch(() => '')
      const { results, texts } = await withCurrentTexts(connection, merge(this.#parse(old)?.results ?? []))
      const content = JSON.stringify({ version: this.#version, results, texts: [...texts] })
      if (content === old) return
      await this.#files.remove(FILE_ID)
      await this.#files.write(FILE_ID, new Blob([content]))
    })
  }

  async remove(): Promise<void> {
    await this.#inTurn(() => this.#files.remove(FILE_ID))
  }

  async #readText(): Promise<string> {
    return (await (await this.#files.read(FILE_ID))?.text()) ?? ''
  }

  #parse(text: string): Snapshot | undefined {
    try {
      const { version, results, texts } = JSON.parse(text)
      return version === this.#version ? { results, texts: new Map<Key, string>(texts) } : undefined
    } catch {
      // There is no file, or a crash has cut it short.
      return undefined
    }
  }

  #inTurn<T>(call: () => Promise<T>): Promise<T | undefined> {
    const result = this.#lastCall.then(call).catch(() => undefined)
    this.#lastCall = result
    return result
  }
}

/** Reads the rows of as many results as fit. A result is kept whole or not at all. */
async function withCurrentTexts(connection: Connection, wanted: Results): Promise<Snapshot> {
  const small = wanted.filter(([, rows]) => keysIn(rows).length <= MAX_KEYS)
  const reads = await connection.read(small.map(([, rows]) => selectRowTexts(keysIn(rows), MAX_ROW_LENGTH)))
  const snapshot: Snapshot = { results: [], texts: new Map() }
  let length = 0
  for (const [index, result] of small.entries()) {
    const added = reads[index]?.filter(({ key }) => !snapshot.texts.has(String(key))) ?? []
    const addedLength = added.reduce((sum, { row }) => sum + (row === null ? Infinity : String(row).length), 0)
    if (length + addedLength > MAX_LENGTH) continue
    length += addedLength
    snapshot.results.push(result)
    for (const { key, row } of added) snapshot.texts.set(String(key), String(row))
  }
  return snapshot
}
