import { etag, readBeforeWrite } from 'holdfast/rest'
import { firstValueFrom } from 'rxjs'
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { Task, world } from '../support/world.js'

const [HOUR, DAY] = [3_600_000, 86_400_000]
const fill = (app: any, count: number) => Array.from({ length: count }, (_, n) => app.remote.create({ title: `${n}` }))
const text = (type: string, body: string) => ({ status: 200, headers: { 'content-type': type }, body })
const errorOf = async (app: any) => (await firstValueFrom<any>(app.client.status$)).collections.tasks.error
const rowReads = (app: any) =>
  app.server.requests.filter(({ method, path }: any) => method === 'GET' && /\d$/.test(path))

describe('a create whose answer is missing', () => {
  it('hides no other row between its retries', async () => {
    const app = world()
    await app.tasks.create({ title: 'k' })
    app.server.answer({ status: 500 }, { match: 'POST' })
    await app.sync()
    for (const title of ['Are you ok?', 'Thanks']) app.remote.create({ title })
    await app.tasks.pull()
    expect(await app.titles()).toEqual(['k', 'Are you ok?', 'Thanks'])
  })

  it('hides one row while it is in flight, and prefers an exact match', async () => {
    const app = world()
    await app.tasks.create({ title: 'k' })
    app.remote.create({ title: 'Are you ok?' })
    const hold = app.server.holdResponse({ match: 'POST' })
    const syncing = app.sync()
    await hold.reached
    app.remote.create({ title: 'k' })
    await app.tasks.pull()
    expect(await app.titles()).toEqual(['k', 'Are you ok?', 'k'])
    hold.release()
    await syncing
    expect(await app.titles()).toEqual(['k', 'Are you ok?', 'k'])
  })
})

describe('a listing that is cut off', () => {
  function limited() {
    const app = world({ server: { pageSize: 1 } })
    fill(app, 30)
    let requests = 0
    app.server.answer({ status: 429 }, { match: () => ++requests % 11 === 0, times: Infinity })
    const firstPages = () =>
      app.server.requests.filter(({ path, query, status }) => path === '/tasks' && !query.page && status === 200).length
    return {
      app,
      firstPages,
      pull: () =>
        app.tasks.pull().then(
          () => true,
          () => false,
        ),
    }
  }

  it('goes on where it stopped, also after a restart, and so does its check of absent rows', async () => {
    const { app, firstPages, pull } = limited()
    expect([await pull(), await app.device.restart().then(pull), await pull()]).toEqual([false, false, true])
    expect([(await app.titles()).length, firstPages()]).toEqual([30, 1])

    for (let id = 1; id <= 20; id++) app.remote.delete(id)
    for (let round = 0; round < 5 && !(await pull()); round++);
    expect([(await app.titles()).length, firstPages(), await errorOf(app)]).toEqual([10, 2, undefined])
  })

  it('starts again after an hour', async () => {
    const { app, firstPages, pull } = limited()
    await pull()
    app.clock.advance(HOUR)
    await pull()
    expect(firstPages()).toBe(2)
  })

  it('starts again if the server refuses the old cursor', async () => {
    const { app, firstPages, pull } = limited()
    await pull()
    app.server.clearFaults()
    app.server.answer({ status: 400 })
    expect([await pull(), firstPages()]).toEqual([true, 2])
  })
})

