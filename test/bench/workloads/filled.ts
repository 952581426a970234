import { check } from '../page/measure.js'
import type { ReplicaPeer } from '../peers/peer.js'
import type { Case } from '../workload.js'

/** Prepares a case's database by pulling this many rows into it. */
export function filled(peer: ReplicaPeer, rows: number): Case['prepare'] {
  return async (trial) => {
    await trial.api.setUp({ listed: rows })
    const replica = await (await peer()).openReplica(trial)
    const pullMs = await trial.time(replica.pull)
    check('the number of rows', await replica.count(), rows)
    return { pullMs }
  }
}
