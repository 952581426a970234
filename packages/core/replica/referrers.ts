import type { JsonObject, Key, Model, Models, Ref } from '../model/index.js'
import { type Draft, referringToAny, type StoredRow, selectKeys } from '../storage/index.js'
import { refKeys } from './refs.js'

/** The references of a collection that have this `onDelete` rule, or any rule if none is given. */
export function refsWithRule({ refs }: Model, rule?: Ref['onDelete']): Pick<Model, 'refs'> {
  return { refs: refs.filter(({ onDelete }) => onDelete && onDelete === (rule ?? onDelete)) }
}

/** The value of `StoredRow.refs` for a copy with this data. */
export function deleteRuleKeys(model: Model, data: JsonObject): Key[] | undefined {
  const keys = refKeys(refsWithRule(model), data)
  return keys.length > 0 ? keys : undefined
}

/** Finds the rows that a deletion may affect, among those that are stored and those that the draft has changed. */
export class Referrers {
  readonly #draft: Draft
  readonly #models: Models
  readonly #byTarget = new Map<Key, Set<Key>>()
  readonly #indexed = new Set<Key>()
  readonly #loadedTargets = new Set<Key>()

  constructor(draft: Draft, models: Models) {
    this.#draft = draft
    this.#models = models
    for (const key of draft.rows.keys()) this.#index(key)
  }

  /** The rows that have one of `targets` in `StoredRow.refs` or in an operation, as the draft holds them now. */
  async of(targets: StoredRow[]): Promise<StoredRow[]> {
    const draft = this.#draft
    const keys = targets.filter((target) => this.#hasRules(target)).map(({ key }) => key)
    const unloaded = keys.filter((key) => !this.#loadedTargets.has(key))
    if (unloaded.length > 0) {
      const where = referringToAny(unloaded)
      const [[[found] = []]] = await Promise.all([draft.peek(selectKeys(where)), draft.load([where])])
      for (const key of JSON.parse(String(found?.keys))) this.#index(key)
      for (const key of unloaded) this.#loadedTargets.add(key)
    }
    const referrers = new Set(keys.flatMap((key) => [...(this.#byTarget.get(key) ?? [])]))
    return [...referrers].flatMap((key) => draft.loaded(key) ?? [])
  }

  #hasRules({ collection }: StoredRow): boolean {
    return !!this.#models.get(collection)?.referrers.length
  }

  #index(key: Key): void {
    const row = this.#draft.loaded(key)
    if (!row || this.#indexed.has(key) || !this.#models.has(row.collection)) return
    this.#indexed.add(key)
    for (const target of [row.refs ?? [], ...row.operations.map(({ refs = [] }) => refs)].flat()) {
      this.#byTarget.set(target, (this.#byTarget.get(target) ?? new Set<Key>()).add(key))
    }
  }
}
