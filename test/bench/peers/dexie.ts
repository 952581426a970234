import { Dexie, type Table } from 'dexie'
import { check } from '../page/measure.js'
import { type IdentifiedTask, identified, type Task } from '../tasks.js'
import type { Trial } from '../workload.js'
import type { BulkOutbox, Replica } from './peer.js'

type Database = Dexie & { tasks: Table<IdentifiedTask>; outbox: Table }

async function open(name: string, stores: Record<string, string>): Promise<Database> {
  const database = new Dexie(name, { chromeTransactionDurability: 'strict' })
  database.version(1).stores(stores)
  return (await database.open()) as Database
}

/** The outbox that an app would write on Dexie: a row and an entry in one transaction. */
export async function openOutbox({ database: name }: Trial): Promise<BulkOutbox> {
  const database = await open(name, { tasks: 'id', outbox: '++seq' })
  const { tasks, outbox } = database
  const entryOf = (payload: IdentifiedTask) => ({ id: crypto.randomUUID(), kind: 'create', payload, at: Date.now() })
  const together = (requests: () => Promise<unknown>[]) =>
    database.transaction('rw', tasks, outbox, () => Promise.all(requests()))
  return {
    write(task: Task) {
      const row = identified(task)
      return together(() => [tasks.add(row), outbox.add(entryOf(row))])
    },
    writeAll(all: Task[]) {
      const rows = all.map(identified)
      return together(() => [tasks.bulkAdd(rows), outbox.bulkAdd(rows.map(entryOf))])
    },
    async queued() {
      const queued = await outbox.count()
      check('the number of rows', await tasks.count(), queued)
      return queued
    },
  }
}

/** One `bulkPut` for each page. */
export async function openReplica({ database: name, api }: Trial): Promise<Replica> {
  const { tasks } = await open(name, { tasks: 'id, rank, [project+rank]' })
  return {
    pull: () => api.list((rows) => tasks.bulkPut(rows)),
    first: (limit) => tasks.orderBy('rank').limit(limit).toArray(),
    count: () => tasks.count(),
  }
}
