import * as peers from '../peers/index.js'
import type { Workload } from '../workload.js'
import { draining, WRITES } from './draining.js'

const work = 'Drain 1,000 at 20 ms latency, 100 a request'
const batched = { isBatched: true }

/** RxDB waits for each push before the next, so it also gets a push that its handler splits into parallel requests. */
export const batchDrain: Workload = {
  rounds: 5,
  cases: [
    { name: 'holdfast', run: draining(peers.holdfast, batched) },
    { name: 'bare fetch', run: draining(peers.bareFetch, batched) },
    { name: 'RxDB, pushes of 100', run: draining(peers.rxdb(100), batched) },
    { name: 'RxDB, pushes of 1,000', run: draining(peers.rxdb(1000), batched) },
  ],
  comparisons: [
    { work, against: 'RxDB, pushes of 100', target: { faster: 1.3 }, throttled: true, operations: WRITES },
    { work, against: 'RxDB, pushes of 1,000', target: { faster: 1.3 }, throttled: true, operations: WRITES },
    { work, against: 'bare fetch' },
  ],
}
