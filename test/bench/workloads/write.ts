import { check, timeEach } from '../page/measure.js'
import * as peers from '../peers/index.js'
import type { OutboxPeer } from '../peers/peer.js'
import { mean, typical } from '../statistics.js'
import { tasksFrom } from '../tasks.js'
import type { Case, Workload } from '../workload.js'

const WARM_UP = 100
const WRITES = 200

export function awaitedWrites(peer: OutboxPeer): Case['run'] {
  return async (trial) => {
    const { openOutbox } = await peer()
    trial.api.setOnline(false)
    const outbox = await openOutbox(trial)
    for (const task of tasksFrom(0, WARM_UP)) await outbox.write(task)
    const times = await timeEach(trial, tasksFrom(WARM_UP, WRITES), outbox.write)
    check('the number of stored writes', await outbox.queued(), WARM_UP + WRITES)
    return { ms: typical(times), meanMs: mean(times) }
  }
}

const work = 'One awaited write'
const slow = { isSlow: true, maxRounds: 3 }

/** Offline, each write is awaited before the next is made. */
export const write: Workload = {
  rounds: 7,
  cases: [
    { name: 'holdfast', run: awaitedWrites(peers.holdfast) },
    { name: 'Dexie strict', run: awaitedWrites(peers.dexie) },
    { name: 'bare SQL', run: awaitedWrites(peers.bareSql) },
    { name: 'offline-transactions', run: awaitedWrites(peers.offlineTransactions), ...slow },
    { name: 'TanStack Query', run: awaitedWrites(peers.tanstackQuery()), ...slow },
    { name: 'RxDB', run: awaitedWrites(peers.rxdb()), ...slow },
    { name: 'Workbox', run: awaitedWrites(peers.workbox), ...slow },
  ],
  comparisons: [
    { work, against: 'bare SQL', target: { within: 1.5 }, throttled: true, operations: WRITES },
    { work, against: 'Dexie strict', target: { within: 1 }, throttled: true, operations: WRITES },
    { work: `${work}, mean with outliers`, against: 'Dexie strict', metric: 'meanMs' },
    ...['offline-transactions', 'TanStack Query', 'RxDB', 'Workbox'].map((against) => ({
      work: `${work}, against one that is not flushed`,
      against,
    })),
  ],
}
