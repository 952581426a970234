import { gunzipSync } from 'node:zlib'
import { compression } from 'holdfast/compression'
import { describe, expect, it } from 'vitest'
import { like, world } from '../support/world.js'

const keysOf = (app: ReturnType<typeof world>) => new Set(app.writes().map(({ headers }) => headers['idempotency-key']))

describe('a keyed request that the network resends while the first is running', () => {
  it.each([false, 3] as const)('makes one row, with batches of %s', async (batch) => {
    const app = world({ server: { batch } })
    const write = await app.tasks.create({ title: 'Milk' })
    app.server.resendRequest({ match: 'POST', runningMs: 1_000 })
    await app.sync()
    app.clock.advance(1_000)
    await app.sync()
    expect([await write.outcome(), app.remote.rows().length]).toEqual(['confirmed', 1])
  })

  it.each(['etag', 'field'] as const)('runs a conditional action once, with versions by %s', async (versions) => {
    const app = world({
      server: { versions },
      tasks: { conflict: 'replay', actions: { like: { ...like, conditional: true } } },
    })
    await app.tasks.run('like', await app.existing())
    app.server.resendRequest({ match: 'POST', runningMs: 1_000 })
    await app.sync()
    app.clock.advance(1_000)
    await app.sync()
    expect([await app.outbox(), app.remote.get(1)?.likes]).toEqual([[], 1])
  })

  it('resolves an online-only payment, which is made once', async () => {
    const app = world({ tasks: { actions: { like: { ...like, write: 'online-only' } } } })
    const key = await app.existing()
    app.server.resendRequest({ match: 'POST', runningMs: 1_000 })
    const paying = app.tasks.run('like', key)
    await expect.poll(async () => (await app.outbox())[0]?.error?.httpStatus).toBe(409)
    app.clock.advance(1_000)
    await paying
    expect([app.remote.get(1)?.likes, keysOf(app).size]).toEqual([1, 1])
  })

  it('confirms an update once a read shows that the first delivery was applied', async () => {
    const app = world()
    await app.tasks.update(await app.existing(), { title: 'Mine' })
    app.server.resendRequest({ match: 'PATCH', runningMs: 1_000 })
    const hold = app.server.holdRequest({ match: 'GET /tasks/1' })
    const syncing = app.sync()
    await hold.reached
    app.clock.advance(1_000)
    await Promise.resolve()
    hold.release()
    await syncing
    expect([await app.outbox(), app.server.effects.length]).toEqual([[], 1])
  })
})

describe('a 409 that persists', () => {
  async function refused() {
    const app = world()
    await app.tasks.create({ title: 'Taken' })
    app.server.answer({ status: 409 }, { match: 'POST', times: 5 })
    for (let round = 0; round < 5; round++) await app.sync()
    const [problem] = await app.client.outbox.problems()
    expect(problem).toMatchObject({ status: 'conflict', reason: 'business' })
    return { app, problem: problem! }
  }

  it('is a business conflict, whose retry keeps the key', async () => {
    const { app, problem } = await refused()
    await app.client.outbox.settle(problem, 'mine')
    await app.sync()
    expect([app.remote.rows().length, keysOf(app).size]).toEqual([1, 1])
  })

  it('can be corrected, under a new key', async () => {
    const { app, problem } = await refused()
    await app.client.outbox.settle(problem, { data: { title: 'Free' } })
    await app.sync()
    expect([app.remote.get(1)?.title, keysOf(app).size]).toEqual(['Free', 2])
  })

  it('leaves the outcome of an online-only write unknown', async () => {
    const app = world({ tasks: { write: 'online-only' } })
    app.server.answer({ status: 409 }, { match: 'POST', times: Infinity })
    const paying = app.tasks.create({ title: 'Order' }).catch((error: any) => error.code)
    await expect.poll(() => app.sync().then(() => app.writes().length)).toBe(5)
    expect([await paying, keysOf(app).size]).toEqual(['outcome-unknown', 1])
  })

  it('is not repeated if the server marks it as replayed', async () => {
    const app = world()
    await app.tasks.create({ title: 'Taken' })
    app.server.answer({ status: 409, headers: { 'Idempotent-Replayed': 'True' } }, { match: 'POST' })
    await app.sync()
    expect((await app.only()).conflict?.reason).toBe('business')
  })
})

