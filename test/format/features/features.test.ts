import { readdirSync } from 'node:fs'
import { testDevice } from 'holdfast/testing'
import { describe, expect, it, onTestFinished } from 'vitest'
import { keptStore } from '../kept-store.js'
import { featuresApp, HOLD_MS } from './app.js'

const kept = readdirSync(import.meta.dirname).filter((name) => name.endsWith('.sqlite'))

describe.each(kept)('features/%s', (file) => {
  async function opened() {
    const { clock, server, options } = featuresApp()
    const device = testDevice({ ...options, store: await keptStore(`features/${file}`) })
    onTestFinished(device.close)
    const { client } = device
    const { orders, tags } = client.collections
    /** The tags of each order by name, with a key in place of a tag that is not shown. */
    async function shown() {
      const names = new Map((await tags.find()).map(({ key, data }) => [key, data.name]))
      const rows = await orders.find()
      return Object.fromEntries(rows.map(({ data }) => [data.title, data.tags.map((key) => names.get(key) ?? key)]))
    }
    const outbox = async () => (await client.outbox.list()).map(({ collection, kind }) => `${kind} ${collection}`)
    return { clock, server, client, shown, outbox }
  }

  it('opens with every queued write, and with the rows that its deletes hide or clear', async () => {
    const { client, shown, outbox } = await opened()
    expect(await outbox()).toEqual([
      ...['tags', 'cities', 'products', 'orders'].map((name) => `create ${name}`),
      ...['update orders', 'delete customers', 'delete tags'],
    ])
    expect(await shown()).toEqual({ Cleared: ['Lasting'], Folded: ['Lasting', 'Made offline'], New: ['Made offline'] })
    const { cities, products, orders } = client.collections
    const [[city], [product]] = [await cities.find(), await products.find()]
    expect((await orders.find()).at(-1)!.data).toMatchObject({
      address: { cityId: city!.key },
      lines: [{ productId: product!.key }],
    })
  })

  it('sends ids for every reference, the folded edits as one, and the deletes only when they are due', async () => {
    const { clock, server, client, outbox } = await opened()
    clock.advance(HOLD_MS - 1)
    await client.sync()
    expect(await outbox()).toEqual(['delete customers', 'delete tags'])
    const edits = server.requests.filter(({ method }) => method === 'PATCH')
    expect(edits.map(({ body }) => body)).toEqual([{ title: 'Folded', tags: [2, 3] }])
    expect(server.collection('orders').get(4)).toMatchObject({
      tags: [3],
      address: { cityId: 1 },
      lines: [{ productId: 1 }],
    })

    clock.advance(1)
    await client.sync()
    const deletes = server.requests.filter(({ method }) => method === 'DELETE').map(({ path }) => path)
    expect([await outbox(), deletes.sort()]).toEqual([[], ['/customers/1', '/tags/1']])
  })

  it('shows the hidden row and the cleared tag again when the deletes are discarded', async () => {
    const { client, shown } = await opened()
    for (const operation of await client.outbox.list())
      if (operation.kind === 'delete') await client.outbox.discard(operation)
    expect(await shown()).toMatchObject({ Hidden: [], Cleared: ['Going', 'Lasting'] })
  })

  it('takes a discarded tag out of the folded edit, and keeps the rest of that edit', async () => {
    const { client, shown } = await opened()
    await client.outbox.discard((await client.outbox.list())[0]!)
    expect(await shown()).toEqual({ Cleared: ['Lasting'], Folded: ['Lasting'], New: [] })
  })
})
