import type { Direction } from 'holdfast/machines'
import type { Intent } from '../model/index.js'
import { CursorLoopDetector, type Page, type PullContext, Reader, skippedError } from '../pull/index.js'
import { collectionState, type Draft, type ListState, storedError } from '../storage/index.js'
import type { List } from './lists.js'
import { extendList, refreshList } from './stored-pages.js'

/** Fetches and stores a list's pages. A page's positions and its cursors are always stored in the same commit. */
export class Loader {
  readonly #services: PullContext
  readonly #list: List
  readonly #pageSize: number
  /** For each direction, the loop detector for the pages loaded since the refresh with that `generation`. */
  readonly #loops: Partial<Record<Direction, { generation: number; detector: CursorLoopDetector }>> = {}

  constructor(services: PullContext, list: List, pageSize: number) {
    this.#services = services
    this.#list = list
    this.#pageSize = pageSize
  }

  async refresh(signal: AbortSignal): Promise<void> {
    const reader = new Reader(this.#services, this.#list.model, signal)
    for (let isTied = true; isTied; ) {
      const page = await reader.fetch(this.#intent())
      await this.#store(reader, page, async (draft) => {
        // If two refreshes have the same stamp, there is no way to tell which is newer, so fetch the page again.
        isTied = (await draft.document(this.#list.document))?.stamp === page.stamp
        if (!isTied) await refreshList(draft, this.#list, page, this.#services.now())
      })
    }
    await this.#noteResult(reader, true)
  }

  /** Fetches and stores the next page in this direction, and returns the number of its items. */
  async extend(state: ListState, direction: Direction, signal: AbortSignal): Promise<number> {
    const { generation, cursors } = state
    const cursor = cursors[direction]
    if (cursor === undefined) return 0
    const known = this.#loops[direction]
    const loops =
      known?.generation === generation
        ? known.detector
        : new CursorLoopDetector(this.#list.model.name, this.#services.emit)
    this.#loops[direction] = { generation, detector: loops }

    const backwards = direction === 'prepend'
    const reader = new Reader(this.#services, this.#list.model, signal)
    const page = await reader.fetch({ ...this.#intent(), cursor, backwards })
    loops.check(cursor, page, backwards ? page.previous : page.next)
    await this.#store(reader, page, (draft) => extendList(draft, this.#list, state, direction, page))
    loops.add(cursor, page)
    await this.#noteResult(reader, false)
    return page.items.length
  }

  #intent(): Intent {
    return { kind: 'list', params: this.#list.params, pageSize: this.#pageSize }
  }

  /**
   * Stores a page's rows, and calls `place` to add them to the list. `place` reads the members from the database, so if
   * the draft has already changed the list, it runs in a later commit.
   */
  async #store(reader: Reader, page: Page, place: (draft: Draft) => Promise<void>): Promise<void> {
    const { model, document } = this.#list
    const ids = page.items.map(({ id }) => id)
    let isPlaced = false
    const tryToPlace = async (draft: Draft): Promise<void> => {
      isPlaced = !draft.hasChanged(document)
      if (isPlaced) await draft.loadIds(model.name, ids).then(() => place(draft))
    }
    await reader.store(page, tryToPlace)
    while (!isPlaced) await reader.store({ items: [], deleted: [], stamp: page.stamp }, tryToPlace)
  }

  /**
   * Reads the stale rows again, and records skipped items in the collection's status. A refresh also sets
   * `lastSyncedAt`, unless the collection is pulled, in which case pulls set it.
   */
  async #noteResult(reader: Reader, isRefresh: boolean): Promise<void> {
    const { model } = this.#list
    const { journal, now } = this.#services
    // The page is already stored, so a failure here is ignored. The rows stay stale and are read next time.
    await reader.rereadStale().catch(() => {})
    const skipped = skippedError(this.#services.emit, model, reader.skipped)
    if (!skipped && !isRefresh) return
    const document = collectionState(model.name)
    await journal.write(async (draft) => {
      const stored = await draft.document(document)
      const state = isRefresh && !stored?.isPulled ? { lastSyncedAt: now() } : stored
      if (skipped || state !== stored) draft.putDocument(document, { ...state, error: skipped && storedError(skipped) })
    })
  }
}
