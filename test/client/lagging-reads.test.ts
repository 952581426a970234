import { readBeforeWrite } from 'holdfast/rest'
import { describe, expect, it } from 'vitest'
import { record, world } from '../support/world.js'

const LAG_MS = 5_000

/** An app whose server reads from a replica, with one task that the replica already has. */
async function lagging(setting: Parameters<typeof world>[0] = {}) {
  const app = world({ ...setting, server: { readLagMs: LAG_MS, ...setting.server } })
  app.remote.create({ title: 'Base', done: false, likes: 0 })
  app.clock.advance(LAG_MS)
  await app.tasks.pull()
  return { app, key: (await app.tasks.get({ id: 1 })).key }
}

describe('a 404 from a read', () => {
  it.each([0, 120_000])('never stands in for a delete, %d ms after the create', async (ageMs) => {
    const app = world({ server: { versions: false }, rest: { version: readBeforeWrite() } })
    const { key } = await app.tasks.create({ title: 'Milk' })
    await app.sync()
    app.clock.advance(ageMs)
    await app.tasks.delete(key)
    app.server.answer({ status: 404 }, { match: 'GET /tasks/1' })
    await app.sync()
    expect([await app.outbox(), app.remote.rows()]).toEqual([[], []])
  })

  it("does not let a delete pass over a colleague's edit", async () => {
    const app = world()
    await app.tasks.delete(await app.existing())
    app.remote.update(1, { title: 'Theirs' })
    app.server.answer({ status: 200, body: [] }, { match: 'GET' })
    app.server.answer({ status: 404 }, { match: 'GET' })
    await app.tasks.pull()
    await app.sync()
    expect([(await app.only()).conflict?.reason, await app.titles()]).toEqual(['version', ['Theirs']])
  })

  it('removes a row only when a minute has passed since its last write', async () => {
    const app = world({ server: { readLagMs: LAG_MS } })
    await app.tasks.create({ title: 'Milk' })
    await app.sync()
    await app.tasks.pull()
    expect(await app.titles()).toEqual(['Milk'])
    app.remote.delete(1)
    app.clock.advance(60_000)
    await app.sync()
    expect(await app.titles()).toEqual([])
  })
})

describe('a read from before a confirmed write', () => {
  it.each([
    ['etag', 'row'],
    ['etag', 'empty'],
    ['field', 'receipt'],
    [false, 'empty'],
    [false, 'receipt'],
  ] as const)('does not take the row back, with versions %s and an answer of %s', async (versions, writeAnswer) => {
    const { app, key } = await lagging({ server: { versions, writeAnswer } })
    await app.tasks.update(key, { title: 'Mine' })
    const seen = record<any>(app.tasks.watchRow(key))
    await app.sync()
    await app.device.openTab().collections.tasks.pull()
    await app.tasks.pull()
    expect(await app.outbox()).toEqual([])

    await app.tasks.update(key, { note: 'Next' })
    await app.sync()
    app.clock.advance(LAG_MS)
    await app.sync()
    expect([await app.outbox(), app.remote.get(1)]).toMatchObject([[], { title: 'Mine', note: 'Next' }])
    expect(new Set(seen.map(({ data }) => data.title))).toEqual(new Set(['Mine']))
  })

  it.each(['row', 'receipt'] as const)(
    'does not bring back a row whose delete was answered with a %s',
    async (writeAnswer) => {
      const { app, key } = await lagging({ server: { writeAnswer } })
      await app.tasks.delete(key)
      await app.sync()
      await app.tasks.pull()
      expect(await app.titles()).toEqual([])
    },
  )

  it('is recognised as a summary in a list, without versions', async () => {
    let edits = 0
    const { app, key } = await lagging({
      server: { versions: false, detailFields: ['secret'], derive: () => ({ secret: ++edits }) },
    })
    await app.tasks.update(key, { title: 'One' })
    await app.sync()
    app.clock.advance(LAG_MS)
    await app.tasks.update(key, { note: 'Added' })
    await app.sync()
    await app.tasks.pull()
    expect((await app.tasks.get(key)).data).toMatchObject({ title: 'One', note: 'Added' })
  })

  it('is believed after 30 s, when the row is read again by itself', async () => {
    const app = world()
    const key = await app.existing()
    await app.device.restart({ scheduler: app.clock.scheduler })
    app.server.answer({ status: 202 }, { match: 'PATCH' })
    await (await app.tasks.update(key, { title: 'Never applied' })).outcome()
    expect(await app.titles()).toEqual(['Never applied'])
    app.clock.advance(30_000)
    await expect.poll(app.titles).toEqual(['Base'])
  })

  it('is believed at once if nothing tells it from a colleague putting the old value back', async () => {
    const app = world({ server: { versions: false } })
    await app.tasks.update(await app.existing(), { title: 'Mine' })
    await app.sync()
    app.remote.update(1, { title: 'Base' })
    await app.tasks.pull()
    expect(await app.titles()).toEqual(['Base'])
  })

  it.each(['etag', 'field'] as const)('does not make a stale version final, with versions by %s', async (versions) => {
    const { app, key } = await lagging({ server: { versions } })
    app.remote.update(1, { note: 'Theirs' })
    await app.tasks.update(key, { title: 'Mine' })
    await app.sync()
    app.clock.advance(LAG_MS)
    await app.sync()
    await app.sync()
    expect([await app.outbox(), app.remote.get(1)]).toMatchObject([[], { title: 'Mine', note: 'Theirs' }])
  })
})

