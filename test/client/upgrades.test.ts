import { metrics } from 'holdfast'
import { sqlite } from 'holdfast/sqlite'
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { record, world } from '../support/world.js'

const renamed = {
  schema: z.object({ name: z.string(), done: z.boolean() }),
  migrations: [({ title, done }: any) => ({ name: title, done })],
  refs: {},
}
const mapping = {
  toServer: ({ name, ...fields }: any) => ({ ...fields, title: name }),
  fromServer: ({ title, ...fields }: any) => ({ ...fields, name: title }),
}

describe('a migration', () => {
  it('covers rows and queued writes, and leaves a frozen request as it is', async () => {
    const app = world()
    const key = await app.existing()
    await app.tasks.create({ title: 'Frozen' })
    app.server.loseResponse()
    await app.sync()
    await app.tasks.update(key, { title: 'Queued' })

    await app.device.restart({ collections: app.collectionsWith(renamed, mapping) })
    expect((await app.tasks.find()).map(({ data }: any) => data.name)).toEqual(['Queued', 'Frozen'])
    expect((await app.outbox())[1]!.payload).toEqual({ name: 'Queued' })
    await app.sync()
    const [first, repeated] = app.writes().filter(({ method }) => method === 'POST')
    expect(repeated!.body).toEqual(first!.body)
    expect([await app.outbox(), app.remote.rows().map(({ title }) => title)]).toEqual([[], ['Queued', 'Frozen']])
  })

  it('changes nothing if it fails', async () => {
    const app = world()
    await app.existing()
    await app.tasks.create({ title: 'Bad' })
    const plugin = metrics()
    const migrations = [(old: any) => (old.title === 'Bad' ? {} : renamed.migrations[0]!(old))]
    const upgrade = app.device.restart({
      collections: app.collectionsWith({ ...renamed, migrations }),
      plugins: [plugin],
    })
    await expect(upgrade).rejects.toMatchObject({ code: 'invalid-data', message: expect.stringContaining('migration') })
    expect(plugin.snapshot().migrationFailures).toBe(1)
    await app.device.restart({ collections: app.collectionsWith() })
    expect(await app.titles()).toEqual(['Base', 'Bad'])
  })

  it('shuts out an old tab, and old code', async () => {
    const app = world()
    await app.existing()
    const seen = record(app.tasks.watch())
    const tabs = [1, 2].map(() => app.device.openTab({ collections: app.collectionsWith(renamed, mapping) }))
    await Promise.all(tabs.map((tab) => tab.ready()))
    await expect(app.tasks.create({ title: 'Old shape' })).rejects.toMatchObject({ code: 'storage-newer' })
    expect(seen.error).toMatchObject({ code: 'storage-newer' })
    await expect(app.device.restart()).rejects.toMatchObject({ code: 'storage-newer' })
    expect(await tabs[1]!.collections.tasks.find()).toMatchObject([{ data: { name: 'Base' } }])
  })
})

it('refuses a database of a later format', async () => {
  const store = sqlite({ name: 'test', memory: true })
  const connection = await store.open('test')
  await connection.commit([{ sql: 'PRAGMA user_version = 99' }])
  await connection.close()
  await expect(world({ client: { store } }).client.ready()).rejects.toMatchObject({ code: 'storage-newer' })
})

it('keeps the writes of a collection that this code does not declare', async () => {
  const app = world()
  await app.projects.create({ name: 'Home' })
  const { tasks } = app.collectionsWith({ refs: {} })
  await app.device.restart({ collections: { tasks } as any })
  expect((await app.sync()).counts.pending).toBe(1)
  await app.device.restart({ collections: app.collectionsWith() })
  expect((await app.sync()).counts.pending).toBe(0)
})
