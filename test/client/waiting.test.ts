import { doorbell } from 'holdfast'
import { Observable } from 'rxjs'
import { afterEach, describe, expect, it, vi } from 'vitest'
import { world } from '../support/world.js'

afterEach(() => {
  vi.useRealTimers()
  vi.restoreAllMocks()
})

describe('a write that is held back says why', () => {
  const portal = { status: 200, headers: { 'content-type': 'text/html' }, body: '<html>Sign in</html>' }
  it.each([
    ['network', 'network', (server: any) => server.goOffline()],
    ['network', 'intercepted', (server: any) => server.answer(portal, { times: Infinity })],
    ['server', 'server', (server: any) => server.answer({ status: 502 }, { times: Infinity })],
    ['retry-after', 'rate-limited', (server: any) => server.answer({ status: 429, headers: { 'retry-after': '9' } })],
    ['sign-in', 'auth', (server: any) => server.answer({ status: 401 }, { times: Infinity })],
  ])('when it waits for %s after %s, in every tab', async (waitingFor, category, strike) => {
    const app = world({ server: { idempotency: false } })
    await app.tasks.create({ title: 'Milk' })
    strike(app.server)
    await app.sync()
    const tab = app.device.openTab()
    expect([(await tab.sync()).waitingFor, (await tab.outbox.list())[0]?.error?.category]).toEqual([
      waitingFor,
      category,
    ])

    app.server.clearFaults()
    app.clock.advance(9_000)
    await app.client.resumeAuth()
    expect(await app.sync()).not.toHaveProperty('waitingFor')
    expect(app.remote.rows()).toHaveLength(1)
  })

  it('when it backs off after a 500', async () => {
    const app = world()
    await app.tasks.create({ title: 'Milk' })
    app.server.answer({ status: 500 })
    expect((await app.sync()).waitingFor).toBe('server')
  })
})

describe('a write to a healthy collection', () => {
  it.each([
    [24, true, 'POST /projects'],
    [300, true, '/projects'],
    [24, false, '/projects'],
  ])(
    'leaves within two timeouts behind %d that hang, with keys %s, when %s hangs',
    async (count, idempotency, match) => {
      vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] })
      const app = world({ server: { idempotency }, client: { scheduler: undefined, now: () => Date.now() } })
      await app.client.ready()
      app.server.holdRequest({
        match: (request) =>
          match.split(' ').every((part) => part === request.method || part === request.path) &&
          (idempotency || request.method === 'POST' || app.writes().length > 0),
        times: Infinity,
      })
      await Promise.all(Array.from({ length: count }, (_, index) => app.projects.create({ name: `Stuck ${index}` })))
      for (const expected of [1, 2]) {
        await app.tasks.create({ title: 'Healthy' })
        for (let second = 0; second < 60; second++) await vi.advanceTimersByTimeAsync(1_000)
        expect(app.remote.rows()).toHaveLength(expected)
      }
    },
  )
})

describe('a create after a delete in the same collection', () => {
  async function replaced(server: object = {}) {
    const validate = ({ kind, row }: any) =>
      kind === 'create' && app.remote.rows().some(({ title }) => title === row.title) ? 'Taken.' : undefined
    const app: ReturnType<typeof world> = world({ server: { validate, ...server } })
    await app.tasks.delete(await app.existing({ title: 'Inbox' }))
    return app
  }

  it.each([false, 5])('waits for it, with batches of %s', async (batch) => {
    const app = await replaced({ batch })
    await app.tasks.create({ title: 'Inbox' })
    await app.projects.create({ name: 'Free to go' })
    const hold = app.server.holdRequest({ match: (request) => JSON.stringify(request).includes('DELETE') })
    const syncing = app.sync()
    await expect.poll(() => app.server.collection('projects').rows()).toHaveLength(1)
    hold.release()
    await syncing
    expect([await app.outbox(), app.remote.rows()]).toMatchObject([[], [{ id: 2 }]])
  })

  it('waits for it after an outage in which the delete was tried', async () => {
    const app = await replaced()
    app.server.goOffline()
    await app.sync()
    await app.tasks.create({ title: 'Inbox' })
    app.server.goOnline()
    const hold = app.server.holdRequest({ match: 'DELETE' })
    const syncing = app.sync()
    await hold.reached
    await app.outbox()
    hold.release()
    await syncing
    expect([await app.outbox(), app.remote.rows()]).toMatchObject([[], [{ id: 2 }]])
  })

  it.each([500, 403])('is not held back by one that is stuck on %d', async (status) => {
    const app = await replaced()
    await app.tasks.create({ title: 'Other' })
    app.server.answer({ status }, { match: 'DELETE', times: Infinity })
    await app.sync()
    expect(app.remote.rows()).toHaveLength(2)
  })
})