it('keeps a row that was made again under its old id, when a lagging feed reports the old deletion', async () => {
  const app = world({
    server: { ids: 'client', changes: true, readLagMs: LAG_MS },
    tasks: { conflict: 'last-write-wins' },
  })
  const { key } = await app.tasks.create({ title: 'Milk' })
  await app.sync()
  app.remote.delete(key)
  app.clock.advance(LAG_MS - 1)
  await app.tasks.update(key, { title: 'Mine' })
  await app.sync()
  app.clock.advance(1)
  await app.tasks.pull()
  expect([await app.outbox(), await app.titles()]).toEqual([[], ['Mine']])
})

describe('a 202', () => {
  it('is not the row, although it looks like one', async () => {
    const app = world()
    await app.tasks.update(await app.existing(), { title: 'Mine' })
    const body = { id: 1, title: 'Queued', done: false, likes: 0, version: 9, etag: '"9"' }
    app.server.answer({ status: 202, body }, { match: 'PATCH' })
    await app.sync()
    expect([await app.outbox(), await app.titles()]).toEqual([[], ['Mine']])
  })

  it("does not give a create a job's id, and asks if the row never shows", async () => {
    const app = world({ server: { idempotency: false } })
    app.remote.create({ title: 'Another' })
    const { key } = await app.tasks.create({ title: 'Milk' })
    app.server.answer({ status: 202, body: { id: 1, title: 'Milk' } }, { match: 'POST' })
    await app.sync()
    expect([(await app.tasks.get(key)).id, (await app.only()).status]).toEqual([undefined, 'pending'])
    app.clock.advance(60_000)
    await app.sync()
    expect([(await app.only()).conflict?.reason, app.writes().length]).toEqual(['outcome-unknown', 1])
  })

  it.each([true, false])(
    'confirms a create once a read shows its id to be the row, with keys %s',
    async (idempotency) => {
      const app = world({ server: { idempotency, readLagMs: LAG_MS } })
      const { key } = await app.tasks.create({ title: 'Milk' })
      app.server.answer({ status: 202, body: { id: 1 } }, { match: 'POST', applied: true })
      await app.sync()
      app.clock.advance(LAG_MS)
      await app.sync()
      expect([await app.outbox(), (await app.tasks.get(key)).id, app.writes().length]).toEqual([[], 1, 1])
    },
  )

  it('keeps a delete back until the row that it is for has been made', async () => {
    const app = world({ server: { ids: 'client', versions: false } })
    const { key } = await app.tasks.create({ title: 'Milk' })
    app.server.answer({ status: 202 }, { match: 'POST' })
    await app.sync()
    await app.tasks.delete(key)
    await app.sync()
    app.remote.create({ id: key, title: 'Milk' })
    await app.sync()
    expect([await app.outbox(), app.remote.rows()]).toEqual([[], []])
  })
})

it('does not go back to a copy that was pulled while the write was on its way', async () => {
  const { app, key } = await lagging({ server: { versions: false, writeAnswer: 'receipt' } })
  await app.tasks.update(key, { title: 'Mine' })
  const held = app.server.holdRequest({ match: 'PATCH' })
  const syncing = app.sync()
  await held.reached
  app.remote.update(1, { note: 'Theirs' })
  app.clock.advance(LAG_MS)
  await app.tasks.pull()
  held.release()
  await syncing
  await app.tasks.pull()
  expect((await app.tasks.get(key)).data).toMatchObject({ title: 'Mine', note: 'Theirs' })
})

