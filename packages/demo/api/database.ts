import { postgresStore, type Store, sqliteStore, type Transaction } from 'holdfast/server'
import { createCountersTable } from './tables/counters.js'
import { createMessagesTable } from './tables/messages.js'
import { createPhotosTable } from './tables/photos.js'
import { createSessionsTable } from './tables/sessions.js'
import { createTagsTable } from './tables/tags.js'
import { createTaskTagsTable } from './tables/task-tags.js'
import { createTasksTable } from './tables/tasks.js'

const TABLES = [
  createCountersTable,
  createSessionsTable,
  createTasksTable,
  createTagsTable,
  createTaskTagsTable,
  createPhotosTable,
  createMessagesTable,
]

export interface Database extends Store {
  close(): Promise<void>
}

/** Opens a `postgres://` URL, an SQLite file or ':memory:'. The same SQL runs on all of them. */
export function openDatabase(location: string): Promise<Database> {
  return /^postgres(ql)?:\/\//.test(location) ? openPostgres(location) : openSqlite(location)
}

async function openSqlite(path: string): Promise<Database> {
  const store = await sqliteStore(path)
  await store.transaction(createTables)
  return store
}

async function openPostgres(connectionString: string): Promise<Database> {
  const { default: pg } = await import('pg')
  const pool = new pg.Pool({ connectionString })
  pool.on('error', (error) => console.error(`An idle database connection failed: ${error.message}`))
  const store = await postgresStore(pool)
  await store.transaction(async (tx) => {
    // IF NOT EXISTS still fails when two instances start at the same moment.
    await tx.query("SELECT pg_advisory_xact_lock(hashtextextended('demo:create', 0))")
    await createTables(tx)
  })
  return { ...store, close: () => pool.end() }
}

async function createTables(tx: Transaction): Promise<void> {
  for (const create of TABLES) await create(tx)
}
