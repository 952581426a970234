import { expect, it } from 'vitest'
import { setUp } from './http.suite.js'

it('replays a write whose response was lost, in a browser', async () => {
  const { server, call, tasks } = setUp()
  const create = () => call('POST /tasks', { title: 'a' }, { 'Idempotency-Key': 'k' })
  server.loseResponse()
  await expect(create()).rejects.toThrow(TypeError)
  expect(await create()).toMatchObject({ status: 201, headers: { etag: '"1"', 'idempotent-replayed': 'true' } })
  expect((await call('DELETE /tasks/1', undefined, { 'If-Match': '"1"' })).status).toBe(204)
  expect([tasks.rows(), server.effects.length]).toEqual([[], 2])
})