describe('rows that leave the listing', () => {
  async function unlisted(rest: object, status: number, server: object = {}) {
    const app = world({ rest, server })
    fill(app, 4)
    await app.tasks.pull()
    await app.tasks.update(await app.tasks.get({ id: 2 }), { note: 'Unsent' })
    const isFirstPage = ({ path, query }: any) => path === '/tasks' && Number(query.page ?? 1) === 1
    app.server.answer({ status: 200, body: app.remote.rows().slice(2) }, { match: isFirstPage, times: Infinity })
    const body = { id: 1, title: 'Archived', archived: true }
    app.server.answer({ status, body }, { match: ({ path }) => /\d$/.test(path), times: Infinity })
    await app.tasks.pull()
    return app
  }

  it.each([200, 403])('are read once a day if they answer %d, and stay', async (status) => {
    const app = await unlisted({}, status)
    await app.device.restart()
    await app.tasks.pull()
    expect([rowReads(app).length, (await app.titles()).length]).toEqual([2, 4])
    await app.tasks.pull({ full: true })
    app.clock.advance(DAY)
    await app.tasks.pull()
    expect(rowReads(app)).toHaveLength(6)
  })

  it.each([
    [403, ({ status }: any) => status === 403],
    [200, ({ body }: any) => body.archived],
  ])('are removed if isGone says so of a %d, but not one with an unsent change', async (status, isGone) => {
    expect(await (await unlisted({ isGone }, status)).titles()).toEqual(['1', '2', '3'])
  })

  it.each([
    ['remove', 'link', 3, 0],
    ['remove', 'numbered', 4, 2],
    ['keep', 'link', 4, 0],
  ])("under '%s' with %s paging leave %d rows, after %d reads", async (choice, paging, rows, reads) => {
    const app = await unlisted({ unlisted: choice }, 200, { paging })
    expect([(await app.titles()).length, rowReads(app).length]).toEqual([rows, reads])
  })
})

describe('many pulls', () => {
  it('stay within the concurrency, and only the last 20 feeds are followed unasked', async () => {
    let [running, most] = [0, 0]
    const fetch = async (url: any, init: any) => {
      most = Math.max(most, ++running)
      await new Promise(setImmediate)
      return app.server.fetch(url, init).finally(() => running--)
    }
    const app: ReturnType<typeof world> = world({
      server: { changes: true },
      rest: {
        changes: {
          request: (cursor: any, params: any) => ({
            method: 'GET',
            path: '/tasks/_changes',
            query: { cursor, ...params },
          }),
          read: (page: any) => page,
        },
      },
      client: { http: { baseUrl: 'https://api.test', fetch, concurrency: 3 } },
    })
    await Promise.all(Array.from({ length: 180 }, (_, q) => app.tasks.pull({ params: { q } })))
    for (let q = 0; q < 20; q++) await app.tasks.pull({ params: { q } })
    await app.device.restart()
    app.clock.advance(365 * DAY)
    const before = app.server.requests.length
    await app.sync()
    const asked = app.server.requests.slice(before).flatMap(({ query }) => query.q ?? [])
    expect([most, asked.map(Number).sort((a, b) => a - b)]).toEqual([2, Array.from({ length: 20 }, (_, q) => q)])
  })

  it('that failed offline are tried again only if they are among the last 20', async () => {
    const app = world()
    await app.device.restart({ scheduler: app.clock.scheduler })
    app.server.goOffline()
    await Promise.allSettled(Array.from({ length: 200 }, (_, q) => app.tasks.pull({ params: { q } })))
    app.server.goOnline()
    app.clock.advance(DAY)
    await expect.poll(async () => (await firstValueFrom(app.client.status$)).syncing).toBe(false)
    expect(
      app.server.requests
        .slice(200)
        .map(({ query }) => Number(query.q))
        .sort(),
    ).toEqual(Array.from({ length: 20 }, (_, q) => 180 + q))
  })

  it('that hang do not hold up a write', async () => {
    const app = world()
    app.server.holdRequest({ match: 'GET', times: Infinity })
    for (let q = 0; q < 50; q++) app.tasks.pull({ params: { q } }).catch(() => {})
    await expect.poll(() => app.server.requests).toHaveLength(5)
    await app.projects.create({ name: 'Home' })
    expect((await app.sync()).counts.pending).toBe(0)
  })

  it('are not held up by a long outbox', async () => {
    const app = world()
    await Promise.all(Array.from({ length: 300 }, (_, n) => app.projects.create({ name: `${n}` })))
    const hold = app.server.holdResponse({ match: 'POST', times: 6 })
    const syncing = app.sync()
    await hold.reached
    const pulling = app.tasks.pull()
    hold.release()
    await Promise.all([pulling, syncing])
    expect(app.server.requests.findIndex(({ method }) => method === 'GET')).toBeLessThan(50)
  })
})

