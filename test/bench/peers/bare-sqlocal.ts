import { SQLocal } from 'sqlocal'
import type { Trial } from '../workload.js'
import type { Replica } from './peer.js'
import { sqlReplica } from './task-table.js'

/** The ceiling for opening: SQLocal's own client, with none of holdfast's code on either side. */
export async function openReplica(trial: Trial): Promise<Replica> {
  const processor = new Worker(new URL('./bare-sqlocal-worker.ts', import.meta.url), { type: 'module' })
  const database = new SQLocal({ databasePath: trial.database, processor })
  return sqlReplica(trial, async (...statements) => {
    const results = await database.batch(() => statements.map(({ sql, params = [] }) => ({ sql, params })))
    return results.at(-1) ?? []
  })
}
