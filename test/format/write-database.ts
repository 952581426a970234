// Writes a database in the current format, with an operation in every state: `npx tsx test/format/write-database.ts 2`.
// Run it once for a new format. A kept database is never written again.
import { writeFileSync } from 'node:fs'
import { createClient, HoldfastError, type Scheduler, type Store } from 'holdfast'
import { sqlite } from 'holdfast/sqlite'
import { filter, firstValueFrom } from 'rxjs'
import { formatApp, STATES } from './app.js'

const { clock, server, collections } = formatApp()
const disk = sqlite({ name: 'format', memory: true })
const courier = { hold: async () => {}, recall: async () => [] }

/** Each step gets a client that knows only its own collection, and that dies without another commit. */
const steps: Record<(typeof STATES)[number], (tools: any) => Promise<unknown>> = {
  async ready({ rows, key }) {
    await rows.pager().refresh()
    await rows.delete(key)
  },
  async blocked({ rows, client }) {
    const parent = await rows.create({ title: 'Parent' })
    await rows.create({ title: 'Child', parent: parent.key })
    server.answer({ status: 422 })
    await client.sync()
  },
  checking: ({ edit }) => edit(server.holdRequest().reached),
  sending: ({ edit }) => edit(server.holdRequest().reached),
  'waiting-auth': ({ edit }) => edit(server.answer({ status: 401 })),
  'backing-off': ({ edit }) => edit(server.answer({ status: 500 })),
  'version-conflict': ({ edit, remote }) => edit(void remote.update(1, { title: 'Theirs' })),
  'deleted-conflict': ({ edit, remote }) => edit(remote.delete(1)),
  'business-conflict': ({ edit }) => edit(server.answer({ status: 409 })),
  failed: ({ edit }) => edit(server.answer({ status: 422, body: { detail: 'Refused.' } })),
  async 'outcome-unknown'({ rows, client }) {
    await rows.create({ title: 'Mine' })
    server.loseResponse({ match: 'POST' })
    await client.sync()
  },
  'handed-over'({ edit, client }) {
    server.goOffline()
    return edit(firstValueFrom(client.events$.pipe(filter(({ state }: any) => state?.pending === 'handedOver'))))
  },
}

for (const [name, step] of Object.entries(steps)) {
  let isDead = false
  const store: Store = {
    ...disk,
    async open(account) {
      const connection = await disk.open(account)
      const commit = (batch: any) =>
        isDead ? Promise.reject(new HoldfastError('closed', 'Dead')) : connection.commit(batch)
      return new Proxy(connection, {
        get: (target: any, method) => (method === 'commit' ? commit : target[method]?.bind(target)),
      })
    },
  }
  const scheduler: Scheduler = {
    start: () => ({ set() {}, stop() {}, courier: name === 'handed-over' ? courier : undefined }),
  }
  const client = createClient({
    account: 'format',
    store,
    scheduler,
    http: server.http,
    now: clock.now,
    collections: { [name]: collections[name]! },
  })
  const rows = client.collections[name]!
  await rows.pull()
  const { key } = (await rows.get({ id: 1 }))!
  async function edit(until?: Promise<unknown>) {
    await rows.update(key, { title: 'Mine' })
    const synced = client.sync().catch(() => {})
    await (until ?? synced)
  }
  await step({ client, rows, key, edit, remote: server.collection(name) })
  isDead = true
  await client.close()
}

const connection = await disk.open('format')
const [stored] = await connection.read([{ sql: 'SELECT state FROM outbox' }])
const missing = STATES.filter((name) => !stored!.some(({ state }) => state === name))
if (missing.length > 0) throw new Error(`No operation is ${missing}.`)
await connection.close()
writeFileSync(new URL(`${process.argv[2]}.sqlite`, import.meta.url), await disk.export('format'), { flag: 'wx' })
