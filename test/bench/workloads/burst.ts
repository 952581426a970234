import { check } from '../page/measure.js'
import * as peers from '../peers/index.js'
import type { BulkOutbox, Outbox, OutboxPeer } from '../peers/peer.js'
import { type Task, tasksFrom } from '../tasks.js'
import type { Case, Workload } from '../workload.js'

const WARM_UP = 200
const WRITES = 2000

function burstOf<Kind extends Outbox>(
  peer: OutboxPeer<Kind>,
  store: (outbox: Kind, tasks: Task[]) => Promise<unknown>,
): Case['run'] {
  return async (trial) => {
    const { openOutbox } = await peer()
    trial.api.setOnline(false)
    const outbox = await openOutbox(trial)
    await store(outbox, tasksFrom(0, WARM_UP))
    const tasks = tasksFrom(WARM_UP, WRITES)
    const ms = await trial.time(() => store(outbox, tasks))
    check('the number of stored writes', await outbox.queued(), WARM_UP + WRITES)
    return { ms }
  }
}

const perWrite = (peer: OutboxPeer): Case['run'] =>
  burstOf(peer, (outbox, tasks) => Promise.all(tasks.map((task) => outbox.write(task))))
const inOneCall = (peer: OutboxPeer<BulkOutbox>): Case['run'] =>
  burstOf(peer, (outbox, tasks) => outbox.writeAll(tasks))

const work = 'Burst of 2,000 writes'
const slow = { isSlow: true, maxRounds: 3 }

/** Offline, all writes are made in one tick. The clock stops when the last is stored. */
export const burst: Workload = {
  rounds: 5,
  cases: [
    { name: 'holdfast', run: perWrite(peers.holdfast) },
    { name: 'Dexie, one transaction', run: inOneCall(peers.dexie) },
    { name: 'bare SQL', run: inOneCall(peers.bareSql) },
    { name: 'Dexie strict', run: perWrite(peers.dexie), ...slow },
    { name: 'offline-transactions', run: perWrite(peers.offlineTransactions), ...slow },
    { name: 'TanStack Query', run: perWrite(peers.tanstackQuery()), ...slow },
    { name: 'RxDB', run: perWrite(peers.rxdb()), ...slow },
    { name: 'Workbox', run: perWrite(peers.workbox), ...slow },
    { name: 'RxDB, bulkInsert', run: inOneCall(peers.rxdb()), ...slow },
    { name: 'TanStack Query, one save a tick', run: perWrite(peers.tanstackQuery('per tick')), ...slow },
  ],
  comparisons: [
    { work, against: 'bare SQL', target: { within: 2.5 }, throttled: true, operations: WRITES },
    {
      work: `${work}, against the fastest peer called per write`,
      against: ['Dexie strict', 'offline-transactions', 'TanStack Query', 'RxDB', 'Workbox'],
      target: { faster: 3 },
    },
    ...['offline-transactions', 'RxDB', 'Workbox'].map((against) => ({ work, against, target: { faster: 10 } })),
    { work, against: 'Dexie, one transaction', target: { faster: 1.5 }, throttled: true, operations: WRITES },
    ...['RxDB, bulkInsert', 'TanStack Query, one save a tick'].map((against) => ({ work, against })),
  ],
}
