import { check } from '../page/measure.js'
import type { OutboxPeer, SendingOutbox } from '../peers/peer.js'
import { tasksFrom } from '../tasks.js'
import type { Case } from '../workload.js'

export const WRITES = 1000
const LATENCY_MS = 20

/** From coming online until the server has every write, once, and the outbox is empty. */
export function draining(peer: OutboxPeer<SendingOutbox>, { isBatched = false } = {}): Case['run'] {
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
