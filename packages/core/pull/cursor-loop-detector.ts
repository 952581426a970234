import type { Page } from './reader.js'

/** The pages that one listing has passed, by which it can tell that it is going round in a circle. */
export class CursorLoopDetector {
  readonly #cursors = new Set<string | undefined>()
  #lastIds = ''

  /** A server that ignores its paging parameter sends one page for ever, while a counted cursor still advances. */
  isStuck(cursor: string | undefined, page: Page, onward: string | undefined): boolean {
    if (onward === undefined) return false
    return onward === cursor || this.#cursors.has(onward) || (page.items.length > 0 && idsOf(page) === this.#lastIds)
  }

  add(cursor: string | undefined, page: Page): void {
    this.#cursors.add(cursor)
    this.#lastIds = idsOf(page)
  }
}

function idsOf({ items }: Page): string {
  return JSON.stringify(items.map(({ id }) => id))
}
