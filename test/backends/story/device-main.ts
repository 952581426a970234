import { type AnyClient, createClient, type Key, type Operation, type Outbox } from 'holdfast'
import { sqlite } from 'holdfast/sqlite'
import { type Credentials, headersFor } from './credentials.js'

export interface DeviceOptions {
  recipe: string
  directory: string
  baseUrl: string
  token?: Credentials
}

const options: DeviceOptions = JSON.parse(process.env.DEVICE!)
let { token } = options

const client: AnyClient = createClient({
  account: 'device',
  store: sqlite({ name: 'plans', directory: options.directory }),
  collections: { ...(await import(`../recipes/${options.recipe}.js`)) },
  http: { baseUrl: options.baseUrl },
  auth: { headers: () => headersFor(token) },
})
const { collections, outbox } = client

const pull = (): Promise<unknown> => Promise.all(Object.values(collections).map((rows) => rows.pull({ fresh: true })))

const commands = {
  create: async (name: string, data: object) => (await collections[name]!.create(data)).key,
  update: (key: Key, change: object) => collections.tasks!.update(key, change),
  delete: (key: Key) => collections.tasks!.delete(key),
  find: (name: string) => collections[name]!.find(),
  outbox: () => outbox.list(),
  retry: (operation: Operation, change: object) => outbox.retry(operation, change),
  resolve: (...decision: Parameters<Outbox['resolve']>) => outbox.resolve(...decision),
  sync: () => client.sync(),
  pull,
  /** Pulls back to back from now on, so that pulls cross with every write. */
  async keepPulling() {
    void (async () => {
      for (;;) await pull().catch(() => new Promise((resolve) => setTimeout(resolve, 20)))
    })()
  },
  signIn(value: Credentials) {
    token = value
    return client.resumeAuth()
  },
}

export type Commands = typeof commands

// It must not outlive a test run that is itself killed.
process.on('disconnect', () => process.exit())
process.on('message', ({ id, name, args }: any) => {
  commands[name](...args).then(
    (value) => process.send!({ id, value }),
    (error) => process.send!({ id, error: String(error) }),
  )
})
for (const [collection, rows] of Object.entries(collections)) {
  rows.watch().subscribe((rows) => process.send!({ screen: { collection, rows } }))
}
await client.ready()
process.send!({ id: 0 })
