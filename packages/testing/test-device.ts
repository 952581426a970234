import { type Client, type ClientOptions, createClient } from 'holdfast'
import { manualScheduler } from 'holdfast/scheduler'
import { sqlite } from 'holdfast/sqlite'
import { type DiskFaults, faultyDisk } from './faulty-disk.js'

type AnyCollections = Parameters<typeof createClient>[0]['collections']

/** A client with a database of its own, which outlives the client. */
export interface TestDevice<Collections> {
  /** The client that is running now. */
  readonly client: Client<Collections>
  /** Closes the client and opens another on the same data, as a reload does. `changes` replace options from now on. */
  restart(changes?: Partial<ClientOptions<Collections>>): Promise<Client<Collections>>
  /** As `restart`, but every tab dies at once: none writes or sends anything more, or learns how a request ended. */
  crash(): Promise<Client<Collections>>
  /** Failed, slow and fatal commits. */
  readonly disk: DiskFaults
  /** Opens one more client on the same data, as a second tab does. */
  openTab(changes?: Partial<ClientOptions<Collections>>): Client<Collections>
  /** Closes all of its clients. */
  close(): Promise<void>
}

/** `createClient` for a test. Unless told otherwise, it has real SQLite in memory and sends only on `sync()`. */
export function testDevice<Collections extends AnyCollections>(
  given: Pick<ClientOptions<Collections>, 'collections' | 'http'> & Partial<ClientOptions<Collections>>,
): TestDevice<Collections> {
  let options = {
    account: 'test',
    store: sqlite({ name: 'test', memory: true }),
    scheduler: manualScheduler(),
    ...given,
  }
  const clients: Client<Collections>[] = []
  const close = async (): Promise<void> => void (await Promise.all(clients.map((client) => client.close())))
  // With its database gone, closing a client only stops its requests and timers, as the end of a process would.
  const disk = faultyDisk(() => void close())
  const openTab: TestDevice<Collections>['openTab'] = (changes) => {
    const client = createClient({ ...options, ...changes, store: disk.mount(changes?.store ?? options.store) })
    clients.push(client)
    return client
  }
  let current = openTab()

  const restart: TestDevice<Collections>['restart'] = async (changes) => {
    await current.close()
    options = { ...options, ...changes }
    current = openTab()
    await current.ready()
    return current
  }

  return {
    get client() {
      return current
    },
    restart,
    async crash() {
      disk.crash()
      await close()
      return restart()
    },
    disk: disk.faults,
    openTab,
    close,
  }
}