it.each([false, true])('gives up after 100 empty pages in a row, with a feed: %s', async (changes) => {
  let pages = 0
  const fetch = async () =>
    Response.json(changes ? { items: [], cursor: `${++pages}`, more: true } : { items: [], next: `${++pages}` })
  const app = world({ server: { changes, paging: 'cursor' }, client: { http: { baseUrl: 'https://api.test', fetch } } })
  await expect(app.tasks.pull()).rejects.toMatchObject({ code: 'limit-exceeded' })
  expect(pages).toBe(100)
})

it('ends an offset list at a 416', async () => {
  const app = world({ server: { paging: 'offset' } })
  app.server.answer({ status: 416 }, { match: ({ query }) => query.offset === '1' })
  await app.existing()
  expect(await errorOf(app)).toBeUndefined()
})

describe.each([
  ['ETags in the list', etag({ field: 'etag' })],
  ['ETags in headers', etag()],
  ['a read before each write', readBeforeWrite()],
])('a field that lists leave out, with %s', (_, version) => {
  async function detailed() {
    const app = world({
      server: { detailFields: ['note'] },
      rest: { detailFields: ['note'], version },
      tasks: { conflict: 'manual' },
    })
    return { app, key: await app.existing({ note: 'Long text' }) }
  }

  it('is fetched by pullRow, and survives later pulls', async () => {
    const { app, key } = await detailed()
    expect((await app.tasks.pullRow(key)).data.note).toBe('Long text')
    app.remote.update(1, { title: 'Theirs' })
    await app.tasks.pull()
    expect((await app.tasks.get(key)).data).toMatchObject({ title: 'Theirs', note: 'Long text' })
  })

  it('is no conflict for a delete', async () => {
    const { app, key } = await detailed()
    await app.tasks.delete(await app.tasks.get(key))
    await app.sync()
    expect([await app.outbox(), app.remote.rows()]).toEqual([[], []])
  })

  it("is not overwritten under the list's newer version", async () => {
    const { app, key } = await detailed()
    await app.tasks.pullRow(key)
    app.remote.update(1, { note: 'Theirs' })
    await app.tasks.pull()
    await app.tasks.update(key, { note: 'Mine' })
    await app.sync()
    expect([(await app.only()).status, app.remote.get(1)?.note]).toEqual(['conflict', 'Theirs'])
  })
})

it('pulls one row by its id, tells when it is gone, and rejects when it cannot know', async () => {
  const app = world()
  fill(app, 2)
  const row = await app.tasks.pullRow({ id: 2 })
  expect([row.data.title, await app.titles()]).toEqual(['1', ['1']])
  app.server.answer({ status: 403 })
  await expect(app.tasks.pullRow(row.key)).rejects.toMatchObject({ code: 'request-failed', httpStatus: 403 })
  app.server.answer({ status: 200, body: { id: 2, title: 7 } })
  await expect(app.tasks.pullRow(row.key)).rejects.toMatchObject({ code: 'invalid-response' })
  await expect(app.tasks.pullRow('no such key')).rejects.toMatchObject({ code: 'not-found' })
  app.remote.delete(2)
  expect([await app.tasks.pullRow(row.key), await app.titles()]).toEqual([undefined, []])
})

