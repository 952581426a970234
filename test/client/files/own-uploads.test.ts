import { multipart, rawUpload } from 'holdfast/files'
import { readBeforeWrite } from 'holdfast/rest'
import { expect, it } from 'vitest'
import { fileWorld, photo } from '../../support/file-api.js'

const ownRequest = () => rawUpload({ request: ({ id }: any) => ({ method: 'PUT', path: `/tasks/${id}/photo` }) })

it('does not undo an edit by a lagging read of the create before it, whose photo had no name yet', async () => {
  const app = await fileWorld({ server: { readLagMs: 5_000, writeAnswer: 'empty', versions: false } })
  const { key } = await app.tasks.create({ title: 'First' }, { files: { photo: photo('mine') } })
  await app.sync()
  app.clock.advance(3_000)
  await app.tasks.update(key, { title: 'Second' })
  await app.sync()
  app.clock.advance(3_000)
  await app.tasks.pull()
  expect([app.remote.get(1)!.title, (await app.tasks.get(key)).data.title]).toEqual(['Second', 'Second'])
})

it('sends an edit behind an action whose answer is the first to name an uploaded photo', async () => {
  const touch = {
    apply: (task: any) => task,
    request: ({ id }: any) => ({ method: 'POST', path: `/tasks/${id}/touch` }),
  }
  const app = await fileWorld({
    server: { readLagMs: 5_000, actions: { touch: () => ({}) } },
    files: { photo: ownRequest() },
    tasks: { conflict: 'server-wins', actions: { touch } },
  })
  app.routes.set('/tasks/1/touch', (request) => app.server.fetch(request))
  app.remote.create({ title: 'Base' })
  app.clock.advance(5_000)
  await app.tasks.pull()
  const { key } = await app.tasks.get({ id: 1 })
  await app.tasks.update(key, {}, { files: { photo: photo('mine') } })
  await app.tasks.run('touch', key)
  await app.tasks.update(key, { title: 'Mine' })
  await app.sync()
  expect([app.remote.get(1)!.title, await app.onServer()]).toEqual(['Mine', 'mine'])
})

it.each([
  ['in the create', () => multipart()],
  ['after it', ownRequest],
])('knows the row of a corrected create whose photo is sent %s', async (_, way) => {
  const app = await fileWorld({ server: { ids: 'client' }, files: { photo: way() }, tasks: { maxAttempts: 1 } })
  const { key } = await app.tasks.create({ title: 'First' }, { files: { photo: photo('mine') } })
  app.routes.set(`/tasks/${key}/photo`, async (request) => {
    app.remote.update(key, { photo: await app.receive(await request.blob()) })
    return new Response(null, { status: 204 })
  })
  app.server.answer({ status: 500 }, { match: 'POST', applied: true })
  await app.sync()
  await app.tasks.update(key, { title: 'Second' })
  await app.sync()
  expect([await app.outbox(), app.remote.rows()]).toMatchObject([[], [{ title: 'Second' }]])
  expect(app.received.map(({ text }) => text)).toEqual(['mine'])
})

it('closes while a download that ignores its signal holds the only connection', async () => {
  const app = await fileWorld()
  const key = await app.existing('theirs')
  let isDownloading = false
  const deaf: typeof fetch = (url, init) => {
    isDownloading ||= String(url).includes('/blobs/')
    return isDownloading ? new Promise(() => {}) : fetch(url, init)
  }
  await app.device.restart({ http: { baseUrl: app.proxy.url, fetch: deaf, concurrency: 1 } })
  const reading = app.read(key).catch((error) => error.code)
  await expect.poll(() => isDownloading).toBe(true)
  await app.tasks.update(key, { title: 'Mine' })
  const syncing = app.sync().catch(() => {})
  await expect.poll(async () => (await app.outbox())[0]?.attempts).toBe(1)
  await app.device.client.close()
  await syncing
  expect(await reading).toBe('closed')
})

it('ends with the last photo when a lane sends it first in place of a rejected one, and then an earlier one', async () => {
  const app = await fileWorld({ tasks: { sendInOrder: true } })
  const key = await app.existing()
  for (const text of ['refused', 'earlier', 'last']) await app.tasks.update(key, {}, { files: { photo: photo(text) } })
  app.server.answer({ status: 422 }, { match: 'PATCH' })
  await app.sync()
  await app.device.client.outbox.settle((await app.problems())[0]!, 'mine')
  await app.sync()
  expect([await app.outbox(), await app.onServer(), await app.read(key)]).toEqual([[], 'last', 'last'])
})

it("does not take a colleague's photo for its own when a repeated upload gets the first answer", async () => {
  const app = await fileWorld({ server: { writeAnswer: 'empty' } })
  const key = await app.existing()
  await app.tasks.update(key, {}, { files: { photo: photo('first') } })
  app.server.answer({ status: 502 }, { match: 'PATCH', applied: true })
  await app.sync()
  await app.attach(1, 'theirs')
  await app.tasks.update(key, {}, { files: { photo: photo('second') } })
  await app.sync()
  expect([await app.onServer(), (await app.problems()).length]).toEqual(['theirs', 1])
})

it.each([
  ['its own', false, ['second', 0]],
  ["a colleague's", true, ['theirs', 1]],
])('waits for a read that does not lag before it replaces a photo that is %s', async (_, isReplaced, expected) => {
  const app = await fileWorld({
    server: { readLagMs: 5_000, versions: false },
    rest: { version: readBeforeWrite() },
    files: { photo: ownRequest() },
  })
  app.remote.create({ title: 'Base' })
  app.clock.advance(5_000)
  await app.tasks.pull()
  const { key } = await app.tasks.get({ id: 1 })
  await app.tasks.update(key, {}, { files: { photo: photo('first') } })
  await app.sync()
  if (isReplaced) await app.attach(1, 'theirs')
  await app.tasks.update(key, { title: 'Mine' }, { files: { photo: photo('second') } })
  await app.sync()
  app.clock.advance(5_000)
  await app.sync()
  expect([await app.onServer(), (await app.problems()).length]).toEqual(expected)
})