describe('a create with a client id', () => {
  it('takes a correction after it was refused as a duplicate of its own lost attempt', async () => {
    const app = world({ server: { ids: 'client', idempotency: false, readLagMs: 20_000 } })
    await app.tasks.create({ title: 'Milk' })
    app.server.loseResponse({ match: 'POST' })
    await app.sync()
    await app.sync()
    await app.sync()
    const [problem] = await app.client.outbox.problems()
    expect(problem?.reason).toBe('business')
    app.clock.advance(20_000)
    await app.client.outbox.settle(problem!, { data: { title: 'Oat milk' } })
    await app.sync()
    expect([await app.outbox(), app.remote.rows()]).toMatchObject([[], [{ title: 'Oat milk' }]])
  })

  it('does not lose its values when it restores a row that someone else has restored first', async () => {
    const app = world({ server: { ids: 'client' } })
    const { key } = await app.tasks.create({ title: 'Milk' })
    await app.sync()
    app.remote.delete(key)
    app.clock.advance(120_000)
    await app.tasks.update(key, { title: 'Mine' })
    await app.sync()
    await app.client.outbox.settle((await app.client.outbox.problems())[0]!, 'mine')
    app.remote.create({ id: key, title: 'Theirs', done: false, likes: 0 })
    await app.sync()
    app.clock.advance(60_000)
    await app.tasks.pull()
    await app.sync()
    expect(await app.client.outbox.problems()).toMatchObject([{ mine: { title: 'Mine' }, theirs: { title: 'Theirs' } }])
  })
})

it('does not let a lagging list bring back a row that a write has found deleted', async () => {
  const { app, key } = await lagging()
  app.remote.delete(1)
  await app.tasks.update(key, { title: 'Mine' })
  await app.sync()
  await app.client.outbox.discard(await app.only())
  await app.tasks.pull()
  expect(await app.titles()).toEqual([])
})

describe('a pull that crosses a write without a version', () => {
  const server = { versions: false, writeAnswer: 'empty' } as const

  async function crossing({ app, key }: any, change: object) {
    await app.tasks.update(key, change)
    return async () => {
      const hold = app.server.holdRequest({ match: 'PATCH' })
      const syncing = app.sync()
      await hold.reached
      await app.tasks.pull()
      hold.release()
      await syncing
      return (await app.tasks.get(key)).data
    }
  }

  it('does not undo it by bringing the copy that it was sent on', async () => {
    const made = await lagging({ server })
    const send = await crossing(made, { title: 'Mine' })
    made.app.remote.update(1, { title: 'Theirs' })
    made.app.clock.advance(LAG_MS)
    await made.app.tasks.pull()
    expect(await send()).toMatchObject({ title: 'Mine' })
  })

  it("does not undo it by bringing a colleague's earlier edit of one of its fields", async () => {
    const made = await lagging({ server })
    const send = await crossing(made, { title: 'Mine', done: true })
    made.app.remote.update(1, { title: 'Theirs' })
    made.app.clock.advance(LAG_MS)
    expect(await send()).toMatchObject({ title: 'Mine', done: true })
  })
})

it("does not let a form overwrite a colleague's edit that the read before its first save had missed", async () => {
  const { app, key } = await lagging({ server: { versions: false }, rest: { version: readBeforeWrite() } })
  const form = await app.tasks.get(key)
  app.remote.update(1, { note: 'Theirs' })
  await app.tasks.update(form, { title: 'Mine' })
  await app.sync()
  await app.tasks.update(form, { note: 'Mine' })
  await app.sync()
  expect([(await app.only()).conflict?.reason, app.remote.get(1)!.note]).toEqual(['version', 'Theirs'])
})

it.each(['GET /tasks', 'GET /tasks/1'])('does not believe a lagging %s because its answer is slow', async (match) => {
  const { app, key } = await lagging()
  await app.tasks.update(key, { title: 'Mine' })
  await app.sync()
  app.clock.advance(LAG_MS - 1)
  const hold = app.server.holdResponse({ match })
  const reading = match.endsWith('1') ? app.tasks.pullRow(key) : app.tasks.pull()
  await hold.reached
  app.clock.advance(28_000)
  const seen = record(app.tasks.watch())
  await expect.poll(() => seen.length).toBe(1)
  hold.release()
  await reading
  expect([...seen.flat(), await app.tasks.get(key)].filter(({ data }: any) => data.title !== 'Mine')).toEqual([])
})

it('does not bring a deleted row back as it was before the last confirmed edit', async () => {
  const { app, key } = await lagging()
  await app.tasks.update(key, { title: 'First' })
  await app.sync()
  app.remote.delete(1)
  await app.tasks.update(key, { done: true })
  await app.sync()
  expect(await app.titles()).toEqual(['First'])
  app.clock.advance(LAG_MS)
  await app.sync()
  expect((await app.only()).conflict?.reason).toBe('deleted')
})
