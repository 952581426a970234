import type { Direction } from 'holdfast/machines'
import type { Engine } from '../client/engine.js'
import { skippedError } from '../pull/pull.js'
import { type Page, Reader } from '../pull/reader.js'
import { collectionState, storedError } from '../pull/sync-state.js'
import type { Draft } from '../storage/draft.js'
import { extendList, type List, type ListState, restartList } from './lists.js'

/** Fetches a list's pages. Each page and its cursors are one commit. */
export class Loader {
  readonly #engine: Engine
  readonly #list: List
  readonly #pageSize: number
  /** The cursors followed since the last refresh, so that a cycle is an error too. */
  #followed = { generation: 0, cursors: new Set<string>() }

  constructor(engine: Engine, list: List, pageSize: number) {
    this.#engine = engine
    this.#list = list
    this.#pageSize = pageSize
  }

  async refresh(signal: AbortSignal): Promise<void> {
    const reader = new Reader(this.#engine, this.#list.model, signal)
    const page = await reader.fetch({ kind: 'list', params: this.#list.params, pageSize: this.#pageSize })
    await this.#store(reader, page, (draft) => restartList(draft, this.#list, page, this.#engine.now()))
  }

  /** Returns the number of items that came. */
  async extend(state: ListState, direction: Direction, signal: AbortSignal): Promise<number> {
    const cursor = state.cursors[direction]
    if (cursor === undefined) return 0
    if (this.#followed.generation !== state.generation)
      this.#followed = { generation: state.generation, cursors: new Set() }
    const { cursors } = this.#followed

    const backwards = direction === 'prepend'
    const reader = new Reader(this.#engine, this.#list.model, signal)
    const page = await reader.fetch({
      kind: 'list',
      params: this.#list.params,
      pageSize: this.#pageSize,
      cursor,
      backwards,
    })
    const onward = backwards ? page.previous : page.next
    if (onward === cursor || cursors.has(`${direction} ${onward}`)) throw reader.stuck()
    await this.#store(reader, page, (draft) => extendList(draft, this.#list, state, direction, page))
    cursors.add(`${direction} ${cursor}`)
    return page.items.length
  }

  async #store(reader: Reader, page: Page, place: (draft: Draft) => Promise<void>): Promise<void> {
    const { model } = this.#list
    await reader.store(page, async (draft) => {
      await draft.loadIds(
        model.name,
        page.items.map(({ id }) => id),
      )
      await place(draft)
    })
    // The page is stored. A row that cannot be read again now stays marked for the next time.
    await reader.rereadStale().catch(() => {})
    const error = skippedError(this.#engine, model, reader.skipped)
    if (!error) return
    const document = collectionState(model.name)
    await this.#engine.journal.write(async (draft) =>
      draft.putDocument(document, { ...(await draft.document(document)), error: storedError(error) }),
    )
  }
}
