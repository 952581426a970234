import { local } from 'holdfast'
import { describe, expect, it } from 'vitest'
import { ORDER_REFS, related } from '../support/related.js'
import { record } from '../support/world.js'

const refs = {
  ...ORDER_REFS,
  customerId: { to: 'customers', onDelete: 'cascade' },
  tags: { to: 'tags', onDelete: 'clear' },
  'address.cityId': { to: 'cities', onDelete: 'clear' },
}
const noteRefs = { orderId: { to: 'orders', onDelete: 'cascade' }, replyTo: { to: 'notes', onDelete: 'cascade' } }

/** Two customers with an order each. The first order has a note, two tags and a city. */
async function shop(orders: object = {}, rest?: object) {
  const app = related({ orders: { refs, ...orders }, notes: { refs: noteRefs }, rest })
  const [customer, other] = [
    await app.existing('customers', { name: 'First' }),
    await app.existing('customers', { name: 'Second' }),
  ]
  const tags = [await app.existing('tags', { name: 'A' }), await app.existing('tags', { name: 'B' })]
  const city = await app.existing('cities', { name: 'Oslo' })
  const order = await app.existing('orders', {
    title: 'First',
    customerId: 1,
    tags: [1, 2],
    address: { street: 'Main', cityId: 1 },
  })
  await app.existing('orders', { title: 'Second', customerId: 2 })
  const note = await app.existing('notes', { title: 'Note', orderId: 1 })
  const shown = async () => [...(await app.titles()), ...(await app.titles('notes'))]
  const cascadeOnServer = () => {
    app.server.collection('orders').delete(1)
    app.server.collection('notes').delete(1)
  }
  return { app, customer, other, tags, city, order, note, shown, cascadeOnServer }
}

