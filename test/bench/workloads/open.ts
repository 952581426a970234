import type { Row } from 'holdfast'
import { check } from '../page/measure.js'
import * as peers from '../peers/index.js'
import type { ReplicaPeer } from '../peers/peer.js'
import { type Task, tasksFrom } from '../tasks.js'
import type { Case, Workload } from '../workload.js'
import { filled } from './filled.js'

const SHOWN = 50

const titlesOf = (tasks: Task[]): string => tasks.map(({ title }) => title).join()

function opening(name: string, peer: ReplicaPeer, rows: number): Case {
  return {
    name,
    prepare: filled(peer, rows),
    async run(trial) {
      const { openReplica } = await peer()
      let shown: Task[] = []
      const ms = await trial.time(async () => {
        shown = await (await openReplica(trial)).first(SHOWN)
      })
      check('the first screen', titlesOf(shown), titlesOf(tasksFrom(0, SHOWN)))
      return { ms }
    },
  }
}

const fromSnapshot: Case = {
  name: 'holdfast, with a snapshot',
  async prepare(trial) {
    const sample = await filled(peers.holdfast, 10_000)!(trial)
    const { client, first } = await (await peers.holdfast()).openWithSnapshot(trial)
    await first(SHOWN)
    await client.close()
    return sample
  },
  async run(trial) {
    const { openWithSnapshot } = await peers.holdfast()
    let shown: Row<Task>[] = []
    const ms = await trial.time(async () => {
      shown = await (await openWithSnapshot(trial)).first(SHOWN)
    })
    check('the first screen', titlesOf(shown.map(({ data }) => data)), titlesOf(tasksFrom(0, SHOWN)))
    check('whether it is provisional', shown[0]?.provisional, true)
    return { ms }
  },
}

const [small, large] = ['Open to live rows, of 10,000', 'Open to live rows, of 100,000']

/** In a new page whose scripts have loaded: from opening the database to having its first 50 rows by rank. */
export const open: Workload = {
  rounds: 9,
  cases: [
    opening('holdfast, 10,000 rows', peers.holdfast, 10_000),
    opening('holdfast, 100,000 rows', peers.holdfast, 100_000),
    opening('bare SQLocal, 10,000 rows', peers.bareSqlocal, 10_000),
    opening('bare SQLocal, 100,000 rows', peers.bareSqlocal, 100_000),
    fromSnapshot,
    opening('Dexie', peers.dexie, 10_000),
  ],
  comparisons: [
    {
      work: 'Open to first rows, from a snapshot',
      of: fromSnapshot.name,
      against: 'Dexie',
      target: { within: 1.5 },
      throttled: true,
    },
    {
      work: small,
      of: 'holdfast, 10,000 rows',
      against: 'bare SQLocal, 10,000 rows',
      target: { within: 1.15 },
      throttled: true,
      operations: 1,
    },
    { work: large, of: 'holdfast, 100,000 rows', against: 'bare SQLocal, 100,000 rows', target: { within: 1.15 } },
    { work: large, of: 'holdfast, 100,000 rows', against: 'holdfast, 10,000 rows', target: { within: 1.15 } },
    { work: small, of: 'holdfast, 10,000 rows', against: 'Dexie' },
  ],
}
