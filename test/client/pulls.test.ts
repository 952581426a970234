import { doorbell } from 'holdfast'
import { firstValueFrom, Subject } from 'rxjs'
import { describe, expect, it } from 'vitest'
import { record, world } from '../support/world.js'

const statusOf = async (app: any) => (await firstValueFrom<any>(app.client.status$)).collections.tasks
const fill = (app: any, count: number) => Array.from({ length: count }, (_, n) => app.remote.create({ title: `${n}` }))
const json = (body: string) => ({ status: 200, headers: { 'content-type': 'application/json' }, body })

describe('a listing', () => {
  it.each(['link', 'numbered', 'offset', 'cursor', false] as const)('follows %s paging to the end', async (paging) => {
    const app = world({ server: { paging, pageSize: 10 } })
    fill(app, 25)
    await app.tasks.pull()
    expect(await app.titles()).toHaveLength(25)
  })

  it('checks a row that it lacks with a read, and deletes it only on a 404', async () => {
    const app = world()
    fill(app, 3)
    await app.tasks.pull()
    app.remote.delete(1)
    app.server.answer({ status: 200, body: [app.remote.get(3)] })
    await app.tasks.pull()
    expect(await app.titles()).toEqual(['1', '2'])
  })

  it('tells apart no data, refreshing, failed and fresh', async () => {
    const app = world()
    app.server.goOffline()
    await expect(app.tasks.pull()).rejects.toMatchObject({ code: 'request-failed' })
    expect(await statusOf(app)).toEqual({
      refreshing: false,
      error: expect.objectContaining({ code: 'request-failed' }),
    })

    app.server.goOnline()
    await app.existing()
    const lastSyncedAt = app.clock.now()
    expect(await statusOf(app)).toEqual({ refreshing: false, lastSyncedAt })

    app.clock.advance(1000)
    const hold = app.server.holdResponse()
    const pull = app.tasks.pull()
    await hold.reached
    expect(await statusOf(app)).toEqual({ refreshing: true, lastSyncedAt })
    hold.drop()
    await expect(pull).rejects.toThrow()
    expect(await statusOf(app)).toMatchObject({ refreshing: false, lastSyncedAt, error: { code: 'request-failed' } })
    expect(await app.titles()).toEqual(['Base'])
  })

  it("is shared by concurrent pulls, and survives one caller's abort", async () => {
    const app = world()
    fill(app, 1)
    const [hold, controller] = [app.server.holdResponse(), new AbortController()]
    const aborted = app.tasks.pull({ params: { title: '0', done: undefined }, signal: controller.signal })
    const other = app.tasks.pull({ params: { title: '0' } })
    await hold.reached
    controller.abort()
    await expect(aborted).rejects.toMatchObject({ name: 'AbortError' })
    hold.release()
    await other
    expect([app.server.requests.length, await app.titles()]).toEqual([1, ['0']])
  })

  it('is an error, not a loop, if the cursor does not advance', async () => {
    const app = world()
    app.server.answer({ status: 200, headers: { link: '<?page=2>; rel="next"' }, body: [] }, { times: Infinity })
    await expect(app.tasks.pull()).rejects.toMatchObject({ code: 'invalid-response' })
  })

  it('follows a link to another origin without the credentials', async () => {
    const app = world({ client: { auth: { headers: () => ({ authorization: 'Secret' }) } } })
    app.server.answer({
      status: 200,
      headers: { Link: '<?a>; rel=first, <https://other.test/tasks>; REL="Next last"' },
      body: [],
    })
    await app.tasks.pull()
    expect(app.server.requests.map(({ headers }) => headers.authorization)).toEqual(['Secret', undefined])
  })
})

describe('an old read', () => {
  it.each([
    ['an edit', (app: any, key: string) => app.tasks.update(key, { title: 'Mine' }), ['Mine']],
    ['a delete', (app: any, key: string) => app.tasks.delete(key), []],
  ])('never undoes %s', async (_, write, titles) => {
    const app = world()
    const key = await app.existing()
    const hold = app.server.holdResponse()
    const pull = app.tasks.pull()
    await hold.reached
    await write(app, key)
    const seen = record<any[]>(app.tasks.watch())
    await app.sync()
    hold.release()
    await pull
    expect(await app.titles()).toEqual(titles)
    expect(seen.flat().map(({ data }) => data.title)).not.toContain('Base')
  })

  it('is what a replayed answer is, after a pull has brought something newer', async () => {
    const app = world()
    await app.tasks.update(await app.existing(), { title: 'Mine' })
    app.server.loseResponse()
    await app.sync()
    app.remote.update(1, { done: true })
    await app.tasks.pull()
    await app.sync()
    expect(await app.tasks.find()).toMatchObject([
      { data: { title: 'Mine', done: true }, sync: { status: 'confirmed' } },
    ])
  })
})

it('gives a reused id to the new row, and not the unsent delete of the old one', async () => {
  const app = world({ server: { versions: false } })
  const old = await app.existing()
  const fresh = await app.tasks.create({ title: 'New' })
  app.server.answer({ status: 201, body: { id: 1, title: 'New', done: false, likes: 0 } }, { match: 'POST' })
  await app.tasks.delete(old)
  app.server.answer({ status: 503 }, { match: 'DELETE' })
  await app.sync()
  expect(await app.tasks.find()).toMatchObject([{ key: fresh.key, id: 1 }])
})

