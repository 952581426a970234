import { backoffMs } from 'holdfast/machines'
import type { Engine } from '../client/engine.js'
import type { Model } from '../collections/model.js'
import { HoldfastError } from '../errors.js'
import type { ServerId } from '../identity.js'
import type { Params } from '../ports/remote.js'
import { havingParams } from '../queries/query-sql.js'
import type { Document } from '../storage/documents.js'
import type { Draft } from '../storage/draft.js'
import { selectUnheardIds } from '../storage/rows-table.js'
import { invalidResponse } from './items.js'
import { CursorExpired, type Page, Reader } from './reader.js'
import { collectionState, type FeedState, feedState, storedError } from './sync-state.js'
import { Trail } from './trail.js'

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
  readonly #feed: Document<FeedState>
  #items = 0

  constructor(engine: Engine, scope: Scope, signal: AbortSignal) {
    this.#engine = engine
    this.#scope = scope
    this.#signal = signal
    this.#feed = feedState(scope.model.name, scope.params)
    this.#reader = new Reader(engine, scope.model, signal)
  }

  async run(): Promise<void> {
    const { emit, journal, now } = this.#engine
    const { model, full } = this.#scope
    const [collection, startedAt] = [model.name, performance.now()]
    emit({ type: 'pull-started', collection })
    try {
      await (model.remote.hasFeed && !full ? this.#follow() : this.#list('asked'))
      await this.#reader.rereadStale()
      const error = skippedError(this.#engine, model, this.#reader.skipped)
      await journal.write((draft) =>
        draft.putDocument(collectionState(collection), {
          isPulled: true,
          lastSyncedAt: now(),
          error: error && storedError(error),
        }),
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
    const { journal } = this.#engine
    try {
      if (!(await this.#feedState()).mustRelist) return await this.#followToEnd()
    } catch (error) {
      if (!(error instanceof CursorExpired)) throw error
      await journal.write((draft) => draft.putDocument(this.#feed, { mustRelist: true }))
    }
    await this.#list('expired')
    await journal.write((draft) => this.#moveCursor(draft, undefined, undefined))
    await this.#followToEnd()
  }

  async #followToEnd(): Promise<void> {
    const seen = new Set<string | undefined>()
    for (let more = true; more; ) {
      const { cursor } = await this.#feedState()
      if (seen.has(cursor)) throw this.#reader.stuck()
      seen.add(cursor)
      const page = await this.#reader.fetch({ kind: 'changes', params: this.#scope.params, cursor })
      const { next } = page
      await this.#store(page, next === undefined ? undefined : (draft) => this.#moveCursor(draft, cursor, next))
      more = !!page.more
    }
  }

  async #feedState(): Promise<FeedState> {
    return (await this.#engine.journal.inspect((draft) => draft.document(this.#feed))) ?? {}
  }

  /** Another tab may be following the same feed, and then the cursor is the one that it has stored. */
  async #moveCursor(draft: Draft, from: string | undefined, cursor: string | undefined): Promise<void> {
    if ((await draft.document(this.#feed))?.cursor === from) draft.putDocument(this.#feed, { cursor })
  }

  async #list(reason: 'asked' | 'expired'): Promise<void> {
    const { model, params } = this.#scope
    const { journal } = this.#engine
    const startStamp = journal.clock
    const first = await this.#listFrom(undefined, false).catch((error) => {
      if (error instanceof CursorExpired) return this.#listFrom(undefined, false)
      throw error
    })
    if (first.previous !== undefined) await this.#listFrom(first.previous, true)

    // A listing says something only about the rows that it should have had; and even then it may hide some.
    const [unheard = []] = await journal.read(
      selectUnheardIds(model.name, startStamp, havingParams(params, reason === 'expired')),
    )
    await this.#reader.reread(unheard.map(({ id }) => id as ServerId))
  }

  /** Stores every page in one direction, and returns the first. */
  async #listFrom(start: string | undefined, backwards: boolean): Promise<Page> {
    const trail = new Trail()
    let first: Page | undefined
    for (let cursor = start; ; ) {
      const page = await this.#reader.fetch({
        kind: 'list',
        params: this.#scope.params,
        cursor,
        backwards,
        pageSize: PAGE_SIZE,
      })
      const onward = backwards ? page.previous : page.next
      first ??= page
      await this.#store(page)
      if (onward === undefined) return first
      if (trail.isStuck(cursor, page, onward)) throw this.#reader.stuck()
      trail.add(cursor, page)
      cursor = onward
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
    draft.putDocument(document, { ...state, isPulled: true, error: storedError(error), failures, nextAttemptAt })
    // What the parameters name is gone, so its feed is followed no more.
    if (error.code === 'not-found' || error.httpStatus === 404) draft.putDocument(this.#feed, undefined)
  }
}

export function skippedError({ emit }: Engine, { name }: Model, skipped: HoldfastError[]): HoldfastError | undefined {
  const [first] = skipped
  if (!first) return undefined
  emit({ type: 'items-skipped', collection: name, items: skipped.length })
  const count = skipped.length === 1 ? 'Skipped 1 item' : `Skipped ${skipped.length} items, the first of them`
  return new HoldfastError('invalid-response', `${count}: ${first.message}`)
}
