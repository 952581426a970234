import type { Model, Models } from '../model/index.js'
import { type Journal, touches } from '../storage/index.js'

/** For each collection. An entry takes about a hundred bytes. */
const MAX_PAGES = 2_000

/**
 * Remembers the pages of lists that this client has stored, by the digest of their bytes. If such a page comes again and
 * its rows have not been written since, they need neither be read nor checked. This is not stored, because the app's next
 * release may make other rows of the same bytes.
 */
export class KnownPages {
  readonly #pages = new Map<Model, Map<string, StoredParts>>()

  constructor(journal: Journal, models: Models) {
    for (const model of models.values()) this.#pages.set(model, new Map())
    // An id in a reference may now stand for another key.
    journal.commits$.subscribe((commit) => {
      if (touches(commit, 'ids')) for (const pages of this.#pages.values()) pages.clear()
    })
  }

  /** The caller fills it in. */
  partsOf(model: Model, digest: string): StoredParts {
    const pages = this.#pages.get(model) as Map<string, StoredParts>
    const parts = pages.get(digest) ?? new Map()
    pages.delete(digest)
    pages.set(digest, parts)
    if (pages.size > MAX_PAGES) pages.delete(pages.keys().next().value as string)
    return parts
  }
}

/**
 * A large page is stored in parts. By the index of a part's first item: the number of the commit after which its rows
 * simply showed those items.
 */
export type StoredParts = Map<number, number>
