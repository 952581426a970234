import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { related } from '../support/related.js'
import { world } from '../support/world.js'

const schema = z.object({
  title: z.string(),
  labels: z.array(z.any()).optional(),
  settings: z.record(z.string(), z.any()).nullish(),
})
const merge = { labels: 'set', settings: 'deep', 'settings.watchers': 'set' }

async function merging(fields: object, { tasks = {}, server = {} } = {}) {
  const app = world({ server, tasks: { schema, refs: {}, actions: {}, merge, ...tasks } })
  const key = await app.existing(fields)
  const settled = async () => {
    await app.sync()
    expect(await app.outbox()).toEqual([])
    const { labels, settings } = app.remote.get(1)!
    expect((await app.tasks.get(key)).data).toMatchObject(JSON.parse(JSON.stringify({ labels, settings })))
    return app.remote.get(1)!
  }
  return { app, key, settled }
}

describe("merge: 'set'", () => {
  it.each(['merge-fields', 'replay'])('keeps the additions and removals of both sides under %s', async (conflict) => {
    const { app, key, settled } = await merging({ labels: ['a', 'b', 'c'] }, { tasks: { conflict } })
    await app.tasks.update(key, { labels: ['b', 'c', 'mine', 'both'] })
    app.remote.update(1, { labels: ['a', 'b', 'both', 'theirs'] })
    expect((await settled()).labels).toEqual(['b', 'both', 'theirs', 'mine'])
  })

  it('merges objects as members, and into a field that was absent', async () => {
    const { app, key, settled } = await merging({})
    await app.tasks.update(key, { labels: [{ a: 1, b: 2 }, { c: 3 }] })
    app.remote.update(1, { labels: [{ b: 2, a: 1 }] })
    expect((await settled()).labels).toEqual([{ a: 1, b: 2 }, { c: 3 }])
  })

  it.each([['etag'], [false]])(
    'shows a pulled addition beside the unsent one, and sends both (versions: %s)',
    async (versions) => {
      const { app, key, settled } = await merging({ labels: ['a'] }, { server: { versions } })
      await app.tasks.update(key, { labels: ['a', 'mine'] })
      app.remote.update(1, { labels: ['a', 'theirs', 'unwanted'] })
      await app.tasks.pull()
      expect((await app.tasks.get(key)).data.labels).toEqual(['a', 'theirs', 'unwanted', 'mine'])
      await app.tasks.update(key, { labels: ['a', 'theirs', 'mine'] })
      expect((await settled()).labels).toEqual(['a', 'theirs', 'mine'])
    },
  )

  it("lets an open form save many times without removing a colleague's member", async () => {
    const { app, key, settled } = await merging({ labels: ['a'] })
    const form = await app.tasks.get(key)
    app.remote.update(1, { labels: ['a', 'theirs'] })
    await app.tasks.update(form, { labels: ['a', 'b'] })
    await settled()
    await app.tasks.update(form, { labels: ['a', 'b', 'c'] })
    expect((await settled()).labels).toEqual(['a', 'theirs', 'b', 'c'])
    app.remote.update(1, { labels: ['theirs', 'b', 'c', 'more'] })
    await app.tasks.pull()
    await app.tasks.update(form, { labels: ['a', 'c'] })
    expect((await settled()).labels).toEqual(['theirs', 'c', 'more'])
  })

  it('sends nothing more when a lost answer had applied it, in another order', async () => {
    const server = { idempotency: false, derive: ({ row }: any) => ({ labels: row.labels.toSorted() }) }
    const { app, key, settled } = await merging({ labels: ['b'] }, { server })
    await app.tasks.update(key, { labels: ['b', 'a'] })
    app.server.loseResponse({ match: 'PATCH' })
    await app.sync()
    await settled()
    expect(app.server.effects).toHaveLength(1)
  })

  it('carries a removal in the correction of a refused edit', async () => {
    const validate = ({ row }: any) => (row.labels.includes('bad') ? 'That is bad.' : undefined)
    const { app, key, settled } = await merging({ labels: ['a'] }, { server: { validate } })
    await app.tasks.update(key, { labels: ['a', 'bad'] })
    await app.sync()
    app.remote.update(1, { labels: ['a', 'theirs', 'unwanted'] })
    await app.tasks.pull()
    await app.tasks.update(key, { labels: ['a', 'theirs', 'good'] })
    expect((await settled()).labels).toEqual(['a', 'theirs', 'good'])
  })

  it("lets the next value replace a rejected member that 'rollback' has hidden", async () => {
    const { app, key, settled } = await merging({ labels: ['a'] }, { tasks: { whenRejected: 'rollback' } })
    await app.tasks.update(key, { labels: ['a', 'refused'] })
    app.server.answer({ match: 'PATCH', status: 422 })
    await app.sync()
    expect(await app.tasks.get(key)).toMatchObject({ data: { labels: ['a'] }, sync: { status: 'permanent-failure' } })
    await app.tasks.update(key, { labels: ['a', 'b'] })
    app.remote.update(1, { labels: ['a', 'theirs'] })
    expect((await settled()).labels).toEqual(['a', 'theirs', 'b'])
  })

  it("is a whole value under 'manual'", async () => {
    const { app, key } = await merging({ labels: [] }, { tasks: { conflict: 'manual' } })
    await app.tasks.update(key, { labels: ['mine'] })
    app.remote.update(1, { labels: ['theirs'] })
    await app.sync()
    expect((await app.client.outbox.problems())[0]!.contested).toEqual(['labels'])
  })
})

