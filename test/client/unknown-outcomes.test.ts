import { describe, expect, it } from 'vitest'
import { like, record, world } from '../support/world.js'

const DAY = 24 * 3_600_000
const withoutKeys = { idempotency: false } as const

async function lostCreate(setting: object) {
  const app = world({ server: withoutKeys, ...setting })
  const write = await app.tasks.create({ title: 'Milk' })
  app.server.loseResponse({ match: 'POST' })
  await app.sync()
  return { app, key: write.key }
}

describe('a create that cannot be repeated', () => {
  it('is never sent again unasked once its answer is lost', async () => {
    const { app } = await lostCreate({})
    await app.device.restart()
    await app.sync()
    expect((await app.only()).conflict).toMatchObject({ reason: 'outcome-unknown' })
    expect(app.writes()).toHaveLength(1)
    await expect(app.client.outbox.retry(await app.only(), { title: 'Other' })).rejects.toMatchObject({
      code: 'outcome-unknown',
    })
  })

  it.each([
    [500, 'conflict'],
    [502, 'conflict'],
    [504, 'conflict'],
    [503, 'conflict'],
    [501, 'pending'],
    [429, 'pending'],
  ])('after a %d is %s', async (status, expected) => {
    const app = world({ server: withoutKeys })
    await app.tasks.create({ title: 'Milk' })
    app.server.answer({ status }, { match: 'POST' })
    await app.sync()
    expect((await app.only()).status).toBe(expected)
  })

  it('is unknown if its sender stops', async () => {
    const app = world({ server: withoutKeys })
    await app.tasks.create({ title: 'Milk' })
    const hold = app.server.holdResponse({ match: 'POST' })
    app.sync().catch(() => {})
    await hold.reached
    await app.device.restart()
    expect((await app.only()).conflict).toMatchObject({ reason: 'outcome-unknown' })
  })

  it('adopts the row that the server made, whose own key stays valid', async () => {
    const { app, key } = await lostCreate({})
    await app.tasks.pull()
    const echo = await app.tasks.get({ id: 1 })
    await app.tasks.update(echo.key, { done: true })
    const [unknown] = await app.outbox()
    await expect(app.client.outbox.resolve(unknown!, { adopt: 9 })).rejects.toMatchObject({ code: 'not-found' })
    await app.client.outbox.resolve(unknown!, { adopt: 1 })
    await app.sync()
    expect(await app.tasks.find()).toMatchObject([{ key, id: 1, data: { done: true }, sync: { status: 'confirmed' } }])
    expect(await app.tasks.get(echo.key)).toMatchObject({ key })
  })

  it('is repeated if the user says so', async () => {
    const { app } = await lostCreate({})
    await app.client.outbox.resolve(await app.only(), 'mine')
    await app.sync()
    expect(app.server.effects).toHaveLength(2)
  })

  it('is found by findCreated', async () => {
    const findCreated = async ({ title }: any, get: any) => (await get('/tasks', { title }))[0]?.id
    const { app, key } = await lostCreate({ rest: { findCreated } })
    expect(await app.tasks.find()).toMatchObject([{ key, id: 1, sync: { status: 'confirmed' } }])
    expect(app.writes()).toHaveLength(1)
  })

  it('asks the user nothing after a weekend offline', async () => {
    const app = world({ server: withoutKeys })
    app.server.goOffline()
    for (const title of ['Friday', 'Saturday', 'Sunday']) {
      await app.tasks.create({ title })
      await app.sync()
      await app.device.restart()
      app.clock.advance(DAY)
    }
    expect(app.writes()).toEqual([])
    app.server.goOnline()
    await app.sync()
    expect([await app.outbox(), app.server.effects.length]).toEqual([[], 3])
  })
})

