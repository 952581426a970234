import type { Connection } from 'holdfast'
import type { BatchResult } from '../batch.js'
import { digest } from '../digest.js'
import { closedError } from '../errors.js'
import { Session } from '../session.js'
import { Calls } from './calls.js'
import type { DatabaseWorker } from './database-worker.js'
import { Tab } from './tab.js'
import { acquireLock } from './web-lock.js'

/** Connects to the database at `path`. While the page sleeps it holds nothing, and its calls wait for it to wake. */
export function tabConnection(
  path: string,
  worker?: DatabaseWorker,
): { connection: Connection; export(): Promise<Uint8Array> } {
  const session = new Session()
  const calls = new Calls()
  const listening = new AbortController()
  const options = { path, calls, session, onErased }
  let tab: Tab | undefined = new Tab(options, worker)

  function wake(): void {
    tab ??= new Tab(options)
  }

  function sleep(): void {
    tab?.abandon()
    tab = undefined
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
  return { connection, export: () => calls.make({ mode: 'export' }) as Promise<Uint8Array> }
}
