import { HoldfastError } from 'holdfast'
import { sqlite } from 'holdfast/sqlite'
import { describe, expect, it, vi } from 'vitest'
import { world } from '../support/world.js'

const YEAR = 365 * 24 * 3_600_000
const keysOf = (requests: any[]) => new Set(requests.map(({ headers }) => new Headers(headers).get('idempotency-key')))

describe('a transient failure', () => {
  it('is repeated with the same key after a restart, for one effect', async () => {
    const app = world()
    await app.tasks.create({ title: 'Milk' })
    app.server.loseResponse()
    await app.sync()
    expect(await app.only()).toMatchObject({ status: 'pending', attempts: 1, error: { category: 'network' } })
    await app.device.restart()
    await app.sync()
    expect(await app.outbox()).toEqual([])
    expect(keysOf(app.writes()).size).toBe(1)
    expect(app.server.effects).toHaveLength(1)
  })

  it('is still pending after fifty 500s, and a 503 that mentions order 14001', async () => {
    const app = world()
    await app.tasks.create({ title: 'Milk' })
    app.server.answer({ status: 500 }, { times: 50 })
    app.server.answer({ status: 503, body: { detail: 'order 14001' } })
    for (let round = 0; round < 51; round++) await app.sync()
    expect(await app.only()).toMatchObject({ status: 'pending', attempts: 51, error: { message: 'order 14001' } })
    await app.sync()
    expect(app.server.effects).toHaveLength(1)
  })

  it('backs off for longer each time, by itself', async () => {
    const app = world()
    await app.device.restart({ scheduler: app.clock.scheduler })
    app.server.answer({ status: 500 }, { times: 3 })
    const write = await app.tasks.create({ title: 'Milk' })
    for (const ceiling of [1000, 2000, 4000]) {
      await expect.poll(() => app.clock.dueIn('send')).toBeGreaterThanOrEqual(ceiling / 2)
      expect(app.clock.dueIn('send')).toBeLessThanOrEqual(ceiling)
      app.clock.advance(ceiling)
    }
    expect(await write.outcome()).toBe('confirmed')
  })

  it('becomes permanent at maxAttempts, to which being offline does not count', async () => {
    const app = world({ tasks: { maxAttempts: 2 } })
    await app.tasks.create({ title: 'Milk' })
    app.server.goOffline()
    for (let round = 0; round < 5; round++) await app.sync()
    app.server.goOnline()
    app.server.answer({ status: 500 }, { match: 'POST', times: 2 })
    expect((await app.sync()).counts.pending).toBe(1)
    expect((await app.sync()).counts['permanent-failure']).toBe(1)
  })

  it.each([
    ['a redirect', { status: 302, headers: { location: '/login' } }],
    ['a web page', { status: 200, headers: { 'content-type': 'TEXT/HTML' }, body: '<html>Sign in</html>' }],
  ])('is what %s is, not a confirmation', async (_, reply) => {
    const app = world()
    await app.tasks.delete(await app.existing())
    app.server.answer(reply)
    await app.sync()
    expect(await app.only()).toMatchObject({ status: 'pending', error: { category: 'intercepted' } })
  })

  it.each([
    ['cut off', '{"id": 1, "tit'],
    ['oversized', JSON.stringify({ id: 1, title: 'x'.repeat(2000) })],
  ])('loses nothing when the answer is %s', async (_, body) => {
    const app = world({ client: { limits: { responseBytes: 1000 } } })
    await app.tasks.create({ title: 'Milk' })
    app.server.answer({ status: 200, headers: { 'content-type': 'application/json' }, body }, { applied: true })
    expect((await app.sync()).counts.pending).toBe(1)
    await app.sync()
    expect(await app.tasks.find()).toMatchObject([{ id: 1, sync: { status: 'confirmed' } }])
    expect(app.server.effects).toHaveLength(1)
  })

  it('is what a timeout is', async () => {
    const app = world()
    await app.device.restart({ http: { ...app.server.http, timeoutMs: 50 } })
    await app.tasks.create({ title: 'Milk' })
    app.server.holdResponse()
    await app.sync()
    expect(await app.only()).toMatchObject({ status: 'pending', error: { category: 'timeout' } })
  })

  it('is what a cancelled sync is', async () => {
    const app = world()
    await app.tasks.create({ title: 'Milk' })
    const [hold, controller] = [app.server.holdResponse(), new AbortController()]
    const sync = app.client.sync({ signal: controller.signal })
    await hold.reached
    controller.abort()
    await expect(sync).rejects.toMatchObject({ name: 'AbortError' })
    expect(await app.only()).toMatchObject({ status: 'pending' })
    await app.sync()
    expect(await app.outbox()).toEqual([])
    expect(app.server.effects).toHaveLength(1)
  })

  it.each([YEAR, -YEAR])('does not wait for a year when the clock jumps by %d ms', async (jump) => {
    const app = world({ tasks: { coalesce: false } })
    const key = await app.existing()
    await app.tasks.update(key, { title: 'First' })
    app.server.answer({ status: 429, headers: { 'retry-after': '30' } })
    await app.sync()
    app.clock.jump(jump)
    await app.tasks.update(key, { title: 'Second' })
    await app.device.restart({ scheduler: app.clock.scheduler })
    await expect.poll(app.outbox).toEqual([])
    expect(app.server.effects.map(({ row }) => row.title)).toEqual(['First', 'Second'])
  })
})

