import { createRxDatabase, getChangedDocumentsSince, type RxCollection, type RxJsonSchema } from 'rxdb'
import { replicateRxCollection } from 'rxdb/plugins/replication'
import { getRxStorageDexie } from 'rxdb/plugins/storage-dexie'
import { type IdentifiedTask, identified } from '../tasks.js'
import type { Trial } from '../workload.js'
import { sendAll } from './bare-fetch.js'
import type { BulkOutbox, SendingOutbox } from './peer.js'

const schema: RxJsonSchema<IdentifiedTask> = {
  version: 0,
  primaryKey: 'id',
  type: 'object',
  properties: {
    id: { type: 'string', maxLength: 36 },
    title: { type: 'string' },
    project: { type: 'string' },
    rank: { type: 'number' },
    done: { type: 'boolean' },
  },
}

/** The free Dexie storage, for one tab and without validation. A push takes `pushSize` documents at a time. */
export function pushing(pushSize: number) {
  async function openOutbox({ database: name, api }: Trial, isBatched = false): Promise<BulkOutbox & SendingOutbox> {
    const database = await createRxDatabase({ name, storage: getRxStorageDexie(), multiInstance: false })
    const tasks: RxCollection<IdentifiedTask> = (await database.addCollections({ tasks: { schema } })).tasks
    const replication = replicateRxCollection<IdentifiedTask, unknown>({
      collection: tasks,
      replicationIdentifier: 'api',
      // Writes are spared the pushes that would fail while offline.
      autoStart: false,
      push: {
        batchSize: pushSize,
        async handler(rows) {
          const documents = rows.map(({ newDocumentState }) => newDocumentState)
          await sendAll(api, documents, isBatched)
          return []
        },
      },
    })

    /** RxDB has no outbox. It keeps a note of each document that the server has. */
    async function pushed(): Promise<number> {
      if (!replication.metaInstance) return 0
      const { documents } = await getChangedDocumentsSince(replication.metaInstance, 1_000_000)
      return documents.filter(({ isCheckpoint }) => isCheckpoint === '0').length
    }

    return {
      write: (task) => tasks.insert(identified(task)),
      writeAll: (all) => tasks.bulkInsert(all.map(identified)),
      queued: async () => (await tasks.count().exec()) - (await pushed()),
      async drain() {
        await replication.start()
        await replication.awaitInitialReplication()
      },
    }
  }
  return { openOutbox }
}
