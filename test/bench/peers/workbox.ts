import { deleteDB } from 'idb'
import { Queue } from 'workbox-background-sync'
import { identified } from '../tasks.js'
import type { Trial } from '../workload.js'
import type { SendingOutbox } from './peer.js'

/** The queue runs in the page, which spares it the trip through a service worker. It stores requests, and no rows. */
export async function openOutbox({ database, api }: Trial): Promise<SendingOutbox> {
  // All queues share one database, which earlier trials have filled.
  await deleteDB('workbox-background-sync')
  // With a registration that has no `sync`, the queue leaves it to us to start the replay.
  Object.assign(self, { registration: {} })
  const queue = new Queue(database, { onSync() {} })
  // The first call opens the database.
  await queue.size()
  return {
    write: (task) => queue.pushRequest({ request: api.createRequest(identified(task)) }),
    queued: () => queue.size(),
    drain: () => queue.replayRequests(),
  }
}
