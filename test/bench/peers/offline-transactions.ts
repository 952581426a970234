import { createCollection } from '@tanstack/db'
import { IndexedDBAdapter, startOfflineExecutor } from '@tanstack/offline-transactions'
import { type IdentifiedTask, identified } from '../tasks.js'
import type { Trial } from '../workload.js'
import type { SendingOutbox } from './peer.js'

/** The library's own adapter. A commit resolves only once the server has answered, so this tells when it is stored. */
class ObservedAdapter extends IndexedDBAdapter {
  readonly #waiting = new Map<string, () => void>()

  stored(transactionId: string): Promise<void> {
    return new Promise((resolve) => this.#waiting.set(`tx:${transactionId}`, resolve))
  }

  override async set(key: string, value: string): Promise<void> {
    await super.set(key, value)
    this.#waiting.get(key)?.()
  }
}

/** One transaction for each write. Only the outbox entry is stored: the row is in memory. */
export async function openOutbox({ database, api }: Trial): Promise<SendingOutbox> {
  const storage = new ObservedAdapter(database)
  const tasks = createCollection<IdentifiedTask, string>({
    id: 'tasks',
    getKey: ({ id }) => id,
    startSync: true,
    sync: { sync: ({ markReady }) => markReady() },
  })
  const executor = startOfflineExecutor({
    collections: { tasks },
    storage,
    mutationFns: { create: ({ transaction }) => api.create(transaction.mutations[0].modified as never) },
  })
  await executor.waitForInit()

  const commits: Promise<unknown>[] = []
  return {
    write(task) {
      // createOfflineAction would log to the console for each write.
      const transaction = executor.createOfflineTransaction({ mutationFnName: 'create', autoCommit: false })
      transaction.mutate(() => void tasks.insert(identified(task)))
      commits.push(transaction.commit())
      return storage.stored(transaction.id)
    },
    queued: async () => (await storage.keys()).length,
    // The `online` event has started the executor.
    drain: () => Promise.all(commits),
  }
}
