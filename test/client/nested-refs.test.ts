import { collection, createClient } from 'holdfast'
import { rest } from 'holdfast/rest'
import { codec, Schema } from 'holdfast/schema'
import { sqlite } from 'holdfast/sqlite'
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { Order, related } from '../support/related.js'

const KEY = /[0-9a-f]{8}-[0-9a-f]{4}-7/

async function orderOfEverything(app: ReturnType<typeof related>, names: Record<string, string> = {}) {
  const { tag = 'Urgent', city = 'Oslo', product = 'Nail' } = names
  const keys = {
    tags: [await app.make('tags', 'Large'), await app.make('tags', tag)],
    city: await app.make('cities', city),
    products: [await app.make('products', 'Screw'), await app.make('products', product)],
  }
  const data = {
    title: 'Order',
    tags: keys.tags,
    address: { street: 'Main', cityId: keys.city },
    lines: keys.products.map((productId) => ({ productId, count: 2 })),
  }
  return { keys, data }
}

describe('references in arrays and nested objects', () => {
  it('are sent as ids, after the rows that they name', async () => {
    const app = related()
    const { data } = await orderOfEverything(app)
    const { key } = await app.orders.create(data)
    await app.sync()
    expect(app.server.collection('orders').rows()).toMatchObject([
      { tags: [1, 2], address: { cityId: 1 }, lines: [{ productId: 1 }, { productId: 2 }] },
    ])
    expect(app.writes().at(-1)).toBe('POST /orders')
    expect(JSON.stringify(app.server.requests.map(({ body }) => body))).not.toMatch(KEY)
    expect(await app.dataOf(key)).toEqual(data)
  })

  it('are read as keys, before their rows are pulled', async () => {
    const app = related()
    for (const name of ['tags', 'cities', 'products']) app.server.collection(name).create({ name })
    const key = await app.existing('orders', {
      title: 'Order',
      tags: [1],
      address: { street: 'Main', cityId: '1' },
      lines: [{ productId: 1, count: 1 }],
    })
    const { tags, address, lines } = await app.dataOf(key)
    const nameOf = async (name: string, its: string) => {
      await app.local(name).pull()
      return (await app.local(name).get(its)).data.name
    }
    expect([
      await nameOf('tags', tags[0]),
      await nameOf('cities', address.cityId),
      await nameOf('products', lines[0].productId),
    ]).toEqual(['tags', 'cities', 'products'])
  })

  it.each(['tag', 'city', 'product'])('wait for a %s that the server has refused', async (which) => {
    const app = related()
    await app.orders.create((await orderOfEverything(app, { [which]: 'Bad' })).data)
    await app.sync()
    const [refused, order] = await app.outbox()
    expect(order).toMatchObject({ collection: 'orders', blockedBy: refused!.id })
  })

  it('follow a row whose echo turns out to be that row', async () => {
    const app = related({
      server: { idempotency: false, derive: ({ row }) => (row.name ? { name: 'Renamed' } : undefined) },
    })
    const tag = await app.make('tags', 'Urgent')
    app.server.loseResponse({ match: 'POST /tags' })
    await app.sync()
    const key = await app.existing('orders', { title: 'Order', tags: [1], lines: [] })
    await app.local('tags').pull()
    await app.device.client.outbox.resolve((await app.outbox())[0]!, { adopt: 1 })
    expect((await app.dataOf(key)).tags).toEqual([tag])
  })

  it('stay with the old id when a deleted row is made again under a new one', async () => {
    const app = related()
    const tag = await app.existing('tags', { name: 'Old' })
    const order = await app.existing('orders', { title: 'Order', tags: [1] })
    await app.local('tags').update(tag, { name: 'Mine' })
    app.server.collection('tags').delete(1)
    await app.sync()
    await app.device.client.outbox.settle((await app.problems())[0]!, 'mine')
    await app.sync()
    expect((await app.local('tags').get(tag)).id).toBe(2)
    expect((await app.dataOf(order)).tags).not.toContain(tag)
  })

  it("are translated in an action's request", async () => {
    const attach = {
      apply: (order: any, tag: string) => ({ ...order, tags: [...order.tags, tag] }),
      request: ({ id }: any, tag: string) => ({
        method: 'POST',
        path: `/orders/${id}/attach?tag=${tag}`,
        body: { tag },
      }),
    }
    const app = related({
      orders: { actions: { attach } },
      server: { actions: { attach: (_, { tag }) => ({ tags: [tag] }) } },
    })
    const key = await app.existing('orders', { title: 'Order' })
    await app.orders.run('attach', key, await app.make('tags', 'Urgent'))
    await app.sync()
    expect(app.server.requests.find(({ path }) => path.endsWith('attach'))).toMatchObject({
      query: { tag: '1' },
      body: { tag: 1 },
    })
  })

  it('take a field of exactly that name before a nested one', async () => {
    const app = related({
      orders: { schema: z.object({ title: z.string(), 'main.tag': z.string() }), refs: { 'main.tag': 'tags' } },
    })
    await app.orders.create({ title: 'Order', 'main.tag': await app.make('tags', 'Urgent') })
    await app.sync()
    expect(app.server.collection('orders').rows()).toMatchObject([{ 'main.tag': 1 }])
  })
})

