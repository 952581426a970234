import { sqlite } from 'holdfast/sqlite'
import { check } from '../page/measure.js'
import { identified, type Task } from '../tasks.js'
import type { Trial } from '../workload.js'
import type { BulkOutbox, Replica } from './peer.js'
import { CREATE_TASKS, insertTasks, type RunSql, sqlReplica } from './task-table.js'

async function connect({ database }: Trial): Promise<RunSql> {
  const connection = await sqlite({ name: database }).open('bench')
  return async (...statements) => {
    const results = await connection.commit(statements)
    if (results === 'refused') throw new Error('The store refused the batch.')
    return results.at(-1) ?? []
  }
}

/** The ceiling for writes: a row and an entry on holdfast's store, without the client. */
export async function openOutbox(trial: Trial): Promise<BulkOutbox> {
  const run = await connect(trial)
  await run(CREATE_TASKS, { sql: 'CREATE TABLE outbox (seq INTEGER PRIMARY KEY, payload TEXT NOT NULL)' })
  function writeAll(tasks: Task[]): Promise<unknown> {
    const rows = insertTasks(tasks.map(identified))
    return run(rows, { sql: 'INSERT INTO outbox (payload) SELECT value FROM json_each(?)', params: rows.params })
  }
  return {
    write: (task) => writeAll([task]),
    writeAll,
    async queued() {
      const [counts] = await run({ sql: 'SELECT count(*) AS queued, (SELECT count(*) FROM tasks) AS rows FROM outbox' })
      check('the number of rows', counts?.rows, counts?.queued)
      return Number(counts?.queued)
    },
  }
}

/** The ceiling for a pull. */
export async function openReplica(trial: Trial): Promise<Replica> {
  return sqlReplica(trial, await connect(trial))
}