describe('a feed item that the schema refuses', () => {
  async function refused() {
    const app = world({ server: { changes: true } })
    app.remote.create({ title: 7 })
    await app.tasks.pull()
    await app.device.restart()
    await app.tasks.pull()
    expect(await errorOf(app)).toMatchObject({
      code: 'invalid-response',
      message: expect.stringMatching(/Skipped 1 item.*title/),
    })
    return app
  }

  it('shows once a new release accepts it, even offline', async () => {
    const app = await refused()
    await app.device.restart({
      collections: app.collectionsWith({ schema: Task.extend({ title: z.coerce.string() }) }),
    })
    app.server.goOffline()
    await app.sync()
    expect(await app.titles()).toEqual(['7'])
    app.server.goOnline()
    await app.sync()
    expect(await errorOf(app)).toBeUndefined()
  })

  it.each([
    ['corrected', (app: any) => app.remote.update(1, { title: 'Seven' }), ['Seven']],
    ['deleted', (app: any) => app.remote.delete(1), []],
  ])('is forgotten once the server has %s it', async (_, change, titles) => {
    const app = await refused()
    change(app)
    await app.tasks.pull()
    expect([await errorOf(app), await app.titles()]).toEqual([undefined, titles])
  })
})

describe('an integer beyond 2^53', () => {
  const BIG = '9007199254740993'
  it.each([
    ['string', z.string(), BIG],
    ['number', z.number(), Number(BIG)],
  ])(
    'is a string in ids and refs, a %s where the schema says so, and goes back as its own digits',
    async (_, size, shown) => {
      const item = `{"id":${BIG},"id_str":"${BIG}","title":"a","size":${BIG},"projectId":-${BIG},"extra":[{"n":${BIG}}],"ratio":0.${BIG}}`
      const requests: { url: string; body: string }[] = []
      const fetch = async (url: any, { body }: any) => {
        requests.push({ url, body })
        return new Response(body ?? (new URL(url).pathname === '/tasks' ? `[${item}]` : item))
      }
      const app = world({
        server: { versions: false },
        rest: { update: 'PUT' },
        tasks: { schema: Task.extend({ size }) },
        client: { http: { baseUrl: 'https://api.test', fetch } },
      })
      await app.tasks.pull()
      const [row] = await app.tasks.find()
      expect([row.id, row.data.size]).toEqual([BIG, shown])
      await app.tasks.update(row.key, { ...row.data, title: 'b' })
      await app.sync()
      const put = requests.find(({ body }) => body)
      expect(put?.url).toBe(`https://api.test/tasks/${BIG}`)
      expect(put?.body).toContain(item.slice(0, item.indexOf(',"ratio"')).replace('"a"', '"b"'))
    },
  )
})

describe('a body that is not JSON', () => {
  const lines = (body: string) => body.trim().split('\n')
  it.each([
    [
      'application/xml',
      '<tasks><task id="1">[a</task></tasks>',
      (body: string) => [{ id: 1, title: /">(.*?)</.exec(body)?.[1] }],
    ],
    [
      'text/csv',
      '1,[a\n',
      (body: string) => lines(body).map((line) => ({ id: line.split(',')[0], title: line.split(',')[1] })),
    ],
    ['application/x-ndjson', '{"id":1,"title":"[a"}\n', (body: string) => lines(body).map((line) => JSON.parse(line))],
  ])('reaches unwrap as text if it is %s', async (type, body, unwrap) => {
    const app = world({ rest: { unwrap } })
    app.server.answer(text(type, body))
    await app.tasks.pull()
    expect(await app.titles()).toEqual(['[a'])
  })

  it.each(['application/json', 'text/plain'])('is an error if it is broken JSON under %s', async (type) => {
    const app = world({ rest: { unwrap: () => [] } })
    app.server.answer(text(type, '[{"id":1,"tit'))
    await expect(app.tasks.pull()).rejects.toMatchObject({
      code: 'invalid-response',
      message: expect.stringContaining('JSON'),
    })
  })
})

it('keeps a row when isGone returns a promise', async () => {
  const errors: unknown[] = []
  const app = world({
    rest: { isGone: async () => false },
    client: { onError: (error: unknown) => errors.push(error) },
  })
  await app.existing()
  await app.tasks.pullRow({ id: 1 })
  expect(String(errors)).toContain('isGone must return a boolean')
  expect(await app.titles()).toEqual(['Base'])
})