describe('a change feed', () => {
  const server = { changes: true, pageSize: 10 }

  it('brings edits and deletions, and resumes where it was cut off', async () => {
    const app = world({ server })
    fill(app, 25)
    let requests = 0
    app.server.loseResponse({ match: () => ++requests === 2 })
    await expect(app.tasks.pull()).rejects.toThrow()
    expect(await app.titles()).toHaveLength(10)

    await app.device.restart()
    app.remote.delete(1)
    app.remote.update(2, { title: 'Edited' })
    const events = record(app.client.events$)
    await app.tasks.pull()
    expect(await app.titles()).toEqual(app.remote.rows().map(({ title }) => title))
    expect(events.flatMap((event) => (event.type === 'pull-progress' ? [event.items] : []))).toEqual([10, 17])
  })

  it('relists when its cursor has expired, and keeps the outbox', async () => {
    const app = world({ server })
    fill(app, 3)
    await app.tasks.pull()
    await app.tasks.update((await app.tasks.get({ id: 2 })).key, { title: 'Mine' })
    app.remote.delete(1)
    app.server.expireCursors()
    await app.tasks.pull()
    expect([await app.titles(), (await app.outbox()).length]).toEqual([['Mine', '2'], 1])
  })

  it('is followed at the start, after a failure, and on reconnecting', async () => {
    const app = world({ server })
    fill(app, 1)
    app.server.answer({ status: 500 }, { match: '/tasks' })
    await app.device.restart({ scheduler: app.clock.scheduler })
    await expect.poll(() => app.clock.dueIn('pull')).toBeGreaterThan(0)
    app.clock.advance(1000)
    await expect.poll(app.titles).toHaveLength(1)
    fill(app, 1)
    app.clock.hint()
    await expect.poll(app.titles).toHaveLength(2)
  })

  it('is pulled once more for any number of rings during a pull, which fills the gap of missed ones', async () => {
    const rings = new Subject<void>()
    const app = world({ server, client: { plugins: [doorbell(rings, { collections: ['tasks'] })] } })
    await app.client.ready()
    const hold = app.server.holdResponse()
    rings.next()
    await hold.reached
    fill(app, 3)
    rings.next()
    rings.next()
    hold.release()
    await expect.poll(app.titles).toHaveLength(3)
    expect(app.server.requests).toHaveLength(2)
  })
})

describe('what a server really sends', () => {
  it('may have a byte-order mark, extra fields and either kind of id', async () => {
    const app = world()
    app.server.answer(json('\ufeff[{"id":1,"title":"a","extra":[]},{"id":"two","title":"b"}]'))
    await app.tasks.pull()
    app.server.answer(json('[{"id":"1","title":"A"},{"id":"two","title":"b"}]'))
    await app.tasks.pull()
    expect(await app.titles()).toEqual(['A', 'b'])
  })

  it.each([
    ['{"id":2,"title":7}', 'title'],
    ['{"id":1.5,"title":"b"}', 'id'],
    ['{"id":2,"title":"b","projectId":1.5}', 'projectId'],
    ['null', 'no id'],
  ])('loses only the item %s, and reports it', async (item, reason) => {
    const app = world()
    app.server.answer(json(`[${item},{"id":1,"title":"a"}]`))
    await app.tasks.pull()
    expect(await app.titles()).toEqual(['a'])
    expect((await statusOf(app)).error).toMatchObject({
      code: 'invalid-response',
      message: expect.stringContaining(reason),
    })
  })

  it.each([
    ['responseBytes', '"aaaaaaaa'],
    ['responseItems', '0,'],
    ['depth', '['],
  ])('is read no further than limits.%s', async (limit, unit) => {
    const endless = () =>
      new ReadableStream({
        start: (body) => body.enqueue(new TextEncoder().encode('[')),
        pull: (body) => body.enqueue(new TextEncoder().encode(unit.repeat(1000))),
      })
    const headers = { 'content-type': 'application/json', 'content-encoding': 'gzip' }
    const http = { baseUrl: 'https://api.test', fetch: async () => new Response(endless(), { headers }) }
    const app = world({ client: { http, limits: { responseBytes: 1e6 } } })
    const error = await app.tasks.pull().catch((error: any) => error)
    expect(error.code).toBe('limit-exceeded')
    for (const word of [limit, 'api.test', 'application/json', 'gzip']) expect(error.message).toContain(word)
  })

  it('is refused with the fix if the list is inside an object', async () => {
    const app = world()
    app.server.answer(json('{"items":[]}'))
    await expect(app.tasks.pull()).rejects.toMatchObject({
      code: 'invalid-response',
      message: expect.stringContaining('unwrap'),
    })
  })
})

describe('numbered paging', () => {
  it('ends at a 404 past the last page', async () => {
    const app = world({ server: { paging: 'numbered' } })
    fill(app, 2)
    app.server.answer({ status: 404, body: { detail: 'Invalid page.' } }, { match: ({ query }) => query.page === '2' })
    await app.tasks.pull()
    expect(await app.titles()).toHaveLength(2)
  })

  it('is an error, not a loop, if the server ignores the page', async () => {
    const app = world({ server: { paging: 'numbered' } })
    app.server.answer({ status: 200, body: fill(app, 1) }, { times: Infinity })
    await expect(app.tasks.pull()).rejects.toMatchObject({ code: 'invalid-response' })
  })
})

it('a filtered listing checks the rows that it should have had, and no others', async () => {
  const app = world()
  for (const note of ['a', 'b']) await app.existing({ title: note, note })
  app.remote.delete(1)
  app.remote.delete(2)
  await app.tasks.pull({ params: { note: 'a' } })
  expect(await app.titles()).toEqual(['b'])
})
