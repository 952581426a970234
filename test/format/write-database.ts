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
const steps: Record<string, (tools: any) => Promise<unknown>> = {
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
  // A new leader frees every claimed operation, so these two states are made last, by one client.
  async 'checking sending'({ client }) {
    const reached = ['GET /checking/1', 'PATCH /sending/1'].map((match) => server.holdRequest({ match }).reached)
    await client.collections.sending.pull()
    for (const rows of Object.values<any>(client.collections))
      await rows.update(await rows.get({ id: 1 }), { title: 'Mine' })
    client.sync().catch(() => {})
    await Promise.all(reached)
  },
}

for (const [title, step] of Object.entries(steps)) {
  const names = title.split(' ')
  const name = names[0]!
  server.goOnline()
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
    collections: Object.fromEntries(names.map((each) => [each, collections[each]!])),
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
