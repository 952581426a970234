import type { JsonObject, Key, Row, SqlRow } from '../model/index.js'
import type { RowDecoder } from './row-decoder.js'
import type { Selection } from './selection.js'
import { comesBefore, type Place, placeOf } from './sort-values.js'

type AnyRow = Row<unknown>

interface Entry {
  row: AnyRow
  /** As `VISIBLE_ROW` gives it. */
  text: string
  seq: number
  /** Worked out when it is first needed. */
  place?: Place
}

/** A row's text starts with its key. */
export const keyOf = (text: string): Key => text.slice(2, text.indexOf('"', 2))

/** Decoded rows in their order. One row can be changed, added or removed without looking at the others. */
export class RowList {
  readonly #decoder: RowDecoder
  readonly #order: Selection['order']
  #entries = new Map<Key, Entry>()
  #rows: AnyRow[] = []
  /** The array that `rows` has last returned. The app may hold it, so it is never changed. */
  #given = this.#rows
  /** The schema has refused a stored row, so the list has fewer rows than SQLite counts. */
  hasRefusedRows = false

  constructor(decoder: RowDecoder, order: Selection['order']) {
    this.#decoder = decoder
    this.#order = order
  }

  /** The same array for as long as nothing has changed. */
  get rows(): AnyRow[] {
    this.#given = this.#rows
    return this.#rows
  }

  get size(): number {
    return this.#rows.length
  }

  has(key: Key): boolean {
    return this.#entries.has(key)
  }

  /** Takes in the result of a read. A row whose text is as before stays the same object. */
  load(records: SqlRow[]): void {
    const old = this.#entries
    this.#entries = new Map()
    this.hasRefusedRows = false
    for (const record of records) {
      const text = String(record.row)
      const known = old.get(keyOf(text))
      const row = known?.text === text ? known.row : this.#decoder.decode(text)
      if (row) this.#entries.set(row.key, { row, text, seq: Number(record.seq) })
      else this.hasRefusedRows = true
    }
    const rows = Array.from(this.#entries.values(), ({ row }) => row)
    this.#rows = isSameList(rows, this.#given) ? this.#given : rows
  }

  /** Changes a row that keeps its place. Returns false if the schema refuses the new text. */
  replace(key: Key, text: string): boolean {
    const entry = this.#entries.get(key) as Entry
    if (entry.text === text) return true
    const row = this.#decoder.decode(text)
    if (!row) return false
    this.#editable()[this.#rows.indexOf(entry.row)] = row
    this.#entries.set(key, { ...entry, row, text })
    return true
  }

  remove(key: Key): void {
    const entry = this.#entries.get(key)
    if (entry) this.#editable().splice(this.#rows.indexOf(entry.row), 1)
    this.#entries.delete(key)
  }

  /** The index at which a row belongs, or `undefined` if only SQLite can tell. */
  indexFor(data: JsonObject, seq: number): number | undefined {
    const place = placeOf(this.#order, data, seq)
    let [low, high] = [0, this.#rows.length]
    while (place && low < high) {
      const middle = (low + high) >> 1
      const other = this.#placeAt(middle)
      if (!other) return undefined
      if (comesBefore(this.#order, other, place)) low = middle + 1
      else high = middle
    }
    return place && low
  }

  /** Adds a row, and drops the last if there are then more than `limit`. Returns false if the schema refuses it. */
  insert(index: number, text: string, seq: number, limit: number): boolean {
    const row = this.#decoder.decode(text)
    if (!row) return false
    if (this.#rows === this.#given) this.#rows = this.#rows.toSpliced(index, 0, row)
    else this.#rows.splice(index, 0, row)
    this.#entries.set(row.key, { row, text, seq })
    if (this.size > limit) this.#entries.delete((this.#rows.pop() as AnyRow).key)
    return true
  }

  #placeAt(index: number): Place | undefined {
    const entry = this.#entries.get((this.#rows[index] as AnyRow).key) as Entry
    entry.place ??= placeOf(this.#order, JSON.parse(entry.text).at(-1), entry.seq)
    return entry.place
  }

  #editable(): AnyRow[] {
    if (this.#rows === this.#given) this.#rows = this.#rows.slice()
    return this.#rows
  }
}

export function isSameList(one: unknown, other: unknown): boolean {
  if (one === other) return true
  if (!Array.isArray(one) || !Array.isArray(other) || one.length !== other.length) return false
  for (let index = 0; index < one.length; index++) if (one[index] !== other[index]) return false
  return true
}
