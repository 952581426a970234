import { check, pause } from '../page/measure.js'
import * as peers from '../peers/index.js'
import type { ReplicaPeer } from '../peers/peer.js'
import type { Case, Workload } from '../workload.js'

const ROWS = 10_000

/** The longest that the main thread kept a short timer waiting. Unlike a long-task entry, it also sees under 50 ms. */
async function longestStall(work: () => Promise<unknown>): Promise<number> {
  let [last, longest] = [performance.now(), 0]
  const beat = (): void => {
    longest = Math.max(longest, performance.now() - last)
    last = performance.now()
  }
  const heart = setInterval(beat, 4)
  await work().finally(() => clearInterval(heart))
  beat()
  return longest
}

export function pulling(peer: ReplicaPeer, { isRepeated = false } = {}): Case['run'] {
  return async (trial) => {
    await trial.api.setUp({ listed: ROWS })
    const replica = await (await peer()).openReplica(trial)
    // Opening is another workload's business, and so is the server's first building of the page.
    await replica.first(1)
    await trial.api.list(() => pause(0))

    if (isRepeated) await replica.pull()

    let stallMs = 0
    const ms = await trial.time(async () => {
      stallMs = await longestStall(replica.pull)
    })
    check('the number of rows', await replica.count(), ROWS)
    return { ms, stallMs }
  }
}

const work = 'Pull 10,000 rows'

/** One response of 10,000 rows goes into an empty table with two indexes. */
export const pull: Workload = {
  rounds: 5,
  cases: [
    { name: 'holdfast', run: pulling(peers.holdfast) },
    { name: 'holdfast, unchanged', run: pulling(peers.holdfast, { isRepeated: true }) },
    { name: 'Dexie strict', run: pulling(peers.dexie) },
    { name: 'bare SQL', run: pulling(peers.bareSql) },
  ],
  comparisons: [
    { work, against: 'bare SQL', target: { within: 1.5 }, throttled: true, operations: ROWS },
    { work, against: 'Dexie strict', throttled: true, operations: ROWS },
    {
      work: `${work}: longest main-thread stall`,
      against: 'Dexie strict',
      metric: 'stallMs',
      target: { atMost: 50 },
      throttled: { atMost: 50 },
    },
    {
      work: 'Pull the same rows again',
      of: 'holdfast, unchanged',
      against: 'holdfast',
      target: { within: 0.5 },
      throttled: true,
      operations: ROWS,
    },
  ],
}
