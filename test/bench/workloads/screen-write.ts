import { allRows } from '../inspections.js'
import { check } from '../page/measure.js'
import { expectedScreen, ScreenList, screenText } from '../page/screen.js'
import * as peers from '../peers/queries/index.js'
import { type Change, type Line, type ScreenPeer, SHOWN } from '../peers/queries/peer.js'
import { typical } from '../statistics.js'
import type { Case, Trial, Workload } from '../workload.js'
import { seeded } from './seeded.js'

const WARM_UP = 10
const WRITES = 30

/** A write, and the lines that the screen must show after it. */
interface Step {
  change: Change
  after: Line[]
}

/** Times each write until the screen shows it. Each is undone before the next, so the stored rows stay the same. */
async function timeWrites(trial: Trial, list: ScreenList, steps: Step[]): Promise<number> {
  const showing = (lines: Line[]): Promise<number> => {
    const expected = screenText(lines)
    return list.shows((shown) => screenText(shown) === expected)
  }
  const before = list.lines
  const times: number[] = []
  await trial.time(async () => {
    for (const { change, after } of steps.slice(0, WARM_UP + WRITES)) {
      const updated = showing(after)
      const startedAt = performance.now()
      const [shownAt, write] = await Promise.all([updated, change()])
      times.push(shownAt - startedAt)
      await Promise.all([showing(before), write.cancel()])
    }
  })
  check('the number of writes', times.length, WARM_UP + WRITES)
  return typical(times.slice(WARM_UP))
}

function withCount(lines: Line[], index: number, step: number): Line[] {
  return lines.with(index, { ...lines[index]!, openCount: lines[index]!.openCount + step })
}

function closing(name: string, database: string, peer: ScreenPeer): Case {
  return {
    name,
    ...seeded(database, peer),
    async run(trial) {
      trial.api.setOnline(false)
      const shown = expectedScreen(allRows())
      const list = new ScreenList()
      const [, screen] = await Promise.all([list.filled(), (await peer()).openScreen(trial, list.show)])
      check('the first screen', screenText(list.lines), screenText(shown))
      const steps: Step[] = []
      for (const [
        index,
        {
          openIds: [id],
        },
      ] of shown.entries())
        if (id) steps.push({ change: await screen.closing(id), after: withCount(shown, index, -1) })
      return { editMs: await timeWrites(trial, list, steps) }
    },
  }
}

/** Opens holdfast on one of its two lists, and returns a timer for each write that only holdfast is measured on. */
async function openHoldfast(trial: Trial, watch: 'watchScreen' | 'watchPlainList') {
  trial.api.setOnline(false)
  const texts = allRows()
    .findings.slice(0, SHOWN)
    .map(({ text }) => text)
  const peer = await peers.holdfast()
  const client = peer.clientOf(trial)
  const { inspections, findings } = client.collections
  const list = new ScreenList()
  peer[watch](client).subscribe(list.show)
  await list.filled()
  const { lines } = list
  const rows = await inspections.find({ orderBy: { dueAt: 'asc' }, limit: SHOWN })
  const timerOf = (step: (row: (typeof rows)[number], index: number) => Step) => () =>
    timeWrites(trial, list, rows.map(step))
  const title = 'Changed'
  return {
    rename: timerOf(({ key }, index) => ({
      change: () => inspections.update(key, { title }),
      after: lines.with(index, { ...lines[index]!, title }),
    })),
    addInspection: timerOf(({ data }, index) => ({
      change: () => inspections.create({ title, siteId: data.siteId, dueAt: -1 }),
      after: [{ title, site: lines[index]!.site, openCount: 0 }, ...lines.slice(0, -1)],
    })),
    addFinding: timerOf(({ key }, index) => ({
      change: () => findings.create({ inspectionId: key, text: texts[index]!, open: true }),
      after: withCount(lines, index, 1),
    })),
  }
}

const [adding, plain] = ['holdfast, adding', 'holdfast, a plain list']
const [indexedDb, sqlite] = ['TanStack DB, IndexedDB', 'TanStack DB, SQLite on demand']
const edit = { work: 'Close a finding, until the screen shows it', metric: 'editMs' }
const add = { of: adding, against: plain, theirMetric: 'addMs', target: { within: 2 } }

/** From one write until the screen is laid out again. The plain list has the same 50 inspections, and no includes. */
export const screenWrite: Workload = {
  rounds: 5,
  keepsProfile: true,
  cases: [
    closing('holdfast', 'holdfast', peers.holdfast),
    {
      name: adding,
      ...seeded('holdfast', peers.holdfast),
      async run(trial) {
        const { addInspection, addFinding } = await openHoldfast(trial, 'watchScreen')
        return { findingMs: await addFinding(), addMs: await addInspection() }
      },
    },
    {
      name: plain,
      ...seeded('holdfast', peers.holdfast),
      async run(trial) {
        const { rename, addInspection } = await openHoldfast(trial, 'watchPlainList')
        return { editMs: await rename(), addMs: await addInspection() }
      },
    },
    closing('Dexie', 'dexie', peers.dexie),
    { ...closing(indexedDb, 'tanstack-indexeddb', peers.tanstackIndexedDb), maxRounds: 3 },
    { ...closing(sqlite, 'tanstack-sqlite', peers.tanstackSqlite), maxRounds: 3 },
  ],
  comparisons: [
    { ...edit, against: plain, target: { within: 2 } },
    ...['Dexie', indexedDb, sqlite].map((against) => ({ ...edit, against })),
    { work: 'Add a finding, until the screen shows it', metric: 'findingMs', ...add },
    { work: 'Add an inspection, until the screen shows it', metric: 'addMs', ...add },
  ],
}
