import { dequal } from 'dequal/lite'
import type { Direction } from 'holdfast/machines'
import type { Row } from '../model/index.js'
import { RowDecoder, textsOf, withoutAliases } from '../query/index.js'
import { type Journal, type ListState, parseDocument, selectDocument, textOf } from '../storage/index.js'
import type { List } from './lists.js'
import type { ListWindow, WindowQuery } from './window.js'
import { selectWindow } from './window-sql.js'

type ViewOptions = Pick<WindowQuery, 'isOpen' | 'pendingAt' | 'pageSize'> & { maxSize: number }

/** The part of a stored list that is in memory. It reads the database, and nothing else. */
export class ListView {
  rows: Row<unknown>[] = []
  state: ListState | undefined
  readonly #journal: Journal
  readonly #list: List
  readonly #options: ViewOptions & { openedStamp: number }
  readonly #decoder: RowDecoder
  #window: ListWindow = { first: 0, last: -1 }
  #queue: Promise<unknown> = Promise.resolve()

  constructor(journal: Journal, list: List, options: ViewOptions) {
    this.#journal = journal
    this.#list = list
    this.#options = { ...options, openedStamp: journal.clock }
    this.#decoder = new RowDecoder(journal, list.model)
  }

  /** Whether the database has rows beyond this end of the window. */
  hasMore(direction: Direction): boolean {
    if (!this.state) return false
    return direction === 'append' ? this.#window.last < this.state.high : this.#window.first > this.state.low
  }

  /** Reads the window again. With a direction, it first grows that way, and drops far rows past `maxSize`. */
  update(direction?: Direction, by: number = this.#options.pageSize): Promise<void> {
    const done = this.#queue.then(() => this.#read(direction, by))
    this.#queue = done.catch(() => {})
    return done
  }

  async #read(direction: Direction | undefined, by: number): Promise<void> {
    const list = this.#list
    const conditions = await withoutAliases(this.#journal, list.model, list.selection.conditions)
    // The statements are built from the list's state, so they count only if it is still the same when they run.
    for (let { state } = this; ; ) {
      const window =
        state?.generation === this.state?.generation ? this.#grown(state, direction, by) : this.#firstWindow(state)
      const statements = selectWindow({ ...this.#options, list, state, window, conditions })
      const [document, ...parts] = await this.#journal.read(selectDocument(list.document), ...statements)
      const current = parseDocument(list.document, textOf(document))
      if (dequal(current, state)) {
        this.rows = this.#decoder.decodeAll(parts.flatMap(textsOf))
        this.state = state
        this.#window = window
        // Its commit, if it makes one, brings the next read.
        await this.#decoder.repair()
        return
      }
      state = current
    }
  }

  #firstWindow(state: ListState | undefined): ListWindow {
    return { first: 0, last: Math.min(state?.firstPageLength ?? 0, this.#options.maxSize) - 1 }
  }

  #grown(state: ListState | undefined, direction: Direction | undefined, by: number): ListWindow {
    const { first, last } = this.#window
    const { maxSize } = this.#options
    // At least half of the window stays, so that the row on screen is not dropped.
    const step = Math.min(by, Math.floor(maxSize / 2))
    if (!state || !direction) return this.#window
    if (direction === 'append') {
      const end = Math.min(last + step, state.high)
      return { first: Math.max(first, end - maxSize + 1), last: end }
    }
    const start = Math.max(first - step, state.low)
    return { first: start, last: Math.min(last, start + maxSize - 1) }
  }
}