describe('an idempotency key', () => {
  it.each([DAY + 1, -1])('has expired after %d ms', async (ms) => {
    const { app } = await lostCreate({ server: {} })
    app.clock.jump(ms)
    await app.sync()
    expect((await app.only()).conflict).toMatchObject({ reason: 'outcome-unknown' })
  })

  it('is not spent by writes made after the outage is known', async () => {
    const app = world()
    app.server.goOffline()
    await app.tasks.create({ title: 'Discovers the outage' })
    await app.sync()
    await app.device.restart()
    await app.tasks.create({ title: 'Later' })
    await app.sync()
    app.clock.advance(2 * DAY)
    app.server.goOnline()
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'Later' }])
  })

  it('in a field lets a pull recognise our row', async () => {
    const { app, key } = await lostCreate({ server: { idempotency: { field: 'requestId' } } })
    await app.tasks.pull()
    expect(await app.tasks.find()).toMatchObject([{ key, id: 1, sync: { status: 'confirmed' } }])
    expect(app.writes()[0]!.headers).not.toHaveProperty('idempotency-key')
  })
})

it("never shows our own create twice, and does not hide a colleague's", async () => {
  const app = world({ server: { derive: ({ row }: any) => ({ title: row.title.slice(0, 8) }) } })
  const seen = record<any[]>(app.tasks.watch())
  const { key } = await app.tasks.create({ title: 'A long title that gets cut' })
  const hold = app.server.holdResponse()
  const sync = app.sync()
  await hold.reached
  app.remote.create({ title: 'Theirs' })
  await app.tasks.pull()
  expect(await app.titles()).toEqual(['A long title that gets cut', 'Theirs'])
  hold.release()
  await sync
  expect(await app.tasks.find()).toMatchObject([{ key, id: 1, data: { title: 'A long t' } }, { id: 2 }])
  expect(Math.max(...seen.map(({ length }) => length))).toBe(2)
})

it('sends although the platform wrongly says offline', async () => {
  const app = world()
  app.clock.seemsOffline = true
  await app.device.restart({ scheduler: app.clock.scheduler })
  expect(await (await app.tasks.create({ title: 'Milk' })).outcome()).toBe('confirmed')
})

describe('an online-only write', () => {
  async function payable(server = {}) {
    const app = world({ server, tasks: { actions: { like: { ...like, write: 'online-only' } } } })
    const key = await app.existing()
    return { app, pay: () => app.tasks.run('like', key), paid: async () => (await app.tasks.get(key)).data.likes }
  }

  it('shows only once the server has confirmed it', async () => {
    const { app, pay, paid } = await payable()
    const hold = app.server.holdResponse({ match: 'POST' })
    const payment = pay()
    await hold.reached
    expect(await paid()).toBe(0)
    hold.release()
    await payment
    expect(await paid()).toBe(1)
  })

  it.each([
    ['refused', (server: any) => server.answer({ status: 402, body: { detail: 'No funds.' } }, { match: 'POST' }), 402],
    ['deferred', (server: any) => server.answer({ status: 429 }, { match: 'POST' }), 429],
    ['offline', (server: any) => server.goOffline(), undefined],
  ])('fails for good when %s, and is not sent later', async (_, strike, httpStatus) => {
    const { app, pay } = await payable(withoutKeys)
    strike(app.server)
    await expect(pay()).rejects.toMatchObject({ code: 'request-failed', httpStatus })
    app.server.clearFaults()
    await app.sync()
    expect([await app.outbox(), app.server.effects]).toEqual([[], []])
  })

  it('keeps its key when the answer is lost, so that asking again charges once', async () => {
    const { app, pay, paid } = await payable()
    app.server.loseResponse({ match: 'POST' })
    const error = await pay().catch((error: any) => error)
    await app.device.restart()
    await app.sync()
    expect(error).toMatchObject({ code: 'outcome-unknown', operationId: (await app.only()).id })
    expect([await paid(), app.writes().length]).toEqual([0, 1])

    await app.client.outbox.resolve(await app.only(), 'mine')
    expect([await paid(), app.server.effects.length]).toEqual([1, 1])
  })

  it('is not sent by the next start', async () => {
    const { app, pay } = await payable(withoutKeys)
    const probe = app.server.holdRequest({ match: 'GET' })
    const payment = pay().catch((error: any) => error)
    await probe.reached
    await app.device.restart()
    await app.sync()
    expect(await payment).toBeInstanceOf(Error)
    expect(app.writes()).toEqual([])
  })
})

