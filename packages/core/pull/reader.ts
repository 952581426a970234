import { type Answer, failureOf, pageOf, readRow, requestFailed, requestFor } from '../http/index.js'
import {
  abortable,
  bigIntegersIn,
  HoldfastError,
  type Intent,
  type Item,
  invalidResponse,
  isServerId,
  itemOf,
  type Model,
  NOT_AN_ID,
  Pacer,
  type Params,
  type RemotePage,
  type ServerId,
} from '../model/index.js'
import { NotOnServer, type SkippedItem, withServerIds } from '../replica/index.js'
import { type Draft, selectStaleIds } from '../storage/index.js'
import { type Finish, type PageContent, PageWriter } from './page-writer.js'
import type { PullContext } from './pull-context.js'
import type { Skipped } from './skipped.js'

/** One response to a list or a feed. */
export type Page = Required<Pick<PageContent, 'unusable'>> & PageContent & Omit<RemotePage, 'items' | 'deleted'>

/** With more items than this, other tasks get a turn between parsing the body and reading its items. */
const MANY_ITEMS = 500

/** The server no longer knows a cursor. */
export class CursorExpired extends HoldfastError {}

/** The requests and commits of one pull, or of one load of a pager. */
export class Reader {
  /** How many items were skipped, and the first reason. */
  readonly skipped: Skipped = { count: 0 }
  readonly #services: PullContext
  readonly #model: Model
  readonly #signal: AbortSignal
  readonly #writer: PageWriter
  #identified: Promise<void> | undefined

  constructor(services: PullContext, model: Model, signal: AbortSignal) {
    this.#services = services
    this.#model = model
    this.#signal = signal
    this.#writer = new PageWriter(services, model, signal)
  }

