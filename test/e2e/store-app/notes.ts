import type { Connection, SqlValue } from 'holdfast'
import type { SqliteStore } from 'holdfast/sqlite'

const SCHEMA = [
  'CREATE TABLE IF NOT EXISTS notes (seq INTEGER PRIMARY KEY, id TEXT UNIQUE, body TEXT)',
  'CREATE TABLE IF NOT EXISTS filler (body TEXT)',
]

/** A tiny app on the bare store, for tests to drive in a page or a process. */
export function notesApp(store: SqliteStore) {
  let connection: Connection
  const query = async (sql: string) => (await connection.read([{ sql }]))[0]!
  const commit = (sql: string, ...params: SqlValue[]) => connection.commit([{ sql, params }])

  const app = {
    store,
    query,
    commit,
    leads: false,
    terms: 0,
    rings: 0,
    /** What `watchBlocked` has reported, in order. */
    blocked: [] as boolean[],
    async open(account = 'ada') {
      connection = await store.open(account)
      connection.watchBlocked?.((isBlocked) => app.blocked.push(isBlocked))
      await connection.commit(SCHEMA.map((sql) => ({ sql })))
      connection.watch(() => app.rings++)
      connection.lead(async (stop) => {
        app.leads = true
        app.terms++
        await new Promise((resolve) => stop.addEventListener('abort', resolve))
        app.leads = false
        await commit('INSERT INTO filler VALUES (?)', 'farewell')
      })
    },
    setBusy: (isBusy: boolean) => connection.setBusy?.(isBusy),
    /** Reads after every ring, as the client does. */
    readOnRings: () => connection.watch(() => void app.ids()),
    close: () => connection.close(),
    lock: <T>(name: string, task: () => Promise<T>) => connection.lock(name, task),
    /** The unique id makes it a batch that refuses to be applied twice. */
    add: (id: string, body = '') => commit('INSERT INTO notes (id, body) VALUES (?, ?)', id, body),
    ids: async () => (await query('SELECT id FROM notes ORDER BY seq')).map(({ id }) => id as string),
    /** Rewrites the notes and spills megabytes of uncommitted pages to disk, then computes until it is killed. */
    neverCommit: () =>
      connection.commit([
        { sql: 'PRAGMA cache_size = 10' },
        { sql: "UPDATE notes SET id = 'uncommitted ' || id" },
        { sql: `${countTo(4000)} INSERT INTO filler SELECT hex(randomblob(1000)) FROM numbers` },
        { sql: `${countTo(1e15)} SELECT count(*) FROM numbers` },
      ]),
    /** Keeps adding notes, four in flight, until the returned function is called. That gives the ids it added. */
    keepWriting(prefix: string) {
      const ids: string[] = []
      let writing = true
      const lanes = Array.from({ length: 4 }, async () => {
        while (writing) {
          const id = `${prefix}${ids.length}`
          ids.push(id)
          await app.add(id)
        }
      })
      return async () => {
        writing = false
        await Promise.all(lanes)
        return ids
      }
    },
  }
  return app
}

export type NotesApp = ReturnType<typeof notesApp>

function countTo(limit: number): string {
  return `WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${limit})`
}