describe('discarding a row that others refer to', () => {
  async function discardRefused(app: ReturnType<typeof related>) {
    await app.sync()
    await app.device.client.outbox.settle((await app.problems())[0]!, 'theirs')
    await app.sync()
    expect(await app.outbox()).toEqual([])
    return app.server.collection('orders').rows()
  }

  it('takes its key out of an array', async () => {
    const app = related()
    await app.orders.create((await orderOfEverything(app, { tag: 'Bad' })).data)
    expect(await discardRefused(app)).toMatchObject([{ tags: [1] }])
  })

  it('drops the element of an array that names it', async () => {
    const app = related()
    await app.orders.create((await orderOfEverything(app, { product: 'Bad' })).data)
    expect(await discardRefused(app)).toMatchObject([{ lines: [{ productId: 1 }] }])
  })

  it('drops a create that the schema would refuse without it', async () => {
    const app = related({ orders: { schema: Order.refine(({ tags }) => tags.length > 0) } })
    await app.orders.create({ title: 'Order', tags: [await app.make('tags', 'Bad')] })
    expect(await discardRefused(app)).toEqual([])
  })

  it('drops a create that has it in a nested object, as with a plain reference', async () => {
    const app = related()
    await app.orders.create((await orderOfEverything(app, { city: 'Bad' })).data)
    expect(await discardRefused(app)).toEqual([])
  })

  it("keeps a create whose reference has onDelete: 'clear'", async () => {
    const app = related({ orders: { refs: { customerId: { to: 'customers', onDelete: 'clear' } } } })
    await app.orders.create({ title: 'Order', customerId: await app.make('customers', 'Bad') })
    expect(await discardRefused(app)).toMatchObject([{ title: 'Order', customerId: null }])
  })

  it("puts an update's nested reference back, and keeps the rest of the object", async () => {
    const app = related()
    await app.existing('cities', { name: 'Oslo' })
    const key = await app.existing('orders', { title: 'Order', address: { street: 'Main', cityId: 1 } })
    await app.orders.update(key, { address: { street: 'High', cityId: await app.make('cities', 'Bad') } })
    expect(await discardRefused(app)).toMatchObject([{ address: { street: 'High', cityId: 1 } }])
  })
})