  /** Fetches one page. A list whose parameter names a row that the server does not have yet is empty. */
  async fetch(asked: Intent): Promise<Page> {
    const { gateway, journal, emit, now } = this.#services
    const model = this.#model
    const params = await this.#serverParams(asked.params)
    if (!params) return { items: [], deleted: [], unusable: [], stamp: journal.clock }

    const intent = { ...asked, params }
    const call = { request: requestFor(model, intent), intent, purpose: 'read', model } as const
    const [stamp, askedAt, reply] = await this.#inSlot(
      async () => [journal.clock, now(), await gateway.send(call, this.#signal)] as const,
    )
    if (reply.verdict === 'cursor-expired' && intent.cursor !== undefined) {
      emit({ type: 'cursor-fault', collection: model.name, fault: 'expired' })
      throw new CursorExpired('request-failed', `${model.name}: the cursor has expired.`, {
        httpStatus: reply.error.httpStatus,
      })
    }
    if (reply.verdict !== 'confirmed') throw requestFailed(model.name, reply.error)
    return { ...(await this.#parse(reply.answer, intent, stamp)), askedAt }
  }

  /**
   * Stores a page, in several commits if it is large, and returns how many items it had to skip. With `keepsSkipped`
   * those are kept in the database, and otherwise they are counted in `skipped`.
   */
  async store(page: PageContent, finish?: Finish, keepsSkipped = false): Promise<number> {
    const skipped = await this.#writer.store(page, finish, keepsSkipped)
    if (!keepsSkipped) for (const { error } of skipped) this.#skip(error)
    return skipped.length
  }

  /** Whether the same bytes have been stored before, so that storing them is likely to change nothing. */
  isRepeat(page: Page): boolean {
    return this.#writer.isRepeat(page)
  }

  /**
   * Reads one row and stores the result. Returns an error if the server refuses the read or the response is unusable,
   * and throws for other failures, such as a network error.
   */
  async readOne(id: ServerId, finish?: Finish): Promise<HoldfastError | undefined> {
    const reading = await this.#inSlot(() => readRow(this.#services, this.#model, id, this.#signal))
    const { found, stamp, askedAt, fault, reply } = reading
    const failure = found ? undefined : (failureOf(this.#model, reading) as HoldfastError)
    if (failure && !fault && reply?.verdict !== 'rejected') throw failure
    const items = typeof found === 'object' ? [found] : []
    await this.store({ items, deleted: [], missing: found === 'gone' ? [id] : [], stamp, askedAt }, finish)
    return failure
  }

  /** Reads these rows, a few at a time. A row that the server refuses to show stays as it is, and counts as skipped. */
  async readEach(ids: ServerId[], finish?: (draft: Draft, id: ServerId) => unknown): Promise<void> {
    // The loops share one generator. A loop that throws closes it, which ends the other loops too.
    const unread = (function* () {
      yield* ids
    })()
    const readOn = async (): Promise<void> => {
      for (const id of unread) {
        const failure = await this.readOne(id, finish && ((draft) => finish(draft, id)))
        if (failure) this.#skip(failure)
      }
    }
    // Wait for all loops even if one fails, so that responses in flight are stored and need not be requested again.
    const loops = await Promise.allSettled(
      Array.from({ length: Math.min(this.#services.concurrency, ids.length) }, readOn),
    )
    for (const loop of loops) if (loop.status === 'rejected') throw loop.reason
  }

  /**
   * Reads the collection's stale rows again. A row becomes stale when a read lags or overlaps another request, for
   * example.
   */
  async rereadStale(): Promise<void> {
    const { name, remote } = this.#model
    // A route that contains fields of the row cannot be built from an id alone.
    const [rows = []] = await this.#services.journal.read(selectStaleIds(name, !!remote.routeFields?.length))
    await this.readEach(rows.map(({ id }) => id as ServerId))
  }

  async #parse(answer: Answer, intent: Intent, stamp: number): Promise<Page> {
    const model = this.#model
    const { bigIntegers, digest } = answer
    const { items: raws, deleted = [], ...cursors } = pageOf(model, answer, intent)
    // An item that appears twice keeps its first position and its last content.
    const items = new Map<string, Item>()
    const unusable: SkippedItem[] = []
    const pacer = new Pacer()
    // Parsing a large body has been a long task already.
    if (raws.length > MANY_ITEMS) await pacer.pause()
    for (const raw of raws) {
      if (pacer.isDue()) await pacer.pause()
      try {
        const item = itemOf(model, raw, { bigIntegers })
        items.set(String(item.id), item)
      } catch (error) {
        unusable.push({ raw, bigIntegers: bigIntegersIn(raw, bigIntegers), error: error as HoldfastError })
      }
    }
    for (const _ of deleted.filter((id) => !isServerId(id)))
      this.#skip(invalidResponse(model, `a deleted item's id ${NOT_AN_ID}`))
    return {
      ...cursors,
      stamp,
      items: [...items.values()],
      deleted: deleted.filter(isServerId),
      unusable,
      bytes: digest?.length,
      digest: intent.kind === 'list' ? digest?.toString() : undefined,
    }
  }

  async #inSlot<T>(request: () => Promise<T>): Promise<T> {
    await this.#identify()
    const result = await this.#services.limiter.run('read', request, this.#signal)
    this.#signal.throwIfAborted()
    return result
  }

  #skip(error: HoldfastError): void {
    this.skipped.count++
    this.skipped.reason ??= error.message
  }

  async #serverParams(params: Params = {}): Promise<Params | undefined> {
    try {
      return await this.#services.journal.inspect((draft) => withServerIds(draft, this.#model, params))
    } catch (error) {
      if (error instanceof NotOnServer) return undefined
      throw error
    }
  }

  #identify(): Promise<void> {
    const refuse = (message: string): Promise<never> =>
      Promise.reject(requestFailed(this.#model.name, { category: 'auth', message }))
    this.#identified ??= abortable(this.#services.authenticator.isOurs(), this.#signal).then(
      (isOurs) => (isOurs ? undefined : refuse('This account is not signed in.')),
      () => (this.#signal.aborted ? Promise.reject(this.#signal.reason) : refuse('The session could not be checked.')),
    )
    return this.#identified
  }
}
