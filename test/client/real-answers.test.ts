import { collection } from 'holdfast'
import { etag, readBeforeWrite, rest } from 'holdfast/rest'
import { testDevice } from 'holdfast/testing'
import { describe, expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'
import { Task, world } from '../support/world.js'

const page = (status: number) => ({
  status,
  headers: { 'content-type': 'text/html' },
  body: '<!doctype html><p>Oh</p>',
})

describe('a PUT', () => {
  it.each([
    ['ETags in the list', { version: etag({ field: 'etag' }) }],
    ['ETags in headers', { version: etag() }],
    ['a read before each write', { version: readBeforeWrite() }],
    ['no versions', { version: undefined }],
  ])('keeps the fields that the list leaves out, with %s', async (_, options) => {
    const app = world({
      server: { detailFields: ['note', 'secret'] },
      rest: { update: 'PUT', ...options },
      tasks: { conflict: 'manual' },
    })
    const row = await app.tasks.get(await app.existing({ note: 'Long text', secret: 'Unknown to the schema' }))
    for (const title of ['First', 'Second']) {
      await app.tasks.update(row, { title })
      await app.sync()
      await app.tasks.pull()
      expect([await app.outbox(), app.remote.get(1)]).toMatchObject([
        [],
        { title, note: 'Long text', secret: 'Unknown to the schema' },
      ])
    }
  })
})

describe('a server that changes what it is sent', () => {
  const changes = { trims: (title: string) => title.trim(), shouts: (title: string) => title.toUpperCase() }
  it.each([
    ['trims', 'empty', 'etag'],
    ['shouts', 'empty', 'etag'],
    ['trims', 'empty', 'field'],
    ['shouts', 'row', 'field'],
  ] as const)(
    'makes no conflict with oneself if it %s, answers with a %s and has versions by %s',
    async (how, writeAnswer, versions) => {
      const derive = ({ row }: any) => ({ title: changes[how](row.title) })
      const app = world({ server: { writeAnswer, versions, derive }, tasks: { conflict: 'server-wins' } })
      const key = await app.existing()
      await app.tasks.update(key, { title: 'Buy ' })
      const hold = app.server.holdResponse({ match: 'PATCH' })
      const syncing = app.sync()
      await hold.reached
      const second = await app.tasks.update(key, { title: 'Buy milk' })
      hold.release()
      await syncing
      expect([await second.outcome(), app.remote.get(1)?.title]).toEqual(['confirmed', changes[how]('Buy milk')])
    },
  )

  it("still sees a colleague's edit between a 204 and the read after it", async () => {
    const app = world({ server: { writeAnswer: 'empty' }, tasks: { coalesce: false } })
    const key = await app.existing()
    await app.tasks.update(key, { title: 'One' })
    await app.tasks.update(key, { title: 'Two' })
    const hold = app.server.holdResponse({ match: 'PATCH' })
    const syncing = app.sync()
    await hold.reached
    app.remote.update(1, { title: 'Theirs' })
    hold.release()
    await syncing
    expect([(await app.only()).status, app.remote.get(1)?.title]).toEqual(['conflict', 'Theirs'])
  })

  it('does not blame a colleague for a write that failed but was applied, and was then corrected', async () => {
    const app = world({ tasks: { maxAttempts: 1, conflict: 'server-wins' } })
    const key = await app.existing()
    await app.tasks.update(key, { title: 'One' })
    app.server.answer({ status: 502 }, { match: 'PATCH', applied: true })
    await app.sync()
    await app.tasks.update(key, { title: 'Two' })
    await app.sync()
    expect([await app.outbox(), app.remote.get(1)?.title]).toEqual([[], 'Two'])
  })
})

describe('HTML', () => {
  it('as the label of JSON holds nothing back', async () => {
    const app = world({ server: { idempotency: false, jsonType: 'text/html; charset=UTF-8' } })
    await app.tasks.create({ title: 'Milk' })
    await app.sync()
    expect([await app.outbox(), app.remote.rows().length]).toEqual([[], 1])
  })

  it("as the API's own 404 means that the row is gone, for a pull, a delete and an update", async () => {
    const app = world({ server: { htmlErrors: true } })
    const [, deleted, edited] = [await app.existing(), await app.existing(), await app.existing({ title: 'Edited' })]
    for (const id of [1, 2, 3]) app.remote.delete(id)
    await app.tasks.delete(deleted)
    await app.tasks.update(edited, { done: true })
    await app.sync()
    await app.tasks.pull()
    expect([(await app.only()).conflict?.reason, await app.titles()]).toEqual(['deleted', ['Edited']])
  })

  it("as the API's own 404 ends a numbered list", async () => {
    const app = world({ server: { paging: 'numbered' } })
    app.server.answer(page(404), { match: ({ query }) => query.page === '2', times: Infinity })
    await app.existing()
    expect(await app.titles()).toEqual(['Base'])
  })

  it.each([1, Infinity])("as a portal's 404 for %d requests confirms nothing", async (times) => {
    const app = world()
    await app.tasks.delete(await app.existing())
    app.server.answer(page(404), { times })
    await app.sync()
    expect((await app.only()).error?.category).toBe('intercepted')
    app.server.clearFaults()
    await app.sync()
    expect(app.remote.rows()).toEqual([])
  })
})

describe('a redirected write', () => {
  async function redirected(status: number, location: string, applied = false) {
    const app = world({ server: { idempotency: false } })
    const { key } = await app.tasks.create({ title: 'Milk' })
    app.server.answer({ status, headers: { location } }, { match: 'POST', applied })
    await app.sync()
    return { app, key }
  }

  it.each([307, 308])('follows a %d within the API', async (status) => {
    const { app } = await redirected(status, '/tasks/')
    expect([await app.outbox(), app.remote.rows()]).toMatchObject([[], [{ title: 'Milk' }]])
  })

  it('is confirmed by a 303 to the new row', async () => {
    const { app, key } = await redirected(303, 'https://api.test/tasks/1/', true)
    expect([await app.outbox(), (await app.tasks.get(key)).id]).toEqual([[], 1])
  })

  it.each([
    [301, '/tasks/'],
    [303, '/login?token=secret'],
    [303, '/projects/1'],
    [307, 'https://elsewhere.test/tasks'],
  ])('stays unanswered after a %d to %s, and says so', async (status, location) => {
    const { app } = await redirected(status, location)
    const { error } = await app.only()
    expect(error?.message).toMatch(
      new RegExp(`${status} redirect to \\S*${location.split('?')[0]}\\. .*trailing slash`),
    )
    expect(app.writes()).toHaveLength(1)
  })
})

it('removes a key inside an object with a merge patch', async () => {
  const schema = Task.extend({ sharedWith: z.record(z.string(), z.unknown()) })
  const app = world({ tasks: { schema }, rest: { update: 'MERGE-PATCH' } })
  const key = await app.existing({ sharedWith: { owner: { read: true, write: true }, guest: true } })
  await app.tasks.update(key, { sharedWith: { owner: { read: true } } })
  await app.sync()
  expect(app.writes()[0]?.headers['content-type']).toBe('application/merge-patch+json')
  expect(app.remote.get(1)?.sharedWith).toEqual({ owner: { read: true } })
})

describe('a row whose id changes with its title', () => {
  function wiki(answer: (page: object) => Response) {
    const pages = new Map<string, any>([['draft', { id: 'draft', title: 'draft', text: '' }]])
    const links: any[] = [{ id: 1, pageId: 'draft' }]
    const fetch = async (url: any, { method, body }: any) => {
      const [, name, id = ''] = new URL(url).pathname.split('/')
      if (name === 'links')
        return Response.json(method === 'GET' ? links : links[links.push({ id: 2, ...JSON.parse(body) }) - 1])
      if (!id) return Response.json([...pages.values()])
      if (!pages.has(id)) return Response.json({}, { status: 404 })
      if (method === 'GET') return Response.json(pages.get(id))
      const page = { ...pages.get(id), ...JSON.parse(body) }
      pages.delete(id)
      pages.set(page.title, { ...page, id: page.title })
      return answer(pages.get(page.title))
    }
    const { client, close } = testDevice({
      http: { baseUrl: 'https://api.test', fetch },
      collections: {
        pages: collection({
          schema: z.object({ title: z.string(), text: z.string() }),
          remote: rest('/pages'),
          coalesce: false,
        }),
        links: collection({
          schema: z.object({ pageId: z.string() }),
          remote: rest('/links'),
          refs: { pageId: 'pages' },
        }),
      },
    })
    onTestFinished(close)
    return { client, links }
  }

  it.each([
    ['the row', (page: any) => Response.json(page)],
    ['only the id', ({ id }: any) => Response.json({ id })],
  ])('keeps its key and what refers to it, if the answer is %s', async (_, answer) => {
    const { client, links: stored } = wiki(answer)
    const { pages, links } = client.collections
    await pages.pull()
    const [row] = await pages.find()
    await pages.update(row!, { title: 'final' })
    await pages.update(row!, { text: 'Done' })
    await client.sync()
    await links.create({ pageId: row!.key })
    await client.sync()
    await Promise.all([pages.pull(), links.pull()])

    expect(await pages.find()).toEqual([
      { key: row!.key, id: 'final', data: { title: 'final', text: 'Done' }, sync: { status: 'confirmed' } },
    ])
    expect(stored[1].pageId).toBe('final')
    expect((await links.find()).map(({ data }) => data.pageId)).toEqual([row!.key, row!.key])
  })

  it("does not take a receipt's id", async () => {
    const app = world()
    const key = await app.existing()
    await app.existing({ title: 'Other' })
    await app.tasks.update(key, { title: 'Mine' })
    app.server.answer({ status: 200, body: { id: 2, ok: true } }, { match: 'PATCH', applied: true })
    await app.sync()
    expect([(await app.tasks.get(key)).id, await app.titles()]).toEqual([1, ['Mine', 'Other']])
  })
})

it('skips an item whose id holds half of a surrogate pair', async () => {
  const app = world()
  app.server.answer({
    status: 200,
    body: [
      { id: 'a\ud83d', title: 'Broken' },
      { id: 'b😀', title: 'Whole' },
    ],
  })
  await app.tasks.pull()
  expect(await app.titles()).toEqual(['Whole'])
  expect((await app.sync()).collections.tasks?.error?.message).toMatch(/Skipped 1 item/)
})

it("keeps the engine's requests out of the browser's cache, while plugins are asked to revalidate", async () => {
  const modes: Record<string, unknown[]> = { plugin: [], platform: [] }
  const noting = (who: string, next: any) => (url: any, init: any) => {
    modes[who]!.push(init.cache)
    return next(url, init)
  }
  const app: ReturnType<typeof world> = world({
    client: {
      plugins: [{ name: 'spy', fetch: (next: any) => noting('plugin', next) }],
      http: {
        baseUrl: 'https://api.test',
        fetch: noting('platform', (url: any, init: any) => app.server.fetch(url, init)),
      },
    },
  })
  await app.tasks.update(await app.existing(), { title: 'Mine' })
  await app.sync()
  expect(modes).toEqual({ plugin: ['no-cache', undefined], platform: ['no-store', 'no-store'] })
})