describe('the repeat of a keyed create whose answer was lost', () => {
  /** Like a real server, this one compares the bytes that come under a key, and not their meaning. */
  function byteCheckingApp(plugins: object[]) {
    const bodies: string[] = []
    const fetch = async (url: any, init: any) => {
      const request = new Request(url, init)
      if (request.method !== 'POST') return app.server.fetch(request)
      const bytes = Buffer.from(await request.clone().arrayBuffer())
      bodies.push(bytes.toString('hex'))
      if (bodies[0] !== bodies.at(-1) && app.remote.rows().length > 0) return new Response('{}', { status: 422 })
      const isGzip = request.headers.has('content-encoding')
      return app.server.fetch(request, { body: (isGzip ? gunzipSync(bytes) : bytes).toString() })
    }
    const app: ReturnType<typeof world> = world({ client: { plugins, http: { baseUrl: 'https://api.test', fetch } } })
    return { app, bodies }
  }
  const rebuilding = { name: 'rebuild', fetch: (next: any) => (url: any, init: any) => next(new Request(url, init)) }
  const gzip = () => compression({ accepts: () => true, minBytes: 0 })

  it.each([
    ['compressed, and the plugin is then removed', [gzip()], []],
    ['plain, and the plugin is then added', [], [gzip()]],
    ['compressed, past a plugin that builds its own Request', [gzip(), rebuilding], [rebuilding]],
  ])('is the same bytes if the first went %s', async (_, before, after) => {
    const { app, bodies } = byteCheckingApp(before)
    await app.tasks.create({ title: 'Milk '.repeat(100) })
    app.server.loseResponse({ match: 'POST' })
    await app.sync()
    await app.device.restart({ plugins: after })
    await app.sync()
    expect([await app.outbox(), app.remote.rows().length, bodies.length, new Set(bodies).size]).toEqual([[], 1, 2, 1])
  })

  it('stays in doubt after a refusal if a plugin has changed its content', async () => {
    let count = 0
    const stamping = {
      name: 'stamp',
      fetch: (next: any) => (url: any, init: any) =>
        next(url, { ...init, body: init.body && `${init.body}${' '.repeat(++count)}` }),
    }
    const { app } = byteCheckingApp([stamping])
    await app.tasks.create({ title: 'Milk' })
    app.server.loseResponse({ match: 'POST' })
    await app.sync()
    await app.sync()
    await expect(app.client.outbox.retry(await app.only(), { title: 'Tea' })).rejects.toMatchObject({
      code: 'outcome-unknown',
    })
    expect(app.remote.rows()).toHaveLength(1)
  })
})

it.each([
  ["a proxy's web page", false, '<html>Bad request</html>'],
  ['a refusal of the whole batch', 3, { message: 'Bad envelope' }],
] as const)('keeps the key of a create in doubt after a 400 that is %s', async (_, batch, body) => {
  const app = world({ server: { batch } })
  await app.tasks.create({ title: 'Milk' })
  app.server.answer({ status: 502 }, { match: 'POST', applied: true })
  app.server.answer({ status: 400, body }, { match: 'POST' })
  await app.sync()
  await app.sync()
  await app.client.outbox.settle((await app.client.outbox.problems())[0]!, 'mine')
  await app.sync()
  expect([await app.outbox(), app.remote.rows().length]).toEqual([[], 1])
})

it('does not make a row with a client id again once a pull has shown that a colleague deleted it', async () => {
  const app = world({ server: { idempotency: false, ids: 'client', changes: true } })
  const { key } = await app.tasks.create({ title: 'Milk' })
  app.server.loseResponse({ match: 'POST' })
  await app.sync()
  app.clock.advance(1_000)
  app.remote.delete(key)
  await app.tasks.pull()
  await app.sync()
  expect([(await app.only()).conflict?.reason, app.remote.rows()]).toEqual(['deleted', []])
})

describe('a create without a key', () => {
  const withoutKeys = { idempotency: false } as const
  const findCreated = async ({ title }: any, get: any) => (await get('/tasks', { title }))[0]?.id

  it('is not repeated after a bare 503 from a proxy', async () => {
    const app = world({ server: withoutKeys })
    await app.tasks.create({ title: 'Milk' })
    app.server.answer({ status: 503 }, { match: 'POST', applied: true, times: 2 })
    await app.sync()
    await app.sync()
    expect([(await app.only()).conflict?.reason, app.remote.rows().length]).toEqual(['outcome-unknown', 1])
  })

  it.each([403, 413, 503])('waits out the Retry-After of a %d, and is sent again', async (status) => {
    const app = world({ server: withoutKeys })
    await app.tasks.create({ title: 'Milk' })
    app.server.answer({ status, headers: { 'Retry-After': '120' } }, { match: 'POST' })
    await app.sync()
    expect([(await app.sync()).waitingFor, app.writes().length]).toEqual(['retry-after', 1])
    app.clock.advance(120_000)
    await app.sync()
    expect([await app.outbox(), app.remote.rows().length]).toEqual([[], 1])
  })

  it('is sent again without a question once a late enough lookup finds nothing', async () => {
    const app = world({ server: withoutKeys, rest: { findCreated, resendAfterMs: 5_000 } })
    for (let index = 0; index < 30; index++) await app.tasks.create({ title: `Task ${index}` })
    app.server.loseResponse({ match: 'POST' })
    for (let lost = 0; lost < 5; lost++) app.server.holdRequest({ match: 'POST' }).drop()
    await app.sync()
    app.clock.advance(4_999)
    expect((await app.sync()).counts).toMatchObject({ pending: 5, conflict: 0 })
    app.clock.advance(1)
    await app.sync()
    expect([await app.outbox(), app.remote.rows().length]).toEqual([[], 30])
  })

  it.each([
    ['throws', () => Promise.reject(new Error('bug'))],
    ['names an older row', async () => 1],
    ['swallows a refusal', (_: any, get: any) => get('/forbidden').catch(() => undefined)],
  ])('is not sent again if the lookup %s', async (_, lookup) => {
    const app = world({
      server: withoutKeys,
      rest: { findCreated: lookup, resendAfterMs: 0 },
      client: { onError() {} },
    })
    await app.existing()
    await app.tasks.create({ title: 'Milk' })
    app.server.answer({ status: 403 }, { match: '/forbidden' })
    app.server.loseResponse({ match: 'POST' })
    await app.sync()
    expect([(await app.only()).conflict?.reason, app.writes().length]).toEqual(['outcome-unknown', 1])
  })
})
