import * as peers from '../peers/index.js'
import type { Workload } from '../workload.js'
import { draining, WRITES } from './draining.js'

const work = 'Drain 1,000 at 20 ms latency'
/** One round of a peer that sends one request at a time takes half a minute, nearly all of it latency. */
const once = { isSlow: true, maxRounds: 1 }

/** One request for each write. */
export const drain: Workload = {
  rounds: 3,
  cases: [
    { name: 'holdfast', run: draining(peers.holdfast) },
    { name: 'bare fetch', run: draining(peers.bareFetch) },
    { name: 'offline-transactions', run: draining(peers.offlineTransactions), ...once },
    { name: 'Workbox', run: draining(peers.workbox), ...once },
    { name: 'TanStack Query', run: draining(peers.tanstackQuery()), ...once },
    { name: 'RxDB', run: draining(peers.rxdb()), ...once },
  ],
  comparisons: [
    { work, against: 'bare fetch', target: { within: 1.1 }, throttled: { within: 1.25 }, operations: WRITES },
    { work, against: 'offline-transactions', target: { faster: 5 } },
    { work, against: 'Workbox', target: { faster: 5 } },
    { work, against: 'TanStack Query' },
    { work, against: 'RxDB' },
  ],
}
