import type { Model } from '../model/index.js'
import { type Delivery, readsOf, receive, reviewEchoes, SentCreates, type SkippedItem } from '../replica/index.js'
import { type Draft, isSettled, type PlannedChange, type StoredRow } from '../storage/index.js'
import type { StoredParts } from './known-pages.js'
import type { PullContext } from './pull-context.js'
import { keepSkipped } from './skipped.js'

/** The first commit of a large page is small, so that the store can start while the main thread prepares the next. */
const FIRST_COMMIT_ROWS = 500
/**
 * Each commit rewrites much of every index, so a few large commits are cheaper than many small ones. This limit lets
 * the user's own writes get in between.
 */
export const MAX_COMMIT_ROWS = 2_000
/** Large rows go in smaller commits, because each commit holds several copies of its rows in memory. */
const MAX_COMMIT_BYTES = 2 ** 20

/** What there is to store of one response. */
export interface PageContent extends Delivery {
  /** The items that had no usable id, or that the remote refused. */
  unusable?: SkippedItem[]
  /** The same for a response with the same bytes. */
  digest?: string
  /** The size of the response. */
  bytes?: number
}

/** Runs in the commit that stores the last rows of a response, so that a cursor never runs ahead of its data. */
export type Finish = (draft: Draft) => unknown

/** Commits the pages of one pull, or of one load of a pager. */
export class PageWriter {
  readonly #services: PullContext
  readonly #model: Model
  readonly #signal: AbortSignal
  readonly #creates: SentCreates

  constructor(services: PullContext, model: Model, signal: AbortSignal) {
    this.#services = services
    this.#model = model
    this.#signal = signal
    this.#creates = new SentCreates(model)
  }

  isRepeat(page: PageContent): boolean {
    return !!this.#storedPartsOf(page)?.size
  }

  /** Returns the items that were skipped. With `keepsSkipped`, those are kept in the database. */
  async store(page: PageContent, finish: Finish | undefined, keepsSkipped: boolean): Promise<SkippedItem[]> {
    const { journal } = this.#services
    const changes = this.#changesFor(page, finish, keepsSkipped)
    const only = rangesOf(page).length === 1 && changes.next().value
    return only ? journal.write(only.change, only.reads) : (await journal.writeInTurn(changes)).flat()
  }

  *#changesFor(
    page: PageContent,
    finish: Finish | undefined,
    keepsSkipped: boolean,
  ): Generator<PlannedChange<SkippedItem[]>, void> {
    const model = this.#model
    const { items, deleted, missing = [], stamp, askedAt, unusable = [] } = page
    const storedParts = this.#storedPartsOf(page)
    for (const [start, end] of rangesOf(page)) {
      const part = {
        items: items.slice(start, end),
        deleted: deleted.slice(start, end),
        missing: missing.slice(start, end),
        stamp,
        askedAt,
      }
      const storedAt = storedParts?.get(start)
      const change = async (draft: Draft): Promise<SkippedItem[]> => {
        this.#signal.throwIfAborted()
        const ids = part.items.map(({ id }) => id)
        const isUnchanged = storedAt !== undefined && (await draft.restampIfUnwritten(model.name, ids, storedAt))
        const refused = isUnchanged ? [] : await this.#receive(draft, part, start, storedParts)
        const skipped = start === 0 ? [...unusable, ...refused] : refused
        if (keepsSkipped) keepSkipped(draft, model, skipped, stamp)
        if (end >= sizeOf(page)) await finish?.(draft)
        return skipped
      }
      yield { change, reads: storedAt === undefined ? readsOf(model, part, this.#creates) : [] }
    }
  }

  async #receive(draft: Draft, part: Delivery, start: number, storedParts?: StoredParts): Promise<SkippedItem[]> {
    const { journal, models, now } = this.#services
    const skipped = await receive(draft, this.#model, part, now(), this.#creates)
    const rows = part.items.map(({ id }) => draft.withId(this.#model.name, id))
    if (rows.some((row) => row?.withheld)) reviewEchoes(draft, models)
    draft.afterCommit(() => {
      // A later change in the same commit may have replaced a row.
      const showsItem = (row: StoredRow | undefined): boolean => {
        const last = row && draft.loaded(row.key)
        return !!last?.copy && last.copy === row?.copy && isSettled(last)
      }
      if (storedParts && skipped.length === 0 && rows.every(showsItem)) storedParts.set(start, journal.clock)
      else storedParts?.delete(start)
    })
    return skipped
  }

  #storedPartsOf({ digest, items, deleted }: PageContent): StoredParts | undefined {
    if (digest === undefined || items.length === 0 || deleted.length > 0) return undefined
    return this.#services.knownPages?.partsOf(this.#model, digest)
  }
}

function sizeOf({ items, deleted, missing = [] }: Delivery): number {
  return Math.max(items.length, deleted.length, missing.length, 1)
}

/** Divides a page's rows among commits. */
function rangesOf(page: PageContent): [start: number, end: number][] {
  const size = sizeOf(page)
  const most = Math.min(MAX_COMMIT_ROWS, Math.ceil((size * MAX_COMMIT_BYTES) / (page.bytes ?? 0)))
  const ranges: [number, number][] = []
  for (let start = 0; start < size; ) {
    const end = start + Math.min(Math.max(start, FIRST_COMMIT_ROWS), most)
    ranges.push([start, end])
    start = end
  }
  return ranges
}
