import type { Model, Models } from '../model/index.js'
import { type Journal, touches } from '../storage/index.js'

/** How many pages are remembered for each collection. An entry takes about a hundred bytes. */
const MAX_PAGES = 2_000

/**
 * Remembers the pages of lists that this client has stored, by the digest of their bytes. If such a page comes again
 * and its rows have not been written since, they need not be read or checked. This is kept only in memory, because the
 * app's next release may turn the same bytes into different rows.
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

  /**
   * The entry for the page with this digest. A new page gets an empty one, which the caller fills in as it stores the
   * page.
   */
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
 * A large page is stored in parts. This maps the index of a part's first item to the number of the commit that stored
 * the part. A part has an entry only if that commit left each row equal to its item, with nothing queued.
 */
export type StoredParts = Map<number, number>
