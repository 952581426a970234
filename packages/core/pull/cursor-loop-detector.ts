import { type Emit, HoldfastError } from '../model/index.js'
import type { Page } from './reader.js'

/** A list may have some empty pages, as when the server filters after paging. This many in a row is an error. */
const MAX_EMPTY_PAGES = 100

/** Follows the pages of one listing or feed, and throws if they will never end. */
export class CursorLoopDetector {
  readonly #collection: string
  readonly #emit: Emit
  readonly #cursors = new Set<string | undefined>()
  #lastIds = ''
  #emptyPages = 0

  constructor(collection: string, emit: Emit) {
    this.#collection = collection
    this.#emit = emit
  }

  /**
   * Call this before moving from the page at `cursor` to the cursor `onward`, which is `undefined` at the end of the
   * list. It throws if the paging is in a loop.
   */
  check(cursor: string | undefined, page: Page, onward: string | undefined): void {
    if (onward === undefined) return
    // A server that ignores the paging parameter sends the same page for ever, while a page number or offset still
    // advances.
    const isSamePage = page.items.length > 0 && !page.more && idsOf(page) === this.#lastIds
    if (onward === cursor || this.#cursors.has(onward) || isSamePage) throw this.stuck()
    if (!isEmpty(page) || this.#emptyPages + 1 < MAX_EMPTY_PAGES) return
    const message = `${this.#collection}: the server has sent ${MAX_EMPTY_PAGES} empty pages in a row. Check the paging options.`
    throw new HoldfastError('limit-exceeded', message)
  }

  /** Records a page. Call this once the page is stored. */
  add(cursor: string | undefined, page: Page): void {
    this.#cursors.add(cursor)
    this.#lastIds = idsOf(page)
    this.#emptyPages = isEmpty(page) ? this.#emptyPages + 1 : 0
  }

  stuck(): HoldfastError {
    this.#emit({ type: 'cursor-fault', collection: this.#collection, fault: 'stuck' })
    return new HoldfastError(
      'invalid-response',
      `${this.#collection}: the server's cursor does not advance. Check the paging options.`,
    )
  }
}

function isEmpty({ items, deleted, unusable }: Page): boolean {
  return items.length + deleted.length + unusable.length === 0
}

function idsOf({ items }: Page): string {
  return JSON.stringify(items.map(({ id }) => id))
}