describe("what the app's own code throws", () => {
  const bug = new RangeError('The secret is 1234.')
  const fail = () => {
    throw bug
  }
  const onWrites = {
    name: 'signer',
    fetch: (next: any) => (url: any, init: any) => (init.method === 'GET' ? next(url, init) : fail()),
  }

  it.each([
    ['plugin signer', { client: { plugins: [{ name: 'outer', fetch: (next: any) => next }, onWrites] } }, () => {}],
    ['auth.headers', { client: { auth: { headers: fail } } }, () => {}],
    ['classify', { rest: { classify: fail } }, (app: any) => app.server.answer({ status: 500 }, { match: 'POST' })],
    [
      'findCreated',
      { server: { idempotency: false }, rest: { findCreated: fail } },
      (app: any) => app.server.loseResponse({ match: 'POST' }),
    ],
    [
      'conflict',
      { server: { ids: 'client' }, tasks: { conflict: fail } },
      async (app: any) => {
        app.remote.create({ id: (await app.only()).key, title: 'Theirs' })
        await app.tasks.pull()
      },
    ],
  ] as [string, any, any][])(
    "in %s goes to onError, and the operation's error names it",
    async (source, setting, strike) => {
      const onError = vi.fn()
      const app = world({ ...setting, client: { ...setting.client, onError } })
      await app.tasks.create({ title: 'Milk' })
      await strike(app)
      await app.sync()
      const message = (await app.only()).error?.message
      expect([message, message]).toEqual([expect.stringContaining(source), expect.not.stringContaining('1234')])
      expect(onError).toHaveBeenCalledWith(bug, expect.objectContaining({ source }))
      expect(new Set(onError.mock.calls.map(([, context]) => context.source)).size).toBe(1)
    },
  )

  it.each([
    ['before', 'pending', onWrites],
    [
      'after',
      'conflict',
      {
        name: 'reader',
        fetch: (next: any) => (url: any, init: any) =>
          next(url, init).then((response: any) => (init.method === 'GET' ? response : fail())),
      },
    ],
  ])('in a plugin %s a create without a key has left makes it %s', async (_, status, plugin) => {
    const app = world({ server: { idempotency: false }, client: { plugins: [plugin], onError() {} } })
    await app.tasks.create({ title: 'Milk' })
    await app.sync()
    expect((await app.only()).status).toBe(status)
  })

  it('is not confused with a network failure that passes through a plugin', async () => {
    const onError = vi.fn()
    const wrapping = (next: any) => (url: any, init: any) =>
      next(url, init).catch((cause: any) => Promise.reject(new Error('Wrapped', { cause })))
    const app = world({ client: { plugins: [{ name: 'wrapper', fetch: wrapping }], onError } })
    await app.tasks.create({ title: 'Milk' })
    app.server.goOffline()
    await app.sync()
    expect([(await app.only()).error?.category, onError.mock.calls]).toEqual(['network', []])
  })

  it.each([undefined, fail])('goes to the console if onError is %s, and changes nothing', async (onError) => {
    const logged = vi.spyOn(console, 'error').mockImplementation(() => {})
    const app = world({ client: { plugins: [{ name: 'broken', start: fail }], onError } })
    await app.tasks.create({ title: 'Milk' })
    await app.sync()
    expect([app.remote.rows().length, logged.mock.calls]).toEqual([1, [[expect.any(String), bug]]])
  })
})

it('listens for a doorbell in the leading tab only, and in the next when that closes', async () => {
  const listeners = new Set<{ next(value: unknown): void }>()
  const rings$ = new Observable((listener) => {
    listeners.add(listener)
    return () => listeners.delete(listener)
  })
  const app = world({ client: { plugins: [doorbell(rings$, { leaderOnly: true })] } })
  await app.client.ready()
  const tab = app.device.openTab()
  await tab.ready()
  expect(listeners.size).toBe(1)

  app.remote.create({ title: 'Missed while the lead moved' })
  await app.client.close()
  await expect.poll(() => tab.collections.tasks.find()).toHaveLength(1)
  app.remote.create({ title: 'Rung' })
  for (const listener of listeners) listener.next('ring')
  await expect.poll(() => tab.collections.tasks.find()).toHaveLength(2)
  expect(listeners.size).toBe(1)
})

it('finds the server again when another route hangs than the one that has timed out', async () => {
  const app = world()
  const key = await app.existing()
  await app.device.restart({ http: { ...app.server.http, concurrency: 1, timeoutMs: 100 } })
  await app.tasks.update(key, { title: 'Mine' })
  app.server.holdRequest({ match: '/projects', times: Infinity })
  app.server.holdRequest({ match: 'PATCH' })
  await app.sync()
  app.server.goOffline()
  await app.sync()
  app.server.goOnline()
  for (let round = 0; round < 3; round++) await app.sync()
  expect(app.remote.rows()).toMatchObject([{ title: 'Mine' }])
})
