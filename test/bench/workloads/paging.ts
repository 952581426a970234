import { filter, firstValueFrom } from 'rxjs'
import { check, timeEach } from '../page/measure.js'
import * as peers from '../peers/index.js'
import { typical } from '../statistics.js'
import type { Case, Trial, Workload } from '../workload.js'

const PAGE_SIZE = 100
const FILL_PAGE_SIZE = 2500
const STORED_PAGES = 40
const FETCHED_PAGES = 10

/** Opens the list that the case's database holds, from a server that always has more. */
async function openList(trial: Trial, pageSize: number) {
  const { clientOf } = await peers.holdfast()
  await trial.api.setUp({ listed: Number.MAX_SAFE_INTEGER })
  const client = clientOf(trial, { isIndexed: true, sizeParam: 'limit' })
  const { tasks } = client.collections
  const pager = tasks.pager({ orderBy: { rank: 'asc' }, pageSize, maxSize: 3 * pageSize, staleAfterMs: 3_600_000 })
  const loaded$ = pager.state$.pipe(filter(({ rows, refresh }) => rows.length > 0 && refresh.status !== 'loading'))
  /** The number of rows up to the end of the window. */
  const reach = async (): Promise<number> => (await firstValueFrom(loaded$)).rows.at(-1)!.data.rank + 1
  /** Returns the new reach. */
  async function nextPage(): Promise<number> {
    const before = await reach()
    await pager.append()
    check('the end of the window', await reach(), before + pageSize)
    return before + pageSize
  }
  const stored = async (): Promise<number> =>
    (await tasks.find({ orderBy: { rank: 'desc' }, limit: 1 }))[0]!.data.rank + 1
  return { reach, nextPage, stored }
}

function scrolling(name: string, rows: number): Case {
  return {
    name,
    async prepare(trial) {
      const list = await openList(trial, FILL_PAGE_SIZE)
      while ((await list.reach()) < rows) await list.nextPage()
      check('the number of stored rows', await list.stored(), rows)
      return {}
    },
    async run(trial) {
      const list = await openList(trial, PAGE_SIZE)
      const stored = await list.stored()
      while ((await list.reach()) < stored - STORED_PAGES * PAGE_SIZE) await list.nextPage()
      const timePages = async (length: number): Promise<number> =>
        typical(await timeEach(trial, Array.from({ length }), list.nextPage))

      const storedMs = await timePages(STORED_PAGES)
      check('the number of stored rows', await list.stored(), stored)
      const fetchedMs = await timePages(FETCHED_PAGES)
      check('the number of stored rows', await list.stored(), stored + FETCHED_PAGES * PAGE_SIZE)
      return { storedMs, fetchedMs }
    },
  }
}

const [of, against] = ['holdfast, 100,000 rows', 'holdfast, 10,000 rows']
const target = { within: 1.5 }

/** A pager scrolls to the far end of what is stored, and then on through pages from the server. */
export const paging: Workload = {
  rounds: 3,
  cases: [scrolling(against, 10_000), scrolling(of, 100_000)],
  comparisons: [
    { work: 'Next page of a 100,000-row list, from SQLite', of, against, metric: 'storedMs', target },
    { work: 'Next page of a 100,000-row list, from the server', of, against, metric: 'fetchedMs', target },
  ],
}