describe('Retry-After', () => {
  it.each(['120', 'Tue, 01 Jan 2030 00:02:00 GMT', 'Tuesday, 01-Jan-30 00:02:00 GMT', 'Tue Jan  1 00:02:00 2030'])(
    'holds every request, across a restart: %s',
    async (value) => {
      const app = world()
      await app.tasks.create({ title: 'Milk' })
      app.server.answer({ status: 429, headers: { 'Retry-After': value } })
      await app.sync()
      expect(await app.only()).toMatchObject({
        nextAttemptAt: app.clock.now() + 120_000,
        error: { category: 'rate-limited' },
      })

      await app.device.restart()
      await app.projects.create({ name: 'Home' })
      app.clock.advance(119_000)
      await app.sync()
      await expect(app.tasks.pull()).rejects.toMatchObject({ code: 'request-failed' })
      expect(app.server.requests).toHaveLength(1)
      app.clock.advance(1_000)
      expect((await app.sync()).counts.pending).toBe(0)
    },
  )
})

describe('an expired token', () => {
  async function nineQueued(refreshes: boolean) {
    const app = world({ server: { tokens: true } })
    await app.server.auth.refresh('test')
    const refresh = vi.fn(async (account: string) => refreshes && app.server.auth.refresh(account))
    await app.device.restart({ auth: { headers: app.server.auth.headers, refresh } })
    for (let n = 0; n < 9; n++) await app.tasks.create({ title: `${n}` })
    app.server.expireTokens()
    return { app, refresh, status: await app.sync() }
  }

  it('is refreshed once for nine writes', async () => {
    const { app, refresh } = await nineQueued(true)
    expect(refresh).toHaveBeenCalledTimes(1)
    expect(app.server.effects).toHaveLength(9)
  })

  it('leaves all nine waiting if it cannot be refreshed, until the user signs in', async () => {
    const { app, refresh, status } = await nineQueued(false)
    expect(status.counts).toMatchObject({ pending: 0, 'waiting-auth': 9 })
    await app.tasks.create({ title: 'Tenth' })
    expect((await app.sync()).counts['waiting-auth']).toBe(10)
    expect(refresh).toHaveBeenCalledTimes(1)

    await app.server.auth.refresh('test')
    await app.client.resumeAuth()
    await app.sync()
    expect(app.server.effects).toHaveLength(10)
  })

  it('is a transient failure if the refresh throws', async () => {
    const app = world({ client: { auth: { refresh: () => Promise.reject(new Error('Offline')) } } })
    await app.tasks.create({ title: 'Milk' })
    app.server.answer({ status: 401 })
    expect((await app.sync()).counts.pending).toBe(1)
    expect((await app.sync()).counts.pending).toBe(0)
  })
})