describe('bad input', () => {
  const start = (options: object) => () =>
    createClient({
      account: 'test',
      store: sqlite({ name: 'bad', memory: true }),
      http: { baseUrl: 'https://api.test' },
      collections: { orders: collection<any>({ schema: Order, remote: rest('/orders'), ...options }) },
    })
  const InEffect = codec(
    Schema.Struct({ lines: Schema.optional(Schema.Array(Schema.Struct({ productId: Schema.String }))) }),
  )

  it.each([
    [{ refs: { 'address.townId': 'orders' } }, 'address.townId'],
    [{ refs: { 'lines.productId': 'orders' } }, 'lines.productId'],
    [{ refs: { 'title.id': 'orders' } }, 'title.id'],
    [{ refs: { 'address..cityId': 'orders' } }, 'address..cityId'],
    [{ schema: InEffect, refs: { 'lines.*.product': 'orders' } }, 'lines.*.product'],
    [{ refs: { tags: { to: 'labels' } } }, 'labels'],
    [{ refs: { tags: 'constructor' } }, 'constructor'],
    [{ refs: { tags: { to: 'orders', onDelete: 'restrict' } } }, 'restrict'],
    [{ merge: { tags: 'union' } }, 'union'],
    [{ merge: { labels: 'set' } }, 'labels'],
    [{ remote: rest('/orders', { itemPath: '/shops/{shopId}/orders/{id}' }) }, '{shopId}'],
  ])('refuses %j at start-up', (options, named) => {
    expect(start(options)).toThrow(
      expect.objectContaining({ code: 'invalid-config', message: expect.stringContaining(named) }),
    )
  })

  it('refuses a write that a path cannot enter, if the schema does not tell', async () => {
    const app = related({ orders: { schema: z.object({ lines: z.any() }), refs: { 'lines.productId': 'products' } } })
    const creating = app.orders.create({ lines: [{ productId: await app.make('products', 'Nail') }] })
    await expect(creating).rejects.toMatchObject({
      code: 'invalid-data',
      message: expect.stringContaining('lines.productId'),
    })
  })

  it.each([['unknown'], [7]])('refuses %j in an array of keys', async (key) => {
    const app = related({ orders: { schema: z.object({ tags: z.array(z.any()) }), refs: { tags: 'tags' } } })
    await expect(app.orders.create({ tags: [key] })).rejects.toMatchObject({
      code: 'not-found',
      message: expect.stringContaining('tags'),
    })
  })

  it('skips a pulled row that has objects in place of ids, and says why', async () => {
    const app = related()
    app.server.collection('orders').create({ title: 'Order', tags: [{ id: 1, name: 'Urgent' }] })
    await app.orders.pull()
    expect((await app.sync()).collections.orders!.error!.message).toContain('tags is not a usable id')
  })
})

describe('a reference that a later release of the app declares', () => {
  const Before = z.object({
    title: z.string(),
    tags: z.array(z.number()),
    address: z.object({ street: z.string(), cityId: z.number() }),
  })

  async function beforeTheRelease() {
    const app = related({ orders: { schema: Before, refs: {} } })
    const tags = [await app.existing('tags', { name: 'A' }), await app.existing('tags', { name: 'B' })]
    const key = await app.existing('orders', { title: 'Order', tags: [1], address: { street: 'Main', cityId: 5 } })
    await app.orders.update(key, { tags: [1, 2] })
    await app.orders.create({ title: 'New', tags: [2], address: { street: 'High', cityId: 5 } })
    return { app, tags, key }
  }

  it.each([[[]], [[(old: object) => ({ ...old, note: 'Migrated' })]]])(
    'turns stored ids into keys, in queued writes too (%#)',
    async (migrations) => {
      const { app, tags, key } = await beforeTheRelease()
      await app.device.restart({ collections: app.collectionsWith({ migrations }) })
      expect((await app.dataOf(key)).tags).toEqual(tags)
      await app.sync()
      expect(await app.outbox()).toEqual([])
      expect(app.server.collection('orders').rows()).toMatchObject([
        { tags: [1, 2] },
        { tags: [2], address: { cityId: 5 } },
      ])
    },
  )

  it('turns them back when it is no longer declared', async () => {
    const { app, key } = await beforeTheRelease()
    await app.device.restart({ collections: app.collectionsWith({}) })
    await app.device.restart({ collections: app.collectionsWith() })
    expect(await app.dataOf(key)).toMatchObject({ tags: [1, 2], address: { cityId: 5 } })
  })

  it('stops a tab of the earlier release, which would store ids', async () => {
    const { app, key } = await beforeTheRelease()
    await app.device.openTab({ collections: app.collectionsWith({}) }).ready()
    await expect(app.orders.update(key, { tags: [2] })).rejects.toMatchObject({ code: 'storage-newer' })
  })
})

it("brings back a deleted row only after the deleted row that it refers to, under 'last-write-wins'", async () => {
  const app = related({ orders: { conflict: 'last-write-wins' }, notes: { conflict: 'last-write-wins' } })
  const order = await app.existing('orders', { title: 'Order' })
  const note = await app.existing('notes', { title: 'Note', orderId: 1 })
  await app.orders.update(order, { title: 'My order' })
  await app.local('notes').update(note, { title: 'My note' })
  app.server.collection('notes').delete(1)
  app.server.collection('orders').delete(1)
  await app.sync()
  expect(await app.outbox()).toEqual([])
  const [restored] = app.server.collection('orders').rows()
  expect(app.server.collection('notes').rows()).toMatchObject([{ title: 'My note', orderId: restored!.id }])
})
