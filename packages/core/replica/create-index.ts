import stringify from 'fast-json-stable-stringify'
import { type Json, type JsonObject, type Key, type Model, omit, tidyText, withoutFiles } from '../model/index.js'
import type { StoredOperation } from '../storage/index.js'

/** The creates that have sent a value for one field. */
interface FieldEntries {
  all: Set<Key>
  byValue: Map<string, Set<Key>>
}

/** Narrows down the creates that a row may match exactly, so that it need not be compared with each of them. */
export class CreateIndex {
  readonly #model: Model
  readonly #all = new Set<Key>()
  readonly #fields = new Map<string, FieldEntries>()

  constructor(model: Model) {
    this.#model = model
  }

  add(key: Key, { change }: StoredOperation): void {
    const { serverFields, refs, mergeRules } = this.#model
    // A key in a reference is replaced when two rows are merged, and a set has no order.
    const unstable = [...refs.flatMap(({ path }) => [path, path.split('.')[0] as string]), ...mergeRules.keys()]
    const sent = omit(withoutFiles(change.payload), [...serverFields, ...unstable])
    // A create that is added again may have been corrected, and may have lost a field.
    if (this.#all.has(key)) for (const { all } of this.#fields.values()) all.delete(key)
    this.#all.add(key)
    for (const [field, value] of Object.entries(sent)) {
      if (value === null) continue
      const entries = this.#fields.get(field) ?? { all: new Set(), byValue: new Map() }
      const text = comparable(value)
      entries.byValue.set(text, (entries.byValue.get(text) ?? new Set()).add(key))
      entries.all.add(key)
      this.#fields.set(field, entries)
    }
  }

  /** The keys of some creates, among which are all that `matchesExactly` accepts for this row. */
  candidates(data: JsonObject): Iterable<Key> {
    let best: { count: number; all: Set<Key>; equal: Iterable<Key> } | undefined
    for (const [field, { all, byValue }] of this.#fields) {
      const value = data[field] ?? null
      if (value === null) continue
      const equal = byValue.get(comparable(value))
      // A create that has not sent the field matches any value.
      const count = (equal?.size ?? 0) + this.#all.size - all.size
      if (count === 0) return []
      if (!best || count < best.count) best = { count, all, equal: equal ?? [] }
    }
    if (!best) return this.#all
    const { all, equal } = best
    return all.size === this.#all.size ? equal : [...equal, ...[...this.#all].filter((key) => !all.has(key))]
  }
}

/** Values that `matchesExactly` takes for equal give the same text. */
function comparable(value: Json): string {
  return typeof value === 'string' ? tidyText(value).toLowerCase() : stringify(value)
}
