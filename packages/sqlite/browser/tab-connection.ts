import type { Connection } from 'holdfast'
import type { SqlBatchResult } from '../batch.js'
import { ConnectionLifecycle } from '../connection-lifecycle.js'
import { digest } from '../digest.js'
import { blockedError, closedError } from '../errors.js'
import type { DatabaseWorker } from './database-worker.js'
import { OpfsFiles } from './files/opfs-files.js'
import { PendingCalls } from './pending-calls.js'
import { TabCoordinator } from './tab-coordinator.js'
import { acquireLock } from './web-lock.js'

export interface TabConnection {
  connection: Connection
  /** Resolves when a leader has read the file, or when the tab that holds the leader lock is found not to respond. */
  opened(): Promise<void>
  export(): Promise<Uint8Array>
}

/**
 * Connects to the database at `path`. While the page is frozen or in the back/forward cache, the connection holds no
 * worker, channel or leader lock, and its calls wait until the page resumes.
 */
export function tabConnection(path: string, worker?: DatabaseWorker): TabConnection {
  const lifecycle = new ConnectionLifecycle()
  const calls = new PendingCalls(() => coordinator?.callsChanged())
  const files = new OpfsFiles(path)
  const listening = new AbortController()
  const blockListeners: ((isBlocked: boolean) => void)[] = []
  let isBlocked = false
  let isBusy = false
  const options = { path, calls, lifecycle, isBusy: () => isBusy, onBlocked, onErased }
  let coordinator: TabCoordinator | undefined = new TabCoordinator(options, worker)

  function wake(): void {
    coordinator ??= new TabCoordinator(options)
  }

  function sleep(): void {
    coordinator?.dispose()
    coordinator = undefined
  }

  function onBlocked(isBlockedNow: boolean): void {
    isBlocked = isBlockedNow
    // Each listener runs in its own microtask, so one that throws affects neither the others nor the election.
    for (const listener of blockListeners) queueMicrotask(() => listener(isBlockedNow))
  }

  function watchBlocked(listener: (isBlocked: boolean) => void): void {
    blockListeners.push(listener)
    if (isBlocked) queueMicrotask(() => listener(true))
  }

  function setBusy(isBusyNow: boolean): void {
    isBusy = isBusyNow
    coordinator?.update()
  }

  function whenBlocked(): Promise<void> {
    return new Promise((resolve) => watchBlocked(() => resolve()))
  }

  function onErased(): void {
    listening.abort()
    lifecycle.closeAsErased()
    sleep()
    calls.rejectAll(closedError())
    files.stop()
  }

  const { signal } = listening
  globalThis.document?.addEventListener('freeze', sleep, { signal })
  globalThis.document?.addEventListener('resume', wake, { signal })
  addEventListener('pagehide', sleep, { signal })
  addEventListener('pageshow', wake, { signal })

  const connection = lifecycle.createConnection({
    run: (batch) => calls.call(batch) as Promise<SqlBatchResult>,
    acquire: (name) => acquireLock(`${path}/named/${digest(name)}`, lifecycle.closed),
    files,
    persist: async () => navigator.storage.persist(),
    async release() {
      files.stop()
      await coordinator?.leave()
      listening.abort()
      sleep()
    },
  })
  return {
    connection: { ...connection, watchBlocked, setBusy },
    async opened() {
      const statements = [{ sql: 'SELECT 1 FROM sqlite_schema LIMIT 0' }]
      await Promise.race([calls.call({ mode: 'read', statements }), whenBlocked()])
    },
    export: () =>
      Promise.race([
        calls.call({ mode: 'export' }) as Promise<Uint8Array>,
        whenBlocked().then(() => Promise.reject(blockedError())),
      ]),
  }
}