describe("merge: 'deep'", () => {
  const base = { colour: 'red', size: 1, view: { zoom: 1, grid: true }, watchers: ['a'], steps: [1] }

  it('merges keys at every depth, removals too', async () => {
    const { app, key, settled } = await merging({ settings: base })
    await app.tasks.update(key, {
      settings: { colour: 'blue', view: { zoom: 2, grid: true }, watchers: ['a', 'b'], steps: [1] },
    })
    app.remote.update(1, { settings: { ...base, view: { zoom: 1 }, watchers: ['c'], steps: [2] } })
    expect((await settled()).settings).toEqual({ colour: 'blue', view: { zoom: 2 }, watchers: ['c', 'b'], steps: [2] })
  })

  it.each([
    ['the same key', { colour: 'green' }],
    ['an array without a rule', { steps: [1, 3] }],
    ['an object into something else', { view: 'default' }],
  ])('asks when both sides change %s', async (_, theirs) => {
    const { app, key } = await merging({ settings: base })
    await app.tasks.update(key, { settings: { ...base, colour: 'blue', steps: [1, 2], view: { zoom: 2, grid: true } } })
    app.remote.update(1, { settings: { ...base, ...theirs } })
    await app.sync()
    expect((await app.client.outbox.problems())[0]!.contested).toEqual(['settings'])
  })

  it.each([
    ['mine', 'blue'],
    ['keep-uncontested', 'green'],
  ])('settles only the contested key with %s', async (choice, colour) => {
    const { app, key, settled } = await merging({ settings: base, labels: [] })
    await app.tasks.update(key, { settings: { ...base, colour: 'blue', size: 2 }, labels: ['mine'] })
    app.remote.update(1, { settings: { ...base, colour: 'green', steps: [] }, labels: ['theirs'] })
    await app.sync()
    const [problem] = await app.client.outbox.problems()
    expect(problem!.contested).toEqual(['settings'])
    await app.client.outbox.settle(problem!, choice as 'mine')
    expect(await settled()).toMatchObject({ settings: { colour, size: 2, steps: [] }, labels: ['theirs', 'mine'] })
  })

  it("lets an open form save again without undoing a colleague's key", async () => {
    const { app, key, settled } = await merging({ settings: base })
    const form = await app.tasks.get(key)
    app.remote.update(1, { settings: { ...base, size: 5 } })
    for (const colour of ['blue', 'red']) {
      await app.tasks.update(form, { settings: { ...base, colour } })
      expect((await settled()).settings).toEqual({ ...base, colour, size: 5 })
    }
  })
})

it('keeps in a PUT the keys of an edited object that the schema does not know, and not those that were removed', async () => {
  const app = related({ rest: { update: 'PUT' } })
  const key = await app.existing('orders', { title: 'Order', address: { street: 'Main', zip: '1', floor: 3 } })
  await app.orders.update(key, { address: { street: 'Side' } })
  await app.sync()
  expect(app.server.collection('orders').get(1)!.address).toEqual({ street: 'Side', floor: 3 })
})

it('asks when a row that is brought back lacks a member that the row on the server has again', async () => {
  const { app, key } = await merging(
    { id: 'a', labels: ['old', 'kept'] },
    { server: { ids: 'client', idempotency: false } },
  )
  await app.tasks.update(key, { labels: ['kept'] })
  app.remote.delete('a')
  app.clock.advance(60_000)
  await app.sync()
  await app.client.outbox.resolve(await app.only(), 'mine')
  app.remote.create({ id: 'a', title: 'Base', labels: ['old', 'kept'] })
  app.clock.advance(60_000)
  await app.tasks.pull()
  await app.sync()
  expect((await app.only()).conflict?.reason).toBe('version')
  await app.client.outbox.resolve(await app.only(), 'mine')
  await app.sync()
  expect(app.remote.get('a')!.labels).toEqual(['kept'])
})
