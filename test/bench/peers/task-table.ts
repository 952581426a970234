import type { SqlRow, Statement } from 'holdfast'
import type { IdentifiedTask } from '../tasks.js'
import type { Trial } from '../workload.js'
import type { Replica } from './peer.js'

/** Runs statements in one transaction, and returns the rows of the last. */
export type RunSql = (...statements: Statement[]) => Promise<SqlRow[]>

/** The least that holds a task in SQLite. */
export const CREATE_TASKS = { sql: 'CREATE TABLE IF NOT EXISTS tasks (id TEXT PRIMARY KEY, data TEXT NOT NULL)' }

/** One statement however many rows, which is several times faster than one for each. */
export function insertTasks(tasks: IdentifiedTask[]): Statement {
  const sql = "INSERT OR REPLACE INTO tasks SELECT value ->> 'id', value FROM json_each(?)"
  return { sql, params: [JSON.stringify(tasks)] }
}

/** A replica in plain SQL, on whichever connection `run` uses. */
export function sqlReplica({ api }: Trial, run: RunSql): Replica {
  const schema = [
    CREATE_TASKS,
    { sql: "CREATE INDEX IF NOT EXISTS by_rank ON tasks (data ->> 'rank')" },
    { sql: "CREATE INDEX IF NOT EXISTS by_project ON tasks (data ->> 'project', data ->> 'rank')" },
  ]
  return {
    pull: () => api.list((tasks) => run(...schema, insertTasks(tasks))),
    async first(limit) {
      const rows = await run(...schema, {
        sql: "SELECT data FROM tasks ORDER BY data ->> 'rank' LIMIT ?",
        params: [limit],
      })
      return rows.map(({ data }) => JSON.parse(String(data)))
    },
    count: async () => Number((await run({ sql: 'SELECT count(*) AS count FROM tasks' }))[0]?.count),
  }
}