describe("onDelete: 'cascade'", () => {
  it('hides the rows below a deleted one in the same commit, and sends nothing for them', async () => {
    const { app, customer, shown } = await shop()
    const seen = record(app.orders.watch())
    await expect.poll(() => seen.length).toBe(1)
    await app.local('customers').delete(customer)
    expect(await shown()).toEqual(['Second'])
    await expect.poll(() => seen.at(-1)).toHaveLength(1)

    await app.device.restart()
    expect(await shown()).toEqual(['Second'])
    app.server.requests.length = 0
    await app.sync()
    expect([app.server.requests.map(({ method }) => method), await shown()]).toEqual([['DELETE'], ['Second']])
  })

  it.each(['cancelled', 'refused', 'in conflict'])('shows them again when the delete is %s', async (how) => {
    const { app, customer, shown } = await shop()
    const write = await app.local('customers').delete(customer)
    if (how === 'refused') app.server.answer({ status: 403 }, { match: 'DELETE' })
    if (how === 'in conflict') app.server.collection('customers').update(1, { name: 'Theirs' })
    await (how === 'cancelled' ? write.cancel() : app.sync())
    expect(await shown()).toEqual(['First', 'Second', 'Note'])
  })

  it('keeps them hidden when a pull brings them, or new ones, while the delete is queued', async () => {
    const { app, customer, shown } = await shop()
    const write = await app.local('customers').delete(customer)
    app.server.collection('orders').update(1, { title: 'Edited' })
    app.server.collection('notes').create({ title: 'Reply', replyTo: 1 })
    await Promise.all([app.orders.pull(), app.local('notes').pull()])
    expect(await shown()).toEqual(['Second'])
    await write.cancel()
    expect(await shown()).toEqual(['Edited', 'Second', 'Note', 'Reply'])
  })

  it('shows rows again that refer to each other in a circle', async () => {
    const { app, order, shown } = await shop()
    app.server.collection('notes').update(1, { replyTo: 2 })
    await app.existing('notes', { title: 'Reply', replyTo: 1 })
    const write = await app.orders.delete(order)
    expect(await shown()).toEqual(['Second'])
    await write.cancel()
    expect(await shown()).toEqual(['First', 'Second', 'Note', 'Reply'])
  })

  it('removes them when a pull shows that someone else has deleted the parent', async () => {
    const { app, shown, cascadeOnServer } = await shop()
    app.server.collection('customers').delete(1)
    cascadeOnServer()
    await app.local('customers').pull()
    expect(await shown()).toEqual(['Second'])
  })

  it('keeps a row with an unsent edit, which becomes a problem', async () => {
    const { app, order, shown, cascadeOnServer } = await shop()
    await app.orders.update(order, { title: 'Mine' })
    app.server.collection('customers').delete(1)
    cascadeOnServer()
    await app.local('customers').pull()
    expect(await app.titles()).toEqual(['Mine', 'Second'])
    await app.sync()
    const [problem] = await app.problems()
    expect(problem).toMatchObject({ key: order, reason: 'deleted', mine: { title: 'Mine' } })
    await app.device.client.outbox.settle(problem!, 'theirs')
    expect(await shown()).toEqual(['Second'])
  })

  it('sends earlier writes to the rows below first, so that a moved row is not deleted with its old parent', async () => {
    const { app, customer, other, order, shown } = await shop()
    await app.orders.update(order, { customerId: other })
    await app.local('customers').delete(customer)
    const held = app.server.holdRequest({ match: 'PATCH' })
    const syncing = app.sync()
    await held.reached
    await expect.poll(async () => (await app.outbox())[1]!.blockedBy).toBeDefined()
    held.release()
    await syncing
    expect([app.writes(), await shown()]).toEqual([
      ['PATCH /orders/1', 'DELETE /customers/1'],
      ['First', 'Second', 'Note'],
    ])
  })

  it.each(['the moved row', 'its new parent'])(
    "does not hold up the delete of %s behind its old parent's",
    async (what) => {
      const { app, customer, other, order } = await shop()
      await app.orders.update(order, { customerId: other })
      await app.local('customers').delete(customer, { holdMs: 60_000 })
      await (what === 'the moved row' ? app.orders.delete(order) : app.local('customers').delete(other))
      await app.sync()
      expect(app.writes()).toEqual([
        'PATCH /orders/1',
        what === 'the moved row' ? 'DELETE /orders/1' : 'DELETE /customers/2',
      ])
    },
  )

  it('waits for a new row two levels below, and hides it once it is sent', async () => {
    const { app, customer, order, shown } = await shop()
    const { key } = await app.local('notes').create({ title: 'New', orderId: order })
    await app.local('notes').create({ title: 'Reply', replyTo: key })
    await app.local('customers').delete(customer)
    expect(await shown()).toEqual(['Second', 'New', 'Reply'])
    await app.sync()
    expect([app.writes(), await shown()]).toEqual([['POST /notes', 'POST /notes', 'DELETE /customers/1'], ['Second']])
  })

  it('does not let a lagging list bring them back, but believes a server that keeps them', async () => {
    const { app, customer, shown } = await shop()
    await app.local('customers').delete(customer)
    await app.sync()
    await app.orders.pull()
    expect(await shown()).toEqual(['Second'])
    app.clock.advance(31_000)
    await app.sync()
    await app.sync()
    expect(await shown()).toEqual(['First', 'Second', 'Note'])
  })

  it('does not let a lagging read put a row with an unsent edit back under its deleted parent', async () => {
    const { app, customer, other, order } = await shop()
    const unseen = app.server.collection('orders').update(1, { note: 'Theirs' })
    await app.orders.update(order, { customerId: other })
    app.server.collection('orders').update(1, { note: 'Theirs again' })
    await app.sync()
    await app.local('customers').delete(customer)
    await app.sync()
    await app.orders.update(order, { title: 'Edited' })
    app.server.answer({ status: 200, body: unseen }, { match: 'GET /orders/1' })
    await app.orders.pullRow(order)
    expect(await app.dataOf(order)).toMatchObject({ title: 'Edited', customerId: other })
  })

  it('reads them again when the parent turns out to be there after all', async () => {
    const { app, shown } = await shop()
    app.server.answer({ status: 404 }, { match: 'GET /customers/1' })
    await app.local('customers').pullRow({ id: 1 })
    expect(await shown()).toEqual(['Second'])
    await app.local('customers').pull()
    await app.sync()
    await app.sync()
    expect(await shown()).toEqual(['First', 'Second', 'Note'])
  })

  it('applies to rows that were stored before the rule was declared', async () => {
    const app = related()
    const customer = await app.existing('customers', { name: 'First' })
    await app.existing('orders', { title: 'First', customerId: 1 })
    await app.device.restart({ collections: app.collectionsWith({ refs }) })
    await app.local('customers').delete(customer)
    expect(await app.titles()).toEqual([])
    await app.device.restart({ collections: app.collectionsWith() })
    expect(await app.titles()).toEqual(['First'])
  })
})