it('a send-only write stores nothing but its operation', async () => {
  const app = world({ tasks: { write: 'send-only' } })
  const write = await app.tasks.create({ title: 'Opened the app' })
  expect([await app.titles(), (await app.outbox()).length]).toEqual([[], 1])
  await app.sync()
  expect([await write.outcome(), await app.titles(), app.server.effects.length]).toEqual(['confirmed', [], 1])
})

it('a plain retry does not repeat what could happen twice', async () => {
  const { app } = await lostCreate({})
  await expect(app.client.outbox.retry(await app.only())).rejects.toMatchObject({ code: 'outcome-unknown' })
})

it('findCreated cannot give a create the row that another one made', async () => {
  const app = world({ server: withoutKeys, rest: { findCreated: async () => 1 } })
  await app.tasks.create({ title: 'Milk' })
  await app.sync()
  await app.tasks.create({ title: 'Milk' })
  app.server.holdRequest({ match: 'POST' }).drop()
  await app.sync()
  expect((await app.only()).conflict).toMatchObject({ reason: 'outcome-unknown' })
})

it('a create that waits for a retry hides no row that only shares a field with it', async () => {
  const app = world()
  const note = 'a long value that every row of this kind has'
  await app.tasks.create({ title: 'Mine', note })
  app.server.answer({ status: 500 })
  await app.sync()
  await app.existing({ title: 'Theirs', note })
  expect(await app.titles()).toEqual(['Mine', 'Theirs'])
})

it('an online-only write with a key fails for sure while offline', async () => {
  const app = world({ tasks: { write: 'online-only' } })
  app.server.goOffline()
  await expect(app.tasks.create({ title: 'Milk' })).rejects.toMatchObject({ code: 'request-failed' })
})

it('a repeated action does not show twice when its row cannot be read back', async () => {
  const app = world({ tasks: { actions: { like: { ...like, write: 'online-only' } } } })
  const key = await app.existing()
  app.server.loseResponse({ match: 'POST' })
  await app.tasks.run('like', key).catch(() => {})
  await app.tasks.pull()
  app.server.answer({ status: 204 }, { match: 'POST' })
  app.server.answer({ status: 500 }, { match: 'GET /tasks/1' })
  await app.client.outbox.resolve(await app.only(), 'mine')
  expect(await app.tasks.get(key)).toMatchObject({ data: { likes: 1 }, sync: { status: 'confirmed' } })
})

it('does not bring a deleted row back when a repeated action gets its first answer', async () => {
  const app = world({
    server: { writeAnswer: 'empty' },
    tasks: { actions: { like: { ...like, write: 'online-only' } } },
  })
  const key = await app.existing()
  app.server.loseResponse({ match: 'POST' })
  await expect(app.tasks.run('like', key)).rejects.toMatchObject({ code: 'outcome-unknown' })
  app.remote.delete(1)
  await app.tasks.pull()
  await app.client.outbox.resolve(await app.only(), 'mine')
  expect([await app.outbox(), await app.titles()]).toEqual([[], []])
})

it('does not repeat a create whose key expires while the request waits for its turn', async () => {
  const app = world()
  await app.device.restart({ http: { ...app.server.http, concurrency: 1 } })
  await app.tasks.create({ title: 'Milk' })
  app.server.answer({ status: 502 }, { match: 'POST', applied: true })
  await app.sync()

  const hold = app.server.holdResponse({ match: 'GET /projects' })
  const pull = app.projects.pull()
  await hold.reached
  const operations = record(app.client.outbox.watch())
  const syncing = app.sync()
  await expect.poll(() => operations.at(-1)?.[0]?.attempts).toBe(2)
  app.clock.advance(2 * DAY)
  hold.release()
  await Promise.all([pull, syncing])
  expect([app.remote.rows().length, (await app.only()).conflict?.reason]).toEqual([1, 'outcome-unknown'])
})
