import type { Connection } from 'holdfast'
import type { BatchResult } from '../batch.js'
import { digest } from '../digest.js'
import { blockedError, closedError } from '../errors.js'
import { Session } from '../session.js'
import { Calls } from './calls.js'
import type { DatabaseWorker } from './database-worker.js'
import { Tab } from './tab.js'
import { acquireLock } from './web-lock.js'

export interface TabConnection {
  connection: Connection
  /** Resolves once a leader has read the file, or once the tab that holds the lead is found to be silent. */
  opened(): Promise<void>
  export(): Promise<Uint8Array>
}

/** Connects to the database at `path`. While the page sleeps it holds nothing, and its calls wait for it to wake. */
export function tabConnection(path: string, worker?: DatabaseWorker): TabConnection {
  const session = new Session()
  const calls = new Calls(() => tab?.callsChanged())
  const listening = new AbortController()
  const blockListeners: ((isBlocked: boolean) => void)[] = []
  let isBlocked = false
  let isBusy = false
  const options = { path, calls, session, isBusy: () => isBusy, onBlocked, onErased }
  let tab: Tab | undefined = new Tab(options, worker)

  function wake(): void {
    tab ??= new Tab(options)
  }

  function sleep(): void {
    tab?.abandon()
    tab = undefined
  }

  function onBlocked(isBlockedNow: boolean): void {
    isBlocked = isBlockedNow
    // Each runs on its own, so that one that throws disturbs neither the others nor the election.
    for (const listener of blockListeners) queueMicrotask(() => listener(isBlockedNow))
  }

  function watchBlocked(listener: (isBlocked: boolean) => void): void {
    blockListeners.push(listener)
    if (isBlocked) queueMicrotask(() => listener(true))
  }

  function setBusy(isBusyNow: boolean): void {
    isBusy = isBusyNow
    tab?.review()
  }

  function whenBlocked(): Promise<void> {
    return new Promise((resolve) => watchBlocked(() => resolve()))
  }

  function onErased(): void {
    listening.abort()
    session.revoke()
    sleep()
    calls.rejectAll(closedError())
  }

  const { signal } = listening
  globalThis.document?.addEventListener('freeze', sleep, { signal })
  globalThis.document?.addEventListener('resume', wake, { signal })
  addEventListener('pagehide', sleep, { signal })
  addEventListener('pageshow', wake, { signal })

  const connection = session.connect({
    run: (batch) => calls.make(batch) as Promise<BatchResult>,
    acquire: (name) => acquireLock(`${path}/named/${digest(name)}`, session.closed),
    persist: async () => navigator.storage.persist(),
    async release() {
      await tab?.leave()
      listening.abort()
      sleep()
    },
  })
  return {
    connection: { ...connection, watchBlocked, setBusy },
    async opened() {
      const statements = [{ sql: 'SELECT 1 FROM sqlite_schema LIMIT 0' }]
      await Promise.race([calls.make({ mode: 'read', statements }), whenBlocked()])
    },
    export: () =>
      Promise.race([
        calls.make({ mode: 'export' }) as Promise<Uint8Array>,
        whenBlocked().then(() => Promise.reject(blockedError())),
      ]),
  }
}
