import { virtualClock } from 'holdfast/testing'
import { expect, it } from 'vitest'
import { setUp } from './http.suite.js'

const KEY = { 'Idempotency-Key': 'k' }

it('shows rows, lists and the feed as they were some time ago, while writes see the present', async () => {
  const clock = virtualClock()
  const { call } = setUp({ clock, readLagMs: 5_000, versions: false })
  const reads = async () => [
    (await call('GET /tasks/1')).body.title,
    (await call('GET /tasks')).body[0]?.title,
    (await call('GET /tasks/_changes')).body.items[0]?.title,
  ]
  await call('POST /tasks', { title: 'a' })
  clock.advance(4_999)
  expect(await reads()).toEqual([undefined, undefined, undefined])
  expect((await call('PATCH /tasks/1', { title: 'b' })).status).toBe(200)
  clock.advance(1)
  await call('DELETE /tasks/1')
  expect(await reads()).toEqual(['a', 'a', 'a'])
  clock.advance(4_999)
  expect(await reads()).toEqual(['b', 'b', 'b'])
  clock.advance(1)
  expect((await call('GET /tasks/1')).status).toBe(404)
})

it('normalises a value, and answers with the new ETag alone', async () => {
  const { call, tasks } = setUp({ writeAnswer: 'empty', derive: ({ row }) => ({ title: row.title.trim() }) })
  const created = await call('POST /tasks', { title: 'a' })
  expect(created).toEqual({ status: 201, headers: { etag: '"1"', location: '/tasks/1' }, body: '' })
  expect(await call('PATCH /tasks/1', { title: 'Buy ' })).toEqual({ status: 204, headers: { etag: '"2"' }, body: '' })
  expect(tasks.rows()).toEqual([{ id: 1, title: 'Buy' }])
})

it('answers with a receipt whose id is not the row’s, and shows the effect later', async () => {
  const clock = virtualClock()
  const { call, tasks } = setUp({ clock, writeAnswer: 'receipt', readLagMs: 3_000 })
  tasks.create({ title: 'old' })
  expect(await call('POST /tasks', { title: 'new' }, KEY)).toMatchObject({ status: 202, body: { id: 1 } })
  expect((await call('POST /tasks', { title: 'new' }, KEY)).body).toEqual({ id: 1, status: 'queued' })
  expect((await call('GET /tasks/2')).status).toBe(404)
  clock.advance(3_000)
  expect((await call('GET /tasks/2')).body.title).toBe('new')
})

it('leaves detail fields out of lists and the feed', async () => {
  const { call, tasks } = setUp({ detailFields: ['text'], versions: false })
  tasks.create({ title: 'a', text: 'long' })
  expect((await call('GET /tasks')).body).toEqual([{ id: 1, title: 'a' }])
  expect((await call('GET /tasks/_changes')).body.items).toEqual([{ id: 1, title: 'a' }])
  expect((await call('GET /tasks/1')).body).toEqual({ id: 1, title: 'a', text: 'long' })
})

it('sends errors as HTML pages, and JSON under another label', async () => {
  const { server } = setUp({ htmlErrors: true, jsonType: 'text/html' })
  const [missing, list] = [await server.fetch('/tasks/1'), await server.fetch('/tasks')]
  expect([missing.status, missing.headers.get('content-type')]).toEqual([404, 'text/html; charset=utf-8'])
  expect(await missing.text()).toMatch(/^<!doctype html>/)
  expect([list.headers.get('content-type'), await list.json()]).toEqual(['text/html', []])
})

it.each([
  ['application/json', { sharedWith: { guest: null }, due: null }],
  ['application/merge-patch+json', { sharedWith: { owner: 1 } }],
])('reads a PATCH of type %s', async (type, expected) => {
  const { call, tasks } = setUp()
  tasks.create({ sharedWith: { owner: 1, guest: 2 }, due: 3 })
  await call('PATCH /tasks/1', { sharedWith: { guest: null }, due: null }, { 'Content-Type': type })
  expect(tasks.rows()).toEqual([{ id: 1, ...expected }])
})

it.each([
  [KEY, 1],
  [{}, 2],
])('resends a request with the headers %o, which makes %d rows', async (headers, count) => {
  const { server, call, tasks } = setUp()
  server.resendRequest()
  expect((await call('POST /tasks', {}, headers)).status).toBe(201)
  expect(tasks.rows()).toHaveLength(count)
})

it('answers 409 to repeats while the first request runs, and then applies it once', async () => {
  const clock = virtualClock()
  const { server, call, tasks } = setUp({ clock, batch: 2 })
  const part = { method: 'POST', path: '/tasks', headers: KEY, body: {} }
  server.resendRequest({ runningMs: 1_000 })
  expect((await call('POST /_batch', [part])).body[0].status).toBe(409)
  expect([(await call('POST /tasks', {}, KEY)).status, tasks.rows()]).toEqual([409, []])
  clock.advance(1_000)
  expect((await call('POST /tasks', {}, KEY)).headers['idempotent-replayed']).toBe('true')
  expect(tasks.rows()).toEqual([{ id: 1 }])
})

it('lets one endpoint hang while another answers', async () => {
  const { server, call } = setUp()
  server.holdRequest({ match: '/reports', times: Number.POSITIVE_INFINITY })
  const stuck = [call('POST /reports', {}), call('POST /reports', {})]
  expect((await Promise.race([...stuck, call('POST /tasks', {})])).headers.location).toBe('/tasks/1')
})
