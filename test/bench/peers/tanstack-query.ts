import { MutationObserver, onlineManager, QueryClient } from '@tanstack/query-core'
import {
  type PersistedClient,
  type Persister,
  persistQueryClientSave,
  persistQueryClientSubscribe,
} from '@tanstack/query-persist-client-core'
import { openDB } from 'idb'
import { type IdentifiedTask, identified } from '../tasks.js'
import type { Trial } from '../workload.js'
import type { SendingOutbox } from './peer.js'

/** When a snapshot is taken: as the library does it, or by `saveEachTick`. */
export type Saves = 'per event' | 'per tick'

const KEY = 'client'

/** On IndexedDB, with no throttle: of the snapshots that come while one is being written, the newest is written next. */
async function openPersister(name: string): Promise<Persister & { flushed(): Promise<unknown> }> {
  const database = await openDB(name, 1, { upgrade: (created) => void created.createObjectStore(KEY) })
  let newest: PersistedClient | undefined
  let writes: Promise<unknown> = Promise.resolve()
  return {
    persistClient(snapshot) {
      if (!newest) {
        writes = writes.then(() => {
          const due = newest
          newest = undefined
          return database.put(KEY, due, KEY)
        })
      }
      newest = snapshot
    },
    restoreClient: () => database.get(KEY, KEY),
    removeClient: () => database.delete(KEY, KEY),
    flushed: () => writes,
  }
}

/** The library takes a snapshot of every mutation on every event. An app can replace that with one for each tick. */
function saveEachTick(queryClient: QueryClient, persister: Persister): void {
  let isDue = false
  queryClient.getMutationCache().subscribe(() => {
    if (isDue) return
    isDue = true
    queueMicrotask(() => {
      isDue = false
      void persistQueryClientSave({ queryClient, persister })
    })
  })
}

/** Each write is a paused mutation. No row is stored. */
export function saving(saves: Saves) {
  async function openOutbox({ database, api }: Trial): Promise<SendingOutbox> {
    const persister = await openPersister(database)
    const queryClient = new QueryClient()
    queryClient.setMutationDefaults(['create'], { mutationFn: (task: IdentifiedTask) => api.create(task) })
    onlineManager.setOnline(navigator.onLine)
    queryClient.mount()
    if (saves === 'per event') persistQueryClientSubscribe({ queryClient, persister })
    else saveEachTick(queryClient, persister)

    const results: Promise<unknown>[] = []
    return {
      async write(task) {
        const observer = new MutationObserver<unknown, Error, IdentifiedTask>(queryClient, { mutationKey: ['create'] })
        results.push(observer.mutate(identified(task)))
        // A save for this tick was queued before this wait.
        await Promise.resolve()
        await persister.flushed()
      },
      queued: async () => (await persister.restoreClient())?.clientState.mutations.length ?? 0,
      // The `online` event has resumed the mutations.
      drain: () => Promise.all(results).then(persister.flushed),
    }
  }
  return { openOutbox }
}
