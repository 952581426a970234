import type { Model } from '../collections/model.js'
import type { Key, ServerId } from '../identity.js'
import type { JsonObject } from '../json.js'
import { replayIfInvalid } from '../outbox/replay.js'
import type { Draft } from '../storage/draft.js'
import type { Journal } from '../storage/journal.js'
import type { SyncStatus } from '../storage/records.js'
import { Decoder } from './live.js'

/** A row as the app sees it. */
export interface Row<T> {
  key: Key
  /** Absent until the server has assigned one. */
  id?: ServerId
  data: T
  /** The status that most needs attention among this row's operations. */
  sync: { status: SyncStatus; operationId?: string }
}

/** The text from which each Row's data was decoded. It outlasts a form that edits the data in place. */
const textsOfData = new WeakMap<object, string>()

/** Decodes rows. One that the schema refuses must not break the whole query, so it is left out. */
export class RowDecoder {
  readonly #journal: Journal
  readonly #model: Model
  readonly #decoder = new Decoder((text) => this.#decode(text))
  #refused = new Map<Key, unknown>()

  constructor(journal: Journal, model: Model) {
    this.#journal = journal
    this.#model = model
  }

  /** The very same array, if nothing in it has changed. */
  decodeAll(texts: string[]): Row<unknown>[] {
    return this.#decoder.decodeAll(texts)
  }

  /**
   * An older release stored unsent edits on top of a pulled copy without checking the mix. This replays the rows that
   * were left out, and reports those that it does not help. It tells whether there is a reason to read again.
   */
  async repair(): Promise<boolean> {
    const [model, refused] = [this.#model, this.#refused]
    if (refused.size === 0) return false
    this.#refused = new Map()
    const replay = async (draft: Draft): Promise<Key[]> => {
      const rows = await Promise.all([...refused.keys()].map((key) => draft.row(key)))
      return rows.flatMap((row) => (row && replayIfInvalid(draft, model, row) ? [row.key] : []))
    }
    // On a full disk, the query still gives the other rows.
    const repaired = await this.#journal.write(replay, [...refused.keys()]).catch((): Key[] => [])
    for (const [key, error] of refused) if (!repaired.includes(key)) model.report(error, 'schema')
    return repaired.length > 0
  }

  #decode(text: string): Row<unknown> | undefined {
    const [key, id, status, operationId, json] = JSON.parse(text)
    const sync: Row<unknown>['sync'] = status === null ? { status: 'confirmed' } : { status, operationId }
    try {
      const data = this.#model.shape.decode(json) as object
      textsOfData.set(data, text)
      return { key, ...(id !== null && { id }), data, sync }
    } catch (error) {
      if (Object(error).code !== 'invalid-data') throw error
      this.#refused.set(key, error)
      return undefined
    }
  }
}

/** A Row's data as JSON: as it was read, or for a copy of a Row as it is now. */
export function dataAsRead({ shape }: Model, { data }: Row<unknown>): JsonObject {
  const text = textsOfData.get(data as object)
  return text === undefined ? shape.encode(data, { writeBytes: Number.POSITIVE_INFINITY }) : JSON.parse(text).at(-1)
}
