import { check } from '../page/measure.js'
import * as peers from '../peers/index.js'
import type { OutboxPeer, SendingOutbox } from '../peers/peer.js'
import { tasksFrom } from '../tasks.js'
import type { Case, Workload } from '../workload.js'

const WRITES = 1000
const LATENCY_MS = 20

function draining(peer: OutboxPeer<SendingOutbox>, { isBatched = false } = {}): Case['run'] {
  return async (trial) => {
    const { api } = trial
    const { openOutbox } = await peer()
    await api.setUp({ latencyMs: LATENCY_MS })
    api.setOnline(false)
    const outbox = await openOutbox(trial, isBatched)
    await Promise.all(tasksFrom(0, WRITES).map((task) => outbox.write(task)))
    check('the number of stored writes', await outbox.queued(), WRITES)
    check('the number of writes sent while offline', (await api.received()).writes, 0)

    const ms = await trial.time(() => {
      api.setOnline(true)
      return outbox.drain()
    })
    const { writes, distinct } = await api.received()
    check('the number of tasks on the server', distinct, WRITES)
    check('the number of writes that the server got', writes, WRITES)
    check('the number of writes left in storage', await outbox.queued(), 0)
    return { ms }
  }
}

const work = 'Drain 1,000 at 20 ms latency'

/** From coming online until the server has every write and the outbox is empty, at one request for each write. */
export const drain: Workload = {
  rounds: 3,
  cases: [
    { name: 'holdfast', run: draining(peers.holdfast) },
    { name: 'bare fetch', run: draining(peers.bareFetch) },
  ],
  comparisons: [{ work, against: 'bare fetch', target: { within: 1.1 } }],
}

const batched = `${work}, 100 a request`

/** The same, through a batch endpoint. */
export const batchDrain: Workload = {
  rounds: 5,
  cases: [
    { name: 'holdfast', run: draining(peers.holdfast, { isBatched: true }) },
    { name: 'bare fetch', run: draining(peers.bareFetch, { isBatched: true }) },
  ],
  comparisons: [{ work: batched, against: 'bare fetch' }],
}