describe("onDelete: 'clear'", () => {
  it('takes the key out of arrays and nested objects, until the delete is cancelled', async () => {
    const { app, tags, city, order } = await shop()
    const before = await app.dataOf(order)
    const writes = [await app.local('tags').delete(tags[0]), await app.local('cities').delete(city)]
    const { data, sync } = await app.orders.get(order)
    expect([data.tags, data.address, sync.status]).toEqual([[tags[1]], { street: 'Main' }, 'confirmed'])
    await writes[0].cancel()
    expect(await app.dataOf(order)).toEqual({ ...before, address: { street: 'Main' } })
    await writes[1].cancel()
    expect(await app.dataOf(order)).toEqual(before)
  })

  it('sets a single key to null, for good once the delete is confirmed', async () => {
    const { app, customer, order } = await shop({
      refs: { customerId: { to: 'customers', onDelete: 'clear' }, tags: 'tags', 'address.cityId': 'cities' },
    })
    await app.local('customers').delete(customer)
    await app.sync()
    await app.device.restart()
    expect([(await app.dataOf(order)).customerId, app.writes()]).toEqual([null, ['DELETE /customers/1']])
  })

  it('never sends the deleted id back in a PUT', async () => {
    const { app, tags, order } = await shop({}, { update: 'PUT', version: undefined })
    await app.orders.pullRow(order)
    await app.local('tags').delete(tags[0])
    await app.sync()
    app.server.collection('orders').update(1, { tags: [2] })
    await app.orders.update(order, { title: 'Mine' })
    await app.sync()
    expect(app.server.collection('orders').get(1)).toMatchObject({ title: 'Mine', tags: [2] })
  })

  it.each(['before', 'after'])('is no conflict for a form that was opened %s the delete', async (when) => {
    const { app, tags, order } = await shop({ conflict: 'manual' })
    const early = await app.orders.get(order)
    await app.local('tags').delete(tags[0], { holdMs: 1_000 })
    const form = when === 'before' ? early : await app.orders.get(order)
    await app.orders.update(form, { ...form.data, title: 'Mine' })
    await app.sync()
    app.clock.advance(1_000)
    await app.sync()
    app.server.collection('orders').update(1, { tags: [2] })
    await app.orders.update(form, { ...form.data, title: 'Again' })
    await app.sync()
    expect([await app.outbox(), app.server.collection('orders').get(1)]).toMatchObject([
      [],
      { title: 'Again', tags: [2] },
    ])
  })

  it('leaves a row with an unsent edit as it is', async () => {
    const { app, tags, order } = await shop()
    await app.orders.update(order, { title: 'Mine' })
    await app.local('tags').delete(tags[0])
    expect((await app.dataOf(order)).tags).toEqual(tags)
  })
})

describe('a local row whose target the server stops showing', () => {
  async function drafts(onDelete: string) {
    let isHidden = false
    const app = related({
      rest: { isGone: () => isHidden },
      notes: { remote: local(), refs: { orderId: { to: 'orders', onDelete } } },
    })
    const order = await app.existing('orders', { title: 'Order' })
    await app.local('notes').create({ title: 'Draft', orderId: order })
    const notes = async () => (await app.local('notes').find()).map(({ data }: any) => data)
    async function showOrder(isShown: boolean) {
      isHidden = !isShown
      app.clock.advance(60_000)
      await app.orders.pullRow({ id: 1 })
    }
    return { app, order, notes, showOrder }
  }

  it.each([
    ['cascade', []],
    ['clear', [{ title: 'Draft' }]],
  ])('is whole again when the target returns, under %s', async (onDelete, meanwhile) => {
    const { app, order, notes, showOrder } = await drafts(onDelete)
    await showOrder(false)
    await app.device.restart()
    expect(await notes()).toEqual(meanwhile)
    await showOrder(true)
    expect(await notes()).toEqual([{ title: 'Draft', orderId: order }])
  })
})

it("saves an old form on a row that its parent's held delete hides, without a conflict with its own earlier save", async () => {
  const { app, customer, order } = await shop({ conflict: 'manual' })
  const form = await app.orders.get(order)
  await app.orders.update(form, { title: 'Saved' })
  await app.sync()
  await app.local('customers').delete(customer, { holdMs: 5_000 })
  await app.orders.update(form, { note: 'Saved later' })
  await app.sync()
  expect(app.server.collection('orders').get(1)).toMatchObject({ title: 'Saved', note: 'Saved later' })
})

it('does not let lagging reads bring back the rows below one that a write has found deleted', async () => {
  const app = related({ server: { readLagMs: 5_000 }, notes: { refs: noteRefs } })
  app.server.collection('orders').create({ title: 'Order' })
  app.server.collection('notes').create({ title: 'Note', orderId: 1 })
  app.clock.advance(5_000)
  await app.orders.pull()
  await app.local('notes').pull()
  for (const name of ['notes', 'orders']) app.server.collection(name).delete(1)

  await app.orders.update(await app.orders.get({ id: 1 }), { title: 'Mine' })
  await app.sync()
  await app.orders.pull()
  await app.local('notes').pull()
  expect(await app.titles('notes')).toEqual([])
})
