import { virtualClock } from 'holdfast/testing'
import { expect, it } from 'vitest'
import { setUp } from './http.suite.js'

const keyed = (key) => ({ 'Idempotency-Key': key })

it('creates, reads, patches, replaces and deletes a row', async () => {
  const { server, call } = setUp()
  expect(await call('POST /tasks', { title: 'a', done: false })).toMatchObject({
    status: 201,
    headers: { etag: '"1"', location: '/tasks/1' },
    body: { id: 1, title: 'a', version: 1, etag: '"1"' },
  })
  expect((await call('GET /tasks/1', undefined, { 'If-None-Match': '"1"' })).status).toBe(304)
  expect((await call('PATCH /tasks/1', { done: true })).body).toMatchObject({ title: 'a', done: true })
  expect((await call('PUT /tasks/1', { title: 'b' })).body).toEqual({ id: 1, title: 'b', version: 3, etag: '"3"' })
  expect((await call('DELETE /tasks/1')).status).toBe(204)
  expect((await call('GET /tasks/1')).status).toBe(404)
  expect(server.effects.map(({ kind }) => kind)).toEqual(['create', 'update', 'update', 'delete'])
})

it("refuses a write made before a colleague's edit", async () => {
  const { server, call, tasks } = setUp()
  tasks.update(tasks.create({ title: 'a' }).id, { title: 'theirs' })
  expect((await call('PATCH /tasks/1', { title: 'mine' }, { 'If-Match': '"1"' })).status).toBe(412)
  expect((await call('PATCH /tasks/1', { title: 'mine' }, { 'If-Match': 'W/"2"' })).status).toBe(412)
  expect((await call('PATCH /tasks/1', { title: 'mine', version: 1 })).status).toBe(409)
  expect((await call('DELETE /tasks/1?version=1')).status).toBe(409)
  expect([tasks.rows(), server.effects]).toEqual([[{ id: 1, title: 'theirs' }], []])
  expect((await call('PATCH /tasks/1', { version: 2 }, { 'If-Match': '"2"' })).status).toBe(200)
})

it('duplicates and overwrites when keys and versions are off', async () => {
  const { call, tasks } = setUp({ idempotency: false, versions: false })
  for (const _ of [1, 2]) await call('POST /tasks', { title: 'a' }, keyed('k'))
  const stale = await call('PATCH /tasks/1', { title: 'b' }, { 'If-Match': '"0"' })
  expect([stale.headers.etag, stale.body, tasks.rows().length]).toEqual([undefined, { id: 1, title: 'b' }, 2])
})

it('replays the first answer to a repeated key until the key expires', async () => {
  const clock = virtualClock()
  const { server, call, tasks } = setUp({ clock, idempotency: { keptForMs: 1000 } })
  const first = await call('POST /tasks', { title: 'a' }, keyed('k'))
  tasks.update(1, { title: 'edited' })
  clock.advance(999)
  const repeat = await call('POST /tasks', { title: 'a' }, keyed('"k"'))
  expect([repeat.body, repeat.headers['idempotent-replayed'], server.effects.length]).toEqual([first.body, 'true', 1])
  expect((await call('POST /tasks', { title: 'other' }, keyed('k'))).status).toBe(422)
  clock.advance(1)
  expect((await call('POST /tasks', { title: 'a' }, keyed('k'))).body.id).toBe(2)
})

it("takes a create's key from its body", async () => {
  const { call, tasks } = setUp({ idempotency: { field: 'nonce' } })
  for (const _ of [1, 2]) await call('POST /tasks', { nonce: 'k' })
  await call('PUT /tasks/1', { nonce: 'k', title: 'a' })
  expect(tasks.rows()).toEqual([{ id: 1, nonce: 'k', title: 'a' }])
})

it('takes ids from the client, and never uses a version twice', async () => {
  const { call } = setUp({ ids: 'client' })
  expect((await call('POST /tasks', {})).status).toBe(422)
  expect((await call('PUT /tasks/a%2Fb', {})).body.id).toBe('a/b')
  expect((await call('POST /tasks', { id: 'a/b' })).status).toBe(409)
  await call('DELETE /tasks/a%2Fb')
  expect((await call('PUT /tasks/a%2Fb', {})).status).toBe(404)
  expect((await call('POST /tasks', { id: 'a/b' })).body.version).toBe(3)
})

it('runs actions, validates and derives fields', async () => {
  const { server, call, tasks } = setUp({
    actions: { take: (row, { count }) => ({ stock: row.stock - count }) },
    validate: ({ row }) => (row.stock < 0 ? { status: 409 } : row.title ? undefined : 'Give it a title.'),
    derive: ({ kind }) => ({ last: kind }),
  })
  expect(await call('POST /tasks', {})).toMatchObject({ status: 422, body: { detail: 'Give it a title.' } })
  await call('POST /tasks', { title: 'tea', stock: 3 })
  expect((await call('POST /tasks/1/take', { count: 2 })).status).toBe(200)
  expect((await call('POST /tasks/1/take', { count: 2 })).status).toBe(409)
  expect([tasks.rows(), server.effects.length]).toEqual([[{ id: 1, title: 'tea', stock: 1, last: 'take' }], 2])
})

it('needs a live token, and keeps the keys of accounts apart', async () => {
  const { server, call } = setUp({ tokens: true })
  const create = async (account) =>
    (await call('POST /tasks', {}, { ...server.auth.headers(account), ...keyed('k') })).status
  expect([(await call('GET /tasks')).status, await create('a')]).toEqual([401, 201])
  server.expireTokens()
  expect(await create('a')).toBe(401)
  await server.auth.refresh('a')
  expect([await create('a'), await create('b')]).toEqual([201, 201])
  expect(server.effects.map(({ account }) => account)).toEqual(['a', 'b'])
})

it('fails one write of a batch alone, and makes the batch safe to repeat', async () => {
  const { call, tasks } = setUp({ batch: 3 })
  const batch = [{ method: 'DELETE', path: '/tasks/9' }, null, { method: 'POST', path: '/tasks', headers: keyed('k') }]
  for (const _ of [1, 2]) {
    expect((await call('POST /_batch', batch)).body.map(({ status }) => status)).toEqual([404, 400, 201])
  }
  expect((await call('POST /_batch', [...batch, ...batch])).status).toBe(413)
  expect(tasks.rows()).toHaveLength(1)
})

it.each([
  ['POST /tasks', 'text', 400],
  ['GET /tasks/%', undefined, 400],
  ['GET /', undefined, 404],
  ['POST /tasks/1/toString', {}, 404],
  ['POST /_batch', [], 404],
  ['DELETE /tasks', undefined, 405],
])('refuses %s', async (line, body, status) => {
  const { call, tasks } = setUp()
  tasks.create({})
  expect(await call(line, body)).toMatchObject({ status, headers: { 'content-type': 'application/problem+json' } })
})

it("shares no object with the test, and reports the test's own mistakes", () => {
  const { tasks } = setUp()
  const tags = ['a']
  tasks.create({ tags }).tags.push('b')
  tags.push('c')
  tasks.get(1)?.tags.push('d')
  expect(tasks.rows()).toEqual([{ id: 1, tags: ['a'] }])
  expect(() => tasks.update(2, {})).toThrow('no row 2 in tasks')
  expect(() => tasks.create({ id: 1 })).toThrow('already has row 1')
})
