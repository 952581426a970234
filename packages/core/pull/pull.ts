import { backoffMs } from 'holdfast/machines'
import type { Engine } from '../client/engine.js'
import type { Model } from '../collections/model.js'
import { HoldfastError } from '../errors.js'
import type { ServerId } from '../identity.js'
import type { Params } from '../ports/remote.js'
import type { Draft } from '../storage/draft.js'
import { selectUnheardIds } from '../storage/rows-table.js'
import { invalidResponse } from './items.js'
import { CursorExpired, type Page, Reader } from './reader.js'
import { collectionState, type FeedState, feedState, storedError } from './sync-state.js'

const PAGE_SIZE = 100

/** What to catch up on. */
export interface Scope {
  model: Model
  params: Params
  full: boolean
}

/** One pull, from its first request to the record of how it ended. */
export class Pull {
  readonly #engine: Engine
  readonly #scope: Scope
  readonly #signal: AbortSignal
  readonly #reader: Reader
  #items = 0

  constructor(engine: Engine, scope: Scope, signal: AbortSignal) {
    this.#engine = engine
    this.#scope = scope
    this.#signal = signal
    this.#reader = new Reader(engine, scope.model, signal)
  }

  async run(): Promise<void> {
    const { emit, journal, now } = this.#engine
    const { model, full } = this.#scope
    const [collection, startedAt] = [model.name, performance.now()]
    emit({ type: 'pull-started', collection })
    try {
      await (model.remote.hasFeed && !full ? this.#follow() : this.#list())
      await this.#reader.rereadStale()
      const error = skippedError(this.#engine, model, this.#reader.skipped)
      await journal.write((draft) =>
        draft.putDocument(collectionState(collection), { lastSyncedAt: now(), error: error && storedError(error) }),
      )
      emit({ type: 'pull-finished', collection, items: this.#items, durationMs: performance.now() - startedAt })
    } catch (cause) {
      this.#signal.throwIfAborted()
      const error = invalidResponse(model, cause)
      emit({ type: 'pull-failed', collection, code: error.code, httpStatus: error.httpStatus })
      // If the store is what failed, the caller still gets the first error.
      await journal.write((draft) => this.#noteFailure(draft, error)).catch(() => {})
      throw error
    }
  }

  async #follow(): Promise<void> {
    const { model, params } = this.#scope
    const document = feedState(model.name, params)
    const seen = new Set<string | undefined>()
    /** Another tab may be following the same feed, and then the cursor is the one that it has stored. */
    const move = (from: FeedState, to: FeedState) => async (draft: Draft) => {
      if ((await draft.document(document))?.cursor === from.cursor) draft.putDocument(document, to)
    }

    for (let more = true, hasRelisted = false; more; ) {
      const state = (await this.#engine.journal.inspect((draft) => draft.document(document))) ?? {}
      if (state.mustRelist) {
        await this.#list()
        hasRelisted = true
        seen.clear()
        await this.#engine.journal.write(move(state, {}))
      }
      if (seen.has(state.cursor)) throw this.#reader.stuck()
      seen.add(state.cursor)
      try {
        const page = await this.#reader.fetch({ kind: 'changes', params, cursor: state.cursor })
        await this.#store(page, move(state, { cursor: page.next ?? state.cursor }))
        more = !!page.more
      } catch (error) {
        if (!(error instanceof CursorExpired) || hasRelisted) throw error
        await this.#engine.journal.write(move(state, { mustRelist: true }))
      }
    }
  }

  async #list(): Promise<void> {
    const { model, params } = this.#scope
    const { journal } = this.#engine
    const startStamp = journal.clock
    const first = await this.#listFrom(undefined, false).catch((error) => {
      if (error instanceof CursorExpired) return this.#listFrom(undefined, false)
      throw error
    })
    if (first.previous !== undefined) await this.#listFrom(first.previous, true)

    // Only a listing of everything says anything about the rows that it lacks; and even it may hide some.
    if (Object.keys(params).length > 0) return
    const [unheard = []] = await journal.read(selectUnheardIds(model.name, startStamp))
    await this.#reader.reread(unheard.map(({ id }) => id as ServerId))
  }

  /** Stores every page in one direction, and returns the cursors of the first. */
  async #listFrom(start: string | undefined, backwards: boolean): Promise<Pick<Page, 'previous'>> {
    const fetch = (cursor: string | undefined): Promise<Page> =>
      this.#reader.fetch({ kind: 'list', params: this.#scope.params, cursor, backwards, pageSize: PAGE_SIZE })
    const seen = new Set([start])
    let page = await fetch(start)
    const { previous } = page
    for (;;) {
      const cursor = backwards ? page.previous : page.next
      await this.#store(page)
      if (cursor === undefined) return { previous }
      if (seen.has(cursor)) throw this.#reader.stuck()
      seen.add(cursor)
      const next = await fetch(cursor)
      // A server that ignores the paging parameter sends one page for ever.
      if (next.items.length > 1 && idsOf(next) === idsOf(page)) throw this.#reader.stuck()
      page = next
    }
  }

  async #store(page: Page, finish?: (draft: Draft) => Promise<void>): Promise<void> {
    await this.#reader.store(page, finish)
    this.#items += page.items.length + page.deleted.length
    this.#engine.emit({ type: 'pull-progress', collection: this.#scope.model.name, items: this.#items })
  }

  async #noteFailure(draft: Draft, error: HoldfastError): Promise<void> {
    const { gateway, now } = this.#engine
    const document = collectionState(this.#scope.model.name)
    const state = await draft.document(document)
    const failures = (state?.failures ?? 0) + 1
    const nextAttemptAt = gateway.heldUntil() ?? now() + backoffMs(failures, Math.random())
    draft.putDocument(document, { ...state, error: storedError(error), failures, nextAttemptAt })
  }
}

export function skippedError({ emit }: Engine, { name }: Model, skipped: HoldfastError[]): HoldfastError | undefined {
  const [first] = skipped
  if (!first) return undefined
  emit({ type: 'items-skipped', collection: name, items: skipped.length })
  const count = skipped.length === 1 ? 'Skipped 1 item' : `Skipped ${skipped.length} items, the first of them`
  return new HoldfastError('invalid-response', `${count}: ${first.message}`)
}

function idsOf({ items }: Page): string {
  return JSON.stringify(items.map(({ id }) => id))
}
