import { allRows } from '../inspections.js'
import { check } from '../page/measure.js'
import { expectedScreen, ScreenList, screenText } from '../page/screen.js'
import * as peers from '../peers/queries/index.js'
import type { Screen, ScreenPeer } from '../peers/queries/peer.js'
import type { Case, Workload } from '../workload.js'
import { seeded } from './seeded.js'

/** Without a reference to the screen, the garbage collector could free the rows whose size is being measured. */
const openScreens: Screen[] = []

function opening(name: string, database: string, peer: ScreenPeer): Case {
  return {
    name,
    ...seeded(database, peer),
    async run(trial) {
      trial.api.setOnline(false)
      const { openScreen } = await peer()
      const list = new ScreenList()
      const ms = await trial.time(async () => {
        const [, screen] = await Promise.all([list.filled(), openScreen(trial, list.show)])
        openScreens.push(screen)
      })
      const firstLines = list.lines
      const heap = await trial.heapMegabytes()
      check('the first screen', screenText(firstLines), screenText(expectedScreen(allRows())))
      return { ms, heap }
    },
  }
}

const [indexedDb, sqlite] = ['TanStack DB, IndexedDB', 'TanStack DB, SQLite on demand']
const noQuery = 'holdfast, opening with no query'
const work = 'Open to 50 inspections, with sites and counts'
const heap = { work: 'Heap, with that screen open', metric: 'heap', unit: 'MB' }

/** In a new page whose scripts have loaded: from opening the database until the live screen is laid out. */
export const screenOpen: Workload = {
  rounds: 5,
  keepsProfile: true,
  cases: [
    opening('holdfast', 'holdfast', peers.holdfast),
    {
      name: noQuery,
      ...seeded('holdfast', peers.holdfast),
      async run(trial) {
        trial.api.setOnline(false)
        const { clientOf } = await peers.holdfast()
        return { ms: await trial.time(() => clientOf(trial).ready()) }
      },
    },
    opening('Dexie', 'dexie', peers.dexie),
    opening(indexedDb, 'tanstack-indexeddb', peers.tanstackIndexedDb),
    opening(sqlite, 'tanstack-sqlite', peers.tanstackSqlite),
  ],
  comparisons: [
    { work, against: indexedDb, target: { faster: 5 } },
    { work, against: sqlite, target: { faster: 5 } },
    { work, against: 'Dexie', target: { faster: 1 } },
    { work, against: noQuery },
    { ...heap, against: indexedDb, target: { faster: 5 } },
    { ...heap, against: sqlite, target: { faster: 5 } },
    { ...heap, against: 'Dexie' },
  ],
}
