import { dequal } from 'dequal/lite'
import type { Direction } from 'holdfast/machines'
import type { Row } from '../model/index.js'
import { RowDecoder, textsOf } from '../query/index.js'
import {
  type Journal,
  type ListState,
  parseDocument,
  selectDocument,
  selectPositions,
  textOf,
} from '../storage/index.js'
import { checkedRange, DIRECTIONS, edgeOf, isBeyond, reachesEnd, segmentAround, stepOf } from './layout.js'
import { filterOf, type List } from './lists.js'
import type { ListWindow, WindowQuery } from './window.js'
import { selectWindow } from './window-sql.js'

type ViewOptions = Pick<WindowQuery, 'showsUnlisted' | 'pendingAt' | 'pageSize'> & { maxSize: number }

/**
 * The part of a stored list that is in memory, called the window. It reads from the database and never from the server.
 */
export class ListView {
  rows: Row<unknown>[] = []
  state: ListState | undefined
  /** While this is set, a refresh takes the window back to the first page. Otherwise the rows in it stay. */
  startsOver = true
  readonly #journal: Journal
  readonly #list: List
  readonly #options: ViewOptions & { openedStamp: number }
  readonly #decoder: RowDecoder
  #window: ListWindow = { first: 0, last: -1 }
  /**
   * The ends of the list that the window has reached. It grows to include new rows there, once no gap is in the way.
   */
  #followedEnds: Direction[] = []
  #queue: Promise<unknown> = Promise.resolve()

  constructor(journal: Journal, list: List, options: ViewOptions) {
    this.#journal = journal
    this.#list = list
    this.#options = { ...options, openedStamp: journal.clock }
    this.#decoder = new RowDecoder(journal, list.model)
  }

  /** Whether the database has rows beyond this end of the window, even if a gap comes first. */
  hasStored(direction: Direction): boolean {
    return !!this.state && isBeyond(edgeOf(this.state, direction), this.#edge(direction), direction)
  }

  /** Whether the window can grow this way without the server. */
  hasMore(direction: Direction): boolean {
    return this.hasStored(direction) && !this.state?.gaps?.includes(this.#edge(direction) + stepOf(direction))
  }

  /** Whether the window reaches into pages on this side that the server has not listed since the last refresh. */
  showsUnchecked(side: Direction): boolean {
    return !!this.state && isBeyond(this.#edge(side), edgeOf(checkedRange(this.state), side), side)
  }

  /** Reads the window again. With a direction, it first grows that way, and drops far rows past `maxSize`. */
  update(direction?: Direction, by: number = this.#options.pageSize): Promise<void> {
    const done = this.#queue.then(() => this.#read(direction, by))
    this.#queue = done.catch(() => {})
    return done
  }

  async #read(direction: Direction | undefined, by: number): Promise<void> {
    const list = this.#list
    const belongs = await filterOf(list, (...statements) => this.#journal.read(...statements))
    // The statements are built from the list's state. If that state has changed by the time they run, build them again.
    for (let { state } = this; ; ) {
      const isRefreshed = state?.generation !== this.state?.generation
      const hasMoved = isRefreshed || state?.moves !== this.state?.moves
      const kept = !hasMoved ? this.#window : isRefreshed && this.startsOver ? undefined : await this.#keptWindow(state)
      const window = kept ? this.#grown(state, kept, direction, by) : this.#firstWindow(state)
      const statements = selectWindow({ ...this.#options, list, state, window, belongs })
      const [document, ...parts] = await this.#journal.read(selectDocument(list.document), ...statements)
      const current = parseDocument(list.document, textOf(document))
      if (dequal(current, state)) {
        this.rows = this.#decoder.decodeAll(parts.flatMap(textsOf))
        this.state = state
        this.#window = window
        this.#noteFollowedEnds(!!kept && !direction)
        // If the repair changes rows, its commit triggers another read.
        await this.#decoder.repair()
        return
      }
      state = current
    }
  }

  #edge(direction: Direction): number {
    return direction === 'append' ? this.#window.last : this.#window.first
  }

  /** Updates `#followedEnds`. With `mayBeCutOff`, an end stays followed if a gap now separates the window from it. */
  #noteFollowedEnds(mayBeCutOff: boolean): void {
    const { state } = this
    const isAtEnd = (end: Direction): boolean => !!state && !this.hasStored(end) && reachesEnd(state, end)
    const isCutOff = (end: Direction): boolean =>
      mayBeCutOff && this.#followedEnds.includes(end) && this.hasStored(end) && !this.hasMore(end)
    this.#followedEnds = DIRECTIONS.filter((end) => isAtEnd(end) || isCutOff(end))
  }

  #firstWindow(state: ListState | undefined): ListWindow {
    const first = state?.firstPageStart ?? 0
    return { first, last: first + Math.min(state?.firstPageLength ?? 0, this.#options.maxSize) - 1 }
  }

  /**
   * The window around the current positions of the rows on screen, or `undefined` if none of them is still a member.
   */
  async #keptWindow(state: ListState | undefined): Promise<ListWindow | undefined> {
    if (!state || !this.state) return undefined
    const keys = this.rows.map(({ key }) => key)
    const [rows = []] = await this.#journal.read(selectPositions(this.#list.document.name, keys))
    const positions = rows.map(({ position }) => Number(position)).sort((one, other) => one - other)
    // A few rows may have moved far away, so the window goes where most of them are.
    const middle = positions[positions.length >> 1]
    if (middle === undefined) return undefined
    const { maxSize } = this.#options
    const { low, high } = segmentAround(state, middle)
    const near = positions.filter(
      (position) => position >= low && position <= high && Math.abs(position - middle) < maxSize,
    )
    let [first, last] = [near[0] as number, near.at(-1) as number]
    // If the window was at an end of the list, extend it to the rows that have been added there since.
    if (this.#followedEnds.includes('prepend')) first = Math.min(first, Math.max(low, last - maxSize + 1))
    if (this.#followedEnds.includes('append')) last = Math.max(last, Math.min(high, first + maxSize - 1))
    return { first, last }
  }

  #grown(state: ListState | undefined, window: ListWindow, direction: Direction | undefined, by: number): ListWindow {
    if (!state || !direction) return window
    const { first, last } = window
    const { maxSize } = this.#options
    const { low, high } = segmentAround(state, first)
    // At least half of the window stays, so that the row on screen is not dropped.
    const step = Math.min(by, Math.floor(maxSize / 2))
    if (direction === 'append') {
      const end = Math.min(last + step, high)
      return { first: Math.max(first, end - maxSize + 1), last: end }
    }
    const start = Math.max(first - step, low)
    return { first: start, last: Math.min(last, start + maxSize - 1) }
  }
}
