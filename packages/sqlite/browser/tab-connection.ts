import type { Connection, FileStore } from 'holdfast'
import type { SqlBatchResult } from '../batch.js'
import { ConnectionLifecycle } from '../connection-lifecycle.js'
import { digest } from '../digest.js'
import { blockedError, closedError } from '../errors.js'
import type { DatabaseWorker } from './database-worker.js'
import { OpfsFiles } from './files/opfs-files.js'
import { SNAPSHOT_FOLDER } from './folders.js'
import { PendingCalls } from './pending-calls.js'
import { type DatabaseAccess, TabCoordinator } from './tab-coordinator.js'
import { acquireLock } from './web-lock.js'

interface TabConnection {
  connection: Connection
  snapshotFiles: FileStore
  /** Resolves when a leader has read the file, or when the tab that holds the leader lock is found not to respond. */
  opened(): Promise<void>
  export(): Promise<Uint8Array>
}

interface ConnectOptions {
  /** A worker that has been started already. */
  worker?: DatabaseWorker
  onSnapshotFiles?(files: FileStore): void
}

/** Resolves to a connection once the database is open. */
export async function connect(
  access: DatabaseAccess,
  { worker, onSnapshotFiles }: ConnectOptions,
): Promise<Connection> {
  const { connection, snapshotFiles, opened } = tabConnection(access, worker)
  try {
    onSnapshotFiles?.(snapshotFiles)
    await opened()
    return connection
  } catch (error) {
    await connection.close()
    throw error
  }
}

export function exportDatabase(access: DatabaseAccess): Promise<Uint8Array> {
  const tab = tabConnection(access)
  return tab.export().finally(tab.connection.close)
}

/**
 * Connects to a database. While the page is frozen or in the back/forward cache, the connection holds no
 * worker, channel or leader lock, and its calls wait until the page resumes.
 */
function tabConnection(access: DatabaseAccess, worker?: DatabaseWorker): TabConnection {
  const { path } = access
  const lifecycle = new ConnectionLifecycle()
  const calls = new PendingCalls(() => coordinator?.callsChanged())
  const files = new OpfsFiles(path)
  const snapshotFiles = new OpfsFiles(path, SNAPSHOT_FOLDER)
  const listening = new AbortController()
  const blockListeners: ((isBlocked: boolean) => void)[] = []
  let isBlocked = false
  let isBusy = false
  const options = { ...access, calls, lifecycle, isBusy: () => isBusy, onBlocked, onErased }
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
    snapshotFiles.stop()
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
      snapshotFiles.stop()
      await coordinator?.leave()
      listening.abort()
      sleep()
    },
  })
  return {
    connection: { ...connection, watchBlocked, setBusy, freeBytes },
    snapshotFiles,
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

async function freeBytes(): Promise<number | undefined> {
  const { quota, usage = 0 } = await navigator.storage.estimate().catch((): StorageEstimate => ({}))
  return quota && Math.max(quota - usage, 0)
}
