import type { HoldfastError } from '../model/index.js'
import {
  collectionState,
  type Draft,
  feedState,
  type ListingProgress,
  listingProgress,
  storedError,
} from '../storage/index.js'
import type { PullContext, PullScope } from './pull-context.js'
import { type Page, Reader } from './reader.js'
import { countKept, type Skipped, skippedError } from './skipped.js'

/** One run of a pull, from when it gets a slot. It holds the state that the steps share, and records the result. */
export class PullRun {
  readonly services: PullContext
  readonly scope: PullScope
  readonly reader: Reader
  readonly #controller = new AbortController()
  readonly #startedAt = performance.now()
  /** The listing whose absent rows are still to be checked. */
  listing: Listing | undefined
  /** If this run resumed an earlier listing: the time at which that listing started. */
  resumedFrom: number | undefined
  hasRelisted = false
  #items = 0
  #marked: Promise<void> | undefined

  constructor(services: PullContext, scope: PullScope) {
    this.services = services
    this.scope = scope
    this.reader = new Reader(services, scope.model, this.#controller.signal)
    services.emit({ type: 'pull-started', collection: scope.model.name })
  }

  get isStopped(): boolean {
    return this.#controller.signal.aborted
  }

  stop(): void {
    this.#controller.abort()
  }

  /** As `Reader.store`, and reports the progress. */
  async store(page: Page, finish?: (draft: Draft) => unknown): Promise<number> {
    const { model } = this.scope
    // From now on, the clean-up of unused lists must leave this collection's rows alone.
    this.#marked ??= this.services.journal.write(async (draft) => {
      const state = await draft.document(collectionState(model.name))
      if (!state?.isPulled) draft.putDocument(collectionState(model.name), { ...state, isPulled: true })
    })
    await this.#marked
    const skipped = await this.reader.store(page, finish, model.remote.hasFeed)
    this.#items += page.items.length + page.deleted.length
    this.services.emit({ type: 'pull-progress', collection: model.name, items: this.#items })
    return skipped
  }

  /** `wasAsked` is true if the app asked for this pull, and false if the client started it by itself. */
  async recordSuccess(wasAsked: boolean): Promise<void> {
    const { journal, emit, now } = this.services
    const { model } = this.scope
    const { count, reason } = this.reader.skipped
    const kept: Skipped = model.remote.hasFeed ? await journal.write((draft) => countKept(draft, model)) : { count: 0 }
    const error = skippedError(emit, model, { count: count + kept.count, reason: reason ?? kept.reason })
    await journal.write(async (draft) => {
      draft.putDocument(collectionState(model.name), {
        isPulled: true,
        lastSyncedAt: this.resumedFrom ?? now(),
        error: error && storedError(error),
      })
      if (wasAsked) await this.#noteAsked(draft)
    })
    emit({
      type: 'pull-finished',
      collection: model.name,
      items: this.#items,
      durationMs: performance.now() - this.#startedAt,
    })
  }

  async recordFailure(error: HoldfastError, wasAsked: boolean): Promise<void> {
    const { journal, emit } = this.services
    const { model, params } = this.scope
    emit({ type: 'pull-failed', collection: model.name, code: error.code, httpStatus: error.httpStatus })
    const record = async (draft: Draft): Promise<void> => {
      const document = collectionState(model.name)
      draft.putDocument(document, { ...(await draft.document(document)), isPulled: true, error: storedError(error) })
      if (wasAsked) await this.#noteAsked(draft)
      // The resource that the parameters name no longer exists, so stop following its feed.
      if (error.code === 'not-found' || error.httpStatus === 404)
        draft.putDocument(feedState(model.name, params), undefined)
      // Keep the listing's progress only if a later retry may succeed. Otherwise the next pull starts from the first
      // page.
      const hasFailedRow =
        !!this.listing && !!error.httpStatus && !this.services.gateway.heldUntil() && error.httpStatus !== 429
      if (!this.isTransient(error) || hasFailedRow) draft.putDocument(listingProgress(model.name, params), undefined)
    }
    // If the store is what failed, the caller still gets the first error.
    await journal.write(record).catch(() => {})
  }

  /** Whether the same pull may succeed later. */
  isTransient({ code, httpStatus = 0 }: HoldfastError): boolean {
    if (code !== 'request-failed') return false
    return (
      httpStatus < 400 ||
      httpStatus >= 500 ||
      [408, 421, 425, 429].includes(httpStatus) ||
      !!this.services.gateway.heldUntil()
    )
  }

  async #noteAsked(draft: Draft): Promise<void> {
    const { model, params } = this.scope
    const document = feedState(model.name, params)
    const feed = model.remote.hasFeed ? await draft.document(document) : undefined
    if (feed) draft.putDocument(document, { ...feed, askedAt: this.services.journal.clock })
  }
}

/** A listing that has stored its last page. */
export interface Listing extends ListingProgress {
  /**
   * An unlisted row may still exist, so none is removed without a read. Set if the listing was resumed, can shift,
   * skipped items or follows an expired cursor.
   */
  isUnsure: boolean
  /** The listing stands in for the feed, because the feed's cursor has expired or `relistEveryMs` has passed. */
  isRelisting: boolean
  /** The listing's progress is in the database, and must be removed when the pull ends. */
  isStored: boolean
}
