import { failureOf, pageOf, readRow, requestFailed, requestFor } from '../http/index.js'
import {
  abortable,
  HoldfastError,
  type Intent,
  type Item,
  invalidResponse,
  isServerId,
  itemOf,
  type Model,
  NOT_AN_ID,
  type Params,
  type RemotePage,
  type ServerId,
} from '../model/index.js'
import { type Delivery, NotOnServer, receive, withServerIds } from '../replica/index.js'
import { type Draft, selectStaleIds } from '../storage/index.js'
import type { PullContext } from './pull-context.js'

/** A commit of this many rows keeps the main thread's tasks short, and lets the user's writes in between. */
const ROWS_PER_COMMIT = 1_000

export type Page = Delivery & Omit<RemotePage, 'items' | 'deleted'>

/** The server no longer knows a cursor. */
export class CursorExpired extends HoldfastError {}

/** The requests and commits of one pull, or of one load of a pager. */
export class Reader {
  /** Why items were skipped. */
  readonly skipped: HoldfastError[] = []
  readonly #services: PullContext
  readonly #model: Model
  readonly #signal: AbortSignal
  #identified: Promise<void> | undefined

  constructor(services: PullContext, model: Model, signal: AbortSignal) {
    this.#services = services
    this.#model = model
    this.#signal = signal
  }

  /** A list whose parameter names a row that the server does not have yet is empty. */
  async fetch(asked: Intent): Promise<Page> {
    const { gateway, journal, emit } = this.#services
    const model = this.#model
    const params = await this.#serverParams(asked.params)
    if (!params) return { items: [], deleted: [], stamp: journal.clock }
    await this.#identify()

    const [intent, stamp] = [{ ...asked, params }, journal.clock]
    const reply = await gateway.send(
      { request: requestFor(model, intent), intent, purpose: 'read', model },
      this.#signal,
    )
    this.#signal.throwIfAborted()
    if (reply.verdict === 'cursor-expired' && intent.cursor !== undefined) {
      emit({ type: 'cursor-fault', collection: model.name, fault: 'expired' })
      throw new CursorExpired('request-failed', `${model.name}: the cursor has expired.`, {
        httpStatus: reply.error.httpStatus,
      })
    }
    if (reply.verdict !== 'confirmed') throw requestFailed(model.name, reply.error)

    const { items, deleted = [], ...cursors } = pageOf(model, reply.answer, intent)
    const sound = items.flatMap((raw) => this.#orSkip(() => itemOf(model, raw)))
    // An item that comes twice stands in its first place, with its last content.
    const distinct = new Map<string, Item>(sound.map((item) => [String(item.id), item]))
    return {
      ...cursors,
      stamp,
      items: [...distinct.values()],
      deleted: deleted.flatMap((id) => this.#orSkip(() => deletedId(id))),
    }
  }

  /** Stores a page in bounded commits. `finish` joins the last one, so that a cursor never runs ahead of its data. */
  async store({ items, deleted, missing, stamp }: Delivery, finish?: (draft: Draft) => Promise<void>): Promise<void> {
    const size = Math.max(items.length, deleted.length, 1)
    for (let start = 0; start < size; start += ROWS_PER_COMMIT) {
      const end = start + ROWS_PER_COMMIT
      const part = { items: items.slice(start, end), deleted: deleted.slice(start, end), missing, stamp }
      const skipped = await this.#services.journal.write(async (draft) => {
        this.#signal.throwIfAborted()
        const skipped = await receive(draft, this.#model, part, this.#services.now())
        if (end >= size) await finish?.(draft)
        return skipped
      })
      this.skipped.push(...skipped)
    }
  }

  /** Reads these rows one by one. A row that the server refuses to show stays as it is. */
  async reread(ids: ServerId[]): Promise<void> {
    const one = async (id: ServerId): Promise<void> => {
      await this.#identify()
      const reading = await readRow(this.#services, this.#model, id, this.#signal)
      const { found, stamp, fault, reply } = reading
      this.#signal.throwIfAborted()
      if (found)
        return this.store(
          found === 'gone' ? { items: [], deleted: [], missing: [id], stamp } : { items: [found], deleted: [], stamp },
        )
      const failure = failureOf(this.#model, reading) as HoldfastError
      if (!fault && reply?.verdict !== 'rejected') throw failure
      this.skipped.push(failure)
    }
    // A loop that throws closes its generator, which ends the other loops too.
    const unread = (function* () {
      yield* ids
    })()
    const readOn = async (): Promise<void> => {
      for (const id of unread) await one(id)
    }
    await Promise.all(Array.from({ length: Math.min(this.#services.concurrency, ids.length) }, readOn))
  }

  /** Reads the rows whose answers crossed with other news. */
  async rereadStale(): Promise<void> {
    const [rows = []] = await this.#services.journal.read(selectStaleIds(this.#model.name))
    await this.reread(rows.map(({ id }) => id as ServerId))
  }

  stuck(): HoldfastError {
    const { name } = this.#model
    this.#services.emit({ type: 'cursor-fault', collection: name, fault: 'stuck' })
    return new HoldfastError(
      'invalid-response',
      `${name}: the server's cursor does not advance. Check the paging options.`,
    )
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

  #orSkip<T>(read: () => T): T[] {
    try {
      return [read()]
    } catch (error) {
      this.skipped.push(invalidResponse(this.#model, error))
      return []
    }
  }
}

function deletedId(id: unknown): ServerId {
  if (isServerId(id)) return id
  throw new Error(`a deleted item's id ${NOT_AN_ID}`)
}
