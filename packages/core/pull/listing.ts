import { HoldfastError } from '../model/index.js'
import { isWithin } from '../replica/index.js'
import { type ListingProgress, listingProgress } from '../storage/index.js'
import { CursorLoopDetector } from './cursor-loop-detector.js'
import { MAX_COMMIT_ROWS } from './page-writer.js'
import type { Listing, PullRun } from './pull-run.js'
import { CursorExpired, type Page } from './reader.js'

const PAGE_SIZE = 100
/** A listing that stopped longer ago than this starts again, since its pages are too old to build on. */
const RESUME_WITHIN_MS = 60 * 60 * 1000

/** Stores every page of the list. If an earlier listing was cut off, this goes on from where that one stopped. */
export async function listAll(run: PullRun, isRelisting: boolean): Promise<Listing> {
  const { journal, now } = run.services
  const { model, params } = run.scope
  const stored = await journal.inspect((draft) => draft.document(listingProgress(model.name, params)))
  const resumed = isWithin(RESUME_WITHIN_MS, stored?.at, now()) ? stored : undefined
  try {
    return await listFrom(run, resumed, !!stored, isRelisting)
  } catch (error) {
    // Some servers refuse an old cursor with another status than 410, so any refusal of a resumed listing starts it
    // again.
    const isRefused = error instanceof HoldfastError && error.code === 'request-failed' && !run.isTransient(error)
    if (error instanceof CursorExpired || (resumed && isRefused)) return listFrom(run, undefined, true, isRelisting)
    throw error
  }
}

/** Fetches the first page, then the pages after it, and then any pages before it. */
async function listFrom(
  run: PullRun,
  resumed: ListingProgress | undefined,
  wasStored: boolean,
  isRelisting: boolean,
): Promise<Listing> {
  const { journal, emit, now } = run.services
  const { model, params } = run.scope
  const loops = new CursorLoopDetector(model.name, emit)
  let progress = resumed ?? { startedAt: now(), at: now(), startStamp: journal.clock }
  let isStored = wasStored
  let hasSkipped = false
  run.resumedFrom = resumed?.startedAt

  // Pages that have come before bring only new stamps, so many of them are stored in one commit.
  const repeats: Page[] = []
  async function storeRepeats(): Promise<void> {
    const counts = await Promise.all(repeats.splice(0).map((page) => run.store(page)))
    hasSkipped ||= counts.some((count) => count > 0)
  }

  for (let isFirst = !resumed; isFirst || (progress.next ?? progress.previous) !== undefined; isFirst = false) {
    const backwards = !isFirst && progress.next === undefined
    const cursor = backwards ? progress.previous : progress.next
    const page = await run.reader.fetch({ kind: 'list', params, cursor, backwards, pageSize: PAGE_SIZE })
    const onward = backwards ? page.previous : page.next
    const next = {
      ...progress,
      at: now(),
      next: backwards ? undefined : page.next,
      previous: backwards || isFirst ? page.previous : progress.previous,
    }
    // Progress is stored from the second page that has items. A shorter list is cheap to fetch again, and is then
    // fresh.
    isStored ||= !isFirst && page.items.length > 0 && (next.next ?? next.previous) !== undefined
    const isLast = (next.next ?? next.previous) === undefined
    const rows = [...repeats, page].reduce((sum, { items }) => sum + items.length, 0)
    if (!isLast && rows < MAX_COMMIT_ROWS && run.reader.isRepeat(page)) repeats.push(page)
    else {
      await storeRepeats()
      const skipped = await run.store(
        page,
        isStored ? (draft) => draft.putDocument(listingProgress(model.name, params), next) : undefined,
      )
      // A skipped item's row looks unlisted although it exists, so the listing must not remove rows.
      hasSkipped ||= skipped > 0
    }
    loops.check(cursor, page, onward)
    loops.add(cursor, page)
    progress = next
  }
  return {
    ...progress,
    isStored,
    isRelisting,
    isUnsure: !!resumed || !!model.remote.listsCanShift || isRelisting || hasSkipped,
  }
}
