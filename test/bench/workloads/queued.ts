import { filter, firstValueFrom, skip } from 'rxjs'
import { check, pause, timeEach } from '../page/measure.js'
import * as peers from '../peers/index.js'
import { typical } from '../statistics.js'
import { tasksFrom } from '../tasks.js'
import type { Case, Trial, Workload } from '../workload.js'

const WARM_UP = 100
const WRITES = 200
const SENDS = 500
const FILL_STEP = 2000
const IDLE_SECONDS = 3

/** Counts the page's timer callbacks from now on. */
function countTimers(): { fired: number } {
  const count = { fired: 0 }
  for (const name of ['setTimeout', 'setInterval'] as const) {
    const schedule = window[name].bind(window)
    const counted = (callback: (...values: unknown[]) => void, ms?: number, ...values: unknown[]): number =>
      schedule(() => {
        count.fired++
        callback(...values)
      }, ms)
    Object.assign(window, { [name]: counted })
  }
  return count
}

/** Opens a client offline, and brings its outbox up to `size`, which replaces what the last round sent. */
async function openWithBacklog(trial: Trial, size: number) {
  const { clientOf, queuedIn } = await peers.holdfast()
  trial.api.setOnline(false)
  const client = clientOf(trial)
  for (let queued = await queuedIn(client); queued < size; queued += FILL_STEP) {
    // The clock keeps these ranks apart from those of earlier rounds.
    const tasks = tasksFrom(Date.now() * FILL_STEP, Math.min(FILL_STEP, size - queued))
    await Promise.all(tasks.map((task) => client.collections.tasks.create(task)))
  }
  check('the number of queued operations', await queuedIn(client), size)
  return { client, queued: () => queuedIn(client) }
}

function backlog(name: string, size: number): Case {
  return {
    name,
    async prepare(trial) {
      const { queued } = await openWithBacklog(trial, size)
      const filledHeap = await trial.heapMegabytes()
      check('the number of queued operations', await queued(), size)
      return { filledHeap }
    },
    async run(trial) {
      const { api } = trial
      const timers = countTimers()
      const { client, queued } = await openWithBacklog(trial, size)
      const { tasks } = client.collections

      for (const task of tasksFrom(0, WARM_UP)) await tasks.create(task)
      const writeMs = typical(await timeEach(trial, tasksFrom(WARM_UP, WRITES), (task) => tasks.create(task)))
      check('the number of queued operations', await queued(), size + WARM_UP + WRITES)

      const firedBefore = timers.fired
      await pause(IDLE_SECONDS * 1000)
      // One of the timers is the pause itself.
      const timersPerSecond = (timers.fired - firedBefore - 1) / IDLE_SECONDS

      await api.setUp({})
      const confirmed$ = client.events$.pipe(filter(({ type }) => type === 'operation-confirmed'))
      const sendingMs = await trial.time(() => {
        api.setOnline(true)
        return firstValueFrom(confirmed$.pipe(skip(SENDS - 1)))
      })
      api.setOnline(false)
      const heap = await trial.heapMegabytes()
      check(`whether the server has ${SENDS} tasks`, (await api.received()).distinct >= SENDS, true)
      check(`whether ${SENDS} have left the outbox`, (await queued()) <= size + WARM_UP + WRITES - SENDS, true)
      await client.close()
      return { writeMs, sendMs: sendingMs / SENDS, heap, timersPerSecond }
    },
  }
}

const [of, against] = ['holdfast, 100,000 queued', 'holdfast, 10,000 queued']

/** Writing, idling and sending with a long outbox. The server has no latency, so that the client's cost shows. */
export const queued: Workload = {
  rounds: 3,
  cases: [backlog(against, 10_000), backlog(of, 100_000)],
  comparisons: [
    { work: '100,000 queued: one write', of, against, metric: 'writeMs', target: { within: 1.3 } },
    { work: '100,000 queued: one send', of, against, metric: 'sendMs', target: { within: 1.3 } },
    { work: '100,000 queued: heap after writing them', of, metric: 'filledHeap', unit: 'MB', target: { atMost: 50 } },
    { work: '100,000 queued: heap in mid-drain', of, metric: 'heap', unit: 'MB', target: { atMost: 50 } },
    { work: '100,000 queued: timers while offline', of, metric: 'timersPerSecond', unit: '/s', target: { atMost: 2 } },
  ],
}
