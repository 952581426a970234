import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { presigned } from 'holdfast/files'
import { expect, it } from 'vitest'
import { fileWorld, photo, serveBehindProxy } from '../../support/file-api.js'

/** An API that signs URLs, and a storage service on another origin. */
async function signing() {
  const objects = new Map<string, string>()
  const authorizations: unknown[] = []
  const storage = await serveBehindProxy(async (request) => {
    const { pathname } = new URL(request.url)
    authorizations.push(request.headers.get('authorization'))
    if (request.method === 'PUT') objects.set(pathname, await request.text())
    return new Response(request.method === 'PUT' ? '' : objects.get(pathname))
  })
  const sign = async (file: object, fetch: any) =>
    (await fetch('/sign', { method: 'POST', body: JSON.stringify(file) })).json()
  const app = await fileWorld({
    files: { photo: presigned({ sign }) },
    client: { auth: { headers: () => ({ authorization: 'Bearer a' }) } },
  })
  let signatures = 0
  app.routes.set('/sign', async (request) => {
    const url = `${storage.url}/${(await request.json()).key}`
    return Response.json({ url: `${url}?signature=secret-${++signatures}`, fields: { photo: url } })
  })
  const { key } = await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('mine') } })
  return { app, key, storage, objects, authorizations }
}

it("puts the file without credentials, and then names it in the row's write", async () => {
  const { app, key, storage, objects, authorizations } = await signing()
  await app.sync()
  expect([app.writes(), [...objects.values()], authorizations]).toEqual([
    ['POST /sign', 'POST /tasks'],
    ['mine'],
    [null],
  ])
  expect(app.remote.get(1)!.photo).toBe(storage.url + [...objects.keys()])
  expect([await app.outbox(), await app.read(key), storage.requests.length]).toEqual([[], 'mine', 1])
})

it('signs again when the URL has expired, and fails when the new one is refused too', async () => {
  const { app, storage, objects } = await signing()
  for (const _ of [1, 2, 3]) storage.answer({ status: 403, body: '<Error>secret-1</Error>' })
  await app.sync()
  const [failed] = await app.outbox()
  expect([failed?.status, failed?.error?.httpStatus, app.writes()]).toEqual([
    'permanent-failure',
    403,
    ['POST /sign', 'POST /sign'],
  ])
  await app.device.client.outbox.retry(failed!)
  await app.sync()
  expect([await app.outbox(), objects.size]).toEqual([[], 1])
})

it('puts the file again at the same URL after a lost answer, and never stores that URL', async () => {
  const { app, storage, objects } = await signing()
  storage.loseResponse()
  await app.sync()
  for (const file of readdirSync(app.directory, { recursive: true, encoding: 'utf8' }).filter((path) =>
    path.endsWith('-wal'),
  ))
    expect(readFileSync(join(app.directory, file), 'latin1')).not.toContain('secret-')
  await app.sync()
  expect([await app.outbox(), app.writes(), objects.size]).toEqual([[], ['POST /sign', 'POST /tasks'], 1])
})

it("does not upload again when only the row's write has failed", async () => {
  const { app, storage } = await signing()
  app.proxy.answer({ status: 422, body: '{}' }, ({ path }) => path === '/tasks')
  await app.sync()
  await app.device.restart()
  await app.device.client.outbox.retry((await app.outbox())[0]!)
  await app.sync()
  expect([await app.outbox(), storage.requests.length, app.remote.rows().length]).toEqual([[], 1, 1])
})

it('waits when signing finds no network or a failing server', async () => {
  const { app, objects } = await signing()
  await app.proxy.goOffline()
  await app.sync()
  await app.proxy.goOnline()
  app.proxy.answer({ status: 500, body: 'Oops' })
  await app.sync()
  expect(await app.outbox()).toMatchObject([{ status: 'pending' }])
  await app.sync()
  expect([await app.outbox(), objects.size]).toEqual([[], 1])
})