describe('a rejected write', () => {
  const server = { validate: ({ row }: any) => (row.title === 'Taken' ? 'That title is taken.' : undefined) }

  it('keeps the reason and the text through a reload, and can be corrected', async () => {
    const app = world({ server })
    await app.tasks.create({ title: 'Taken' })
    await app.tasks.create({ title: 'Fine' })
    await app.sync()
    await app.device.restart()
    const failed = await app.only()
    expect(failed).toMatchObject({
      status: 'permanent-failure',
      payload: { title: 'Taken' },
      error: { category: 'rejected', httpStatus: 422, message: 'That title is taken.' },
    })
    await app.client.outbox.retry(failed, { title: 'Free' })
    await expect(app.client.outbox.discard(failed)).rejects.toMatchObject({ code: 'stale-decision' })
    await app.sync()
    expect(await app.titles()).toEqual(['Free', 'Fine'])
    expect(keysOf(app.writes()).size).toBe(3)
  })

  it('is amended by an edit of its row, and superseded by a delete', async () => {
    const app = world({ server })
    const [edited, deleted] = [await app.existing(), await app.existing()]
    for (const key of [edited, deleted]) await app.tasks.update(key, { title: 'Taken', done: true })
    await app.sync()
    await app.tasks.update(edited, { title: 'Free' })
    await app.tasks.delete(deleted)
    await app.sync()
    expect(await app.outbox()).toEqual([])
    expect(app.remote.rows()).toMatchObject([{ title: 'Free', done: true }])
  })

  it.each([
    ['keep', 'Taken'],
    ['rollback', 'Base'],
  ])('shows what whenRejected: %s says', async (whenRejected, title) => {
    const app = world({ server, tasks: { whenRejected } })
    const key = await app.existing()
    await app.tasks.update(key, { title: 'Taken' })
    await app.sync()
    expect(await app.tasks.get(key)).toMatchObject({ data: { title }, sync: { status: 'permanent-failure' } })
  })

  it('can be discarded without the later edits that stand alone', async () => {
    const app = world({ server, tasks: { coalesce: false, conflict: 'manual' } })
    const key = await app.existing()
    const first = await app.tasks.update(key, { title: 'Taken' })
    await app.tasks.update(key, { done: true })
    await app.sync()
    const [failed, waiting] = await app.outbox()
    expect(waiting!.blockedBy).toBe(first.operationId)
    await app.client.outbox.discard(failed!)
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'Base', done: true }])
  })

  it('shows its row again if it was a delete', async () => {
    const app = world()
    await app.tasks.delete(await app.existing())
    app.server.answer({ status: 403 })
    await app.sync()
    expect(await app.tasks.find()).toMatchObject([{ sync: { status: 'permanent-failure' } }])
  })
})

describe('a full disk', () => {
  function onSmallDisk() {
    const real = sqlite({ name: 'test', memory: true })
    const disk = { refuses: (_batch: string) => false }
    async function open(account: string) {
      const connection = await real.open(account)
      const commit = (batch: any) =>
        disk.refuses(JSON.stringify(batch))
          ? Promise.reject(new HoldfastError('storage-full', 'Full'))
          : connection.commit(batch)
      return new Proxy(connection, {
        get: (target: any, name) => (name === 'commit' ? commit : target[name]?.bind(target)),
      })
    }
    return { app: world({ client: { store: { ...real, open } }, server: { idempotency: false } }), disk }
  }

  it('rejects the write that does not fit, and no other', async () => {
    const { app, disk } = onSmallDisk()
    disk.refuses = (batch) => batch.includes('Huge')
    const results = await Promise.allSettled(['a', 'Huge', 'b'].map((title) => app.tasks.create({ title })))
    expect(results[1]).toMatchObject({ reason: { code: 'storage-full' } })
    await app.sync()
    expect(app.remote.rows().map(({ title }) => title)).toEqual(['a', 'b'])
  })

  it('keeps an answer until it can be stored, and does not send again', async () => {
    const { app, disk } = onSmallDisk()
    await app.tasks.create({ title: 'Milk' })
    const hold = app.server.holdResponse({ match: 'POST' })
    const sync = app.sync()
    await hold.reached
    disk.refuses = () => true
    hold.release()
    await sync
    disk.refuses = () => false
    await app.sync()
    expect(await app.outbox()).toEqual([])
    expect(app.writes()).toHaveLength(1)
  })
})

it("waits no longer than its backoff for a 502's Retry-After, and does wait", async () => {
  const app = world()
  await app.device.restart({ scheduler: app.clock.scheduler })
  app.server.answer({ status: 502, headers: { 'retry-after': '120' } }, { times: Infinity })
  await app.tasks.create({ title: 'Milk' })
  await expect.poll(() => app.clock.dueIn('send')).toBe(60_000)
  expect(app.writes()).toHaveLength(1)
})

it('a refresh may use client.fetch, and be refused', async () => {
  const app: any = world({ client: { auth: { refresh: async () => (await app.client.fetch('/sessions')).ok } } })
  app.server.answer({ status: 401 }, { times: 2 })
  await app.tasks.create({ title: 'Milk' })
  expect((await app.sync()).counts['waiting-auth']).toBe(1)
})
