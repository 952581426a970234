import { describe, expect, it } from 'vitest'
import { record, world } from '../support/world.js'

const DAY = 24 * 3_600_000
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, n) => `${from + n}`)
const idle = (endReached: boolean) => ({ status: 'not-loading', endReached })

function listed(count: number, setting = {}) {
  const app = world(setting)
  for (const title of range(0, count)) app.remote.create({ title, likes: Number(title) })
  async function open(options = {}) {
    const pager = app.tasks.pager({ pageSize: 10, ...options })
    const states = record<any>(pager.state$)
    await expect.poll(() => states.at(-1)?.refresh.status ?? 'loading').not.toBe('loading')
    return {
      pager,
      states,
      state: () => states.at(-1),
      titles: () => states.at(-1).rows.map(({ data }: any) => data.title),
    }
  }
  return { app, open }
}

describe('a pager', () => {
  it.each(['link', 'numbered', 'offset', 'cursor'] as const)(
    'loads only what is asked for, to the end (%s)',
    async (paging) => {
      const { app, open } = listed(25, { server: { paging } })
      const { pager, state, titles } = await open()
      expect([titles(), app.server.requests.length]).toEqual([range(0, 10), 1])
      expect(state()).toMatchObject({ append: idle(false), prepend: idle(true), lastSyncedAt: app.clock.now() })
      for (let page = 0; page < 3; page++) await pager.append()
      expect([titles(), app.server.requests.length, state().append]).toEqual([range(0, 25), 3, idle(true)])
    },
  )

  it('grows at its start from a page in the middle', async () => {
    const { open } = listed(30)
    const { pager, titles, state } = await open({ params: { page: 3 } })
    await pager.prepend()
    await pager.prepend()
    expect([titles(), state().prepend]).toEqual([range(0, 30), idle(true)])
  })

  it('is empty with a refresh error on a first start offline, and still shows what is written', async () => {
    const { app, open } = listed(5)
    app.server.goOffline()
    const { pager, state, titles } = await open()
    expect(state()).toMatchObject({ rows: [], refresh: { status: 'error', error: { code: 'request-failed' } } })
    await app.tasks.create({ title: 'Mine' })
    await expect.poll(titles).toEqual(['Mine'])
    app.server.goOnline()
    await pager.retry()
    expect(titles()).toEqual([...range(0, 5), 'Mine'])
  })

  it('pages offline as far as it was stored, and goes on from there when it is fresh', async () => {
    const { app, open } = listed(35)
    await (await open()).pager.append()
    await app.device.restart()
    app.server.goOffline()
    const stored = await open()
    await stored.pager.append()
    await stored.pager.append()
    expect([stored.titles(), stored.state().refresh.status]).toEqual([range(0, 20), 'error'])

    app.server.goOnline()
    const before = app.server.requests.length
    const fresh = await open({ staleAfterMs: 1000 })
    await fresh.pager.append()
    await fresh.pager.append()
    expect([fresh.titles(), app.server.requests.length - before]).toEqual([range(0, 30), 1])
  })

  it('waits for retry after a failed append', async () => {
    const { app, open } = listed(25)
    const { pager, state, titles } = await open()
    app.server.answer({ status: 500 })
    await pager.append()
    await pager.append()
    expect([state().append.status, app.server.requests.length]).toEqual(['error', 2])
    await pager.retry()
    expect(titles()).toEqual(range(0, 20))
  })

  it('never blanks on a refresh, which cancels a running append and drops what the server no longer lists', async () => {
    const { app, open } = listed(25)
    const { pager, states, titles } = await open()
    const hold = app.server.holdResponse()
    const append = pager.append()
    await hold.reached
    app.remote.delete(1)
    const from = states.length
    await pager.refresh()
    hold.release()
    await append
    expect(titles()).toEqual(range(1, 11))
    expect(states.slice(from).every(({ rows }) => rows.length === 10)).toBe(true)
    expect(await app.tasks.get({ id: 1 })).toBeDefined()
  })

  it('shows no row twice when rows move between two loads', async () => {
    const { app, open } = listed(12)
    const { pager, titles } = await open()
    app.server.answer({ status: 200, body: app.remote.rows().slice(9) })
    await pager.append()
    expect(titles()).toEqual(range(0, 12))
  })

  it('starts again when its cursor has expired, and fails when it does not advance', async () => {
    const { app, open } = listed(25, { server: { paging: 'cursor' } })
    const { pager, state, titles } = await open()
    app.server.expireCursors()
    await pager.append()
    await pager.append()
    expect(titles()).toEqual(range(0, 20))

    app.server.answer({ status: 200, body: { items: app.remote.rows().slice(20), next: 'same' } }, { times: 2 })
    await pager.append()
    await pager.append()
    expect(state().append).toMatchObject({ status: 'error', error: { code: 'invalid-response' } })
  })

  it('prefetches near the edge, drops far pages, and reloads them without the network', async () => {
    const { app, open } = listed(50)
    const { pager, titles, state } = await open({ maxSize: 20 })
    pager.access(9)
    await expect.poll(titles).toEqual(range(0, 20))
    pager.access(19)
    await expect.poll(titles).toEqual(range(10, 30))
    expect(state().prepend).toEqual(idle(false))
    pager.access(0)
    await expect.poll(titles).toEqual(range(0, 20))
    expect(app.server.requests).toHaveLength(3)
  })

  it('ends its stream and its waiting calls when it is closed', async () => {
    const { app, open } = listed(25)
    const { pager, states } = await open()
    const hold = app.server.holdResponse()
    const append = pager.append()
    await hold.reached
    pager.close()
    await append
    expect(states.completed).toBe(true)
  })
})

