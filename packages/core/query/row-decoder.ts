import { type Key, type Model, noteSource, type Row, type StampedRow } from '../model/index.js'
import { fileRulesOf, replayIfInvalid } from '../replica/index.js'
import type { Draft, Journal } from '../storage/index.js'
import { Decoder } from './live.js'

/** Decodes rows. One that the schema refuses must not break the whole query, so it is left out. */
export class RowDecoder {
  readonly #journal: Journal
  readonly #model: Model
  readonly #decoder = new Decoder((text) => this.decode(text))
  #refused = new Map<Key, unknown>()

  constructor(journal: Journal, model: Model) {
    this.#journal = journal
    this.#model = model
  }

  /** Decodes the texts. If nothing has changed, it returns the same array object as last time. */
  decodeAll(texts: string[]): Row<unknown>[] {
    return this.#decoder.decodeAll(texts)
  }

  /**
   * A database from an older release may hold invalid rows: unsent edits replayed on a pulled copy without a check.
   * This replays the rows that the schema refused, and reports those that stay invalid. Returns whether any was
   * repaired, in which case the caller should read again.
   */
  async repair(): Promise<boolean> {
    const [model, refused] = [this.#model, this.#refused]
    if (refused.size === 0) return false
    this.#refused = new Map()
    const replay = async (draft: Draft): Promise<Key[]> => {
      const rows = await Promise.all([...refused.keys()].map((key) => draft.row(key)))
      return rows.flatMap((row) => (row && replayIfInvalid(draft, model, row) ? [row.key] : []))
    }
    // If the repair cannot be stored, as on a full disk, the query still returns the other rows.
    const repaired = await this.#journal.write(replay, [...refused.keys()]).catch((): Key[] => [])
    for (const [key, error] of refused) if (!repaired.includes(key)) model.report(error, 'schema')
    return repaired.length > 0
  }

  /** Returns `undefined` if the schema refuses the row. */
  decode(text: string): StampedRow<unknown> | undefined {
    try {
      return decodeRow(this.#model, text)
    } catch (error) {
      if (Object(error).code !== 'invalid-data') throw error
      this.#refused.set(JSON.parse(text)[0], error)
      return undefined
    }
  }
}

/** Makes a Row from the text that `VISIBLE_ROW` gives. Throws `invalid-data` if the schema refuses it. */
export function decodeRow(model: Model, text: string): StampedRow<unknown> {
  const [key, id, status, operationId, stamp, files, json] = JSON.parse(text)
  const sync: Row<unknown>['sync'] = status === null ? { status: 'confirmed' } : { status, operationId }
  const data = model.shape.decode(json) as object
  noteSource(data, text)
  const fileRules = fileRulesOf(model)
  const row = { key, ...(id !== null && { id }), data, sync, ...(stamp !== null && { stamp }) }
  return fileRules ? { ...row, ...fileRules.shownFiles(model, json, files ?? []) } : row
}