describe('rows from elsewhere', () => {
  it("stand at pendingAt, and move to the server's place with the same key", async () => {
    const { app, open } = listed(3)
    const { state, titles } = await open({ orderBy: { likes: 'asc' }, pendingAt: 'start' })
    const { key } = await app.tasks.create({ title: 'Mine', likes: 1.5 })
    await expect.poll(titles).toEqual(['Mine', '0', '1', '2'])
    await app.sync()
    await expect.poll(titles).toEqual(['0', '1', 'Mine', '2'])
    expect(state().rows[2].key).toBe(key)
  })

  it('join only within the loaded range, and only if they match', async () => {
    const { app, open } = listed(25)
    const { titles } = await open({ orderBy: { likes: 'asc' }, where: { done: false } })
    app.remote.create({ title: 'Inside', likes: 0.5 })
    app.remote.create({ title: 'Done', likes: 0.6, done: true })
    await app.tasks.pull()
    await expect.poll(titles).toEqual(['0', 'Inside', ...range(1, 10)])
  })

  it('stay in a list without an order once they are confirmed', async () => {
    const { app, open } = listed(25)
    const { titles, state } = await open({ pendingAt: 'start' })
    await app.tasks.create({ title: 'Mine' })
    await app.sync()
    await app.tasks.pull()
    await expect.poll(() => state().rows[0].sync.status).toBe('confirmed')
    expect(titles()).toEqual(['Mine', ...range(0, 10)])
  })
})

it('collects a list that nobody has opened for 30 days, but no row with an unsent change', async () => {
  const { app, open } = listed(5)
  const { state } = await open()
  await app.tasks.update(state().rows[1].key, { title: 'Mine' })
  app.clock.advance(29 * DAY)
  await app.device.restart()
  expect(await app.titles()).toHaveLength(5)
  app.clock.advance(2 * DAY)
  await app.device.restart()
  await expect.poll(app.titles).toEqual(['Mine'])
})

it('takes in a row that is edited into its filter, before the server knows', async () => {
  const { app, open } = listed(2)
  const key = (await open()).state().rows[0].key
  const { titles } = await open({ params: { done: true }, where: { done: true } })
  await app.tasks.update(key, { done: true })
  await expect.poll(titles).toEqual(['0'])
})

it('shows a page of what has been pulled until its list can be loaded', async () => {
  const { app, open } = listed(25)
  await app.tasks.pull()
  app.server.goOffline()
  expect((await open({ orderBy: { likes: 'desc' } })).titles()).toEqual(range(15, 25).reverse())
})

it('does not let an older refresh replace a newer one', async () => {
  const { app, open } = listed(0)
  const [slow, quick] = [await open({ params: { note: 'x' } }), await open({ params: { note: 'x' } })]
  const hold = app.server.holdResponse()
  const refresh = slow.pager.refresh()
  await hold.reached
  app.remote.create({ title: 'New', note: 'x' })
  await quick.pager.refresh()
  hold.release()
  await refresh
  expect([slow.titles(), quick.titles()]).toEqual([['New'], ['New']])
})
