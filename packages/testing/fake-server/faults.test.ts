import { virtualClock } from 'holdfast/testing'
import { expect, it } from 'vitest'
import { setUp } from './http.suite.js'

it('applies nothing while offline, and keeps other faults for later', async () => {
  const { server, call } = setUp()
  server.answer({ status: 500 })
  server.goOffline()
  await expect(call('POST /tasks', {})).rejects.toThrow(TypeError)
  server.goOnline()
  for (const status of [500, 201]) expect((await call('POST /tasks', {})).status).toBe(status)
  expect(server.requests.map(({ status }) => status)).toEqual([undefined, undefined, 201])
})

it('loses one response after applying its write', async () => {
  const { server, call, tasks } = setUp()
  server.loseResponse()
  await expect(call('POST /tasks', { title: 'a' })).rejects.toThrow(TypeError)
  expect([tasks.rows(), (await call('GET /tasks')).status]).toEqual([[{ id: 1, title: 'a' }], 200])
})

it.each([
  ['POST', ['POST /tasks', 'POST /tasks-done']],
  ['/tasks', ['POST /tasks', 'GET /tasks/1']],
  ['GET /', ['GET /tasks/1']],
  [({ path }) => path.endsWith('done'), ['POST /tasks-done']],
])('strikes only what matches %s', async (match, expected) => {
  const { server, call } = setUp()
  server.answer({ status: 418 }, { match, times: Number.POSITIVE_INFINITY })
  const struck: string[] = []
  for (const line of ['POST /tasks', 'POST /tasks-done', 'GET /tasks/1']) {
    if ((await call(line)).status === 418) struck.push(line)
  }
  expect(struck).toEqual(expected)
  server.clearFaults()
  expect((await call(expected[0])).status).not.toBe(418)
})

it('gives canned answers in the order armed, with or without applying the write', async () => {
  const { server, call } = setUp()
  server.answer({ status: 429, headers: { 'Retry-After': '5' } }, { times: 2 })
  server.answer({ status: 502, headers: { 'Content-Type': 'text/html' }, body: '<h1>Down</h1>' }, { applied: true })
  for (const _ of [1, 2]) expect((await call('POST /tasks')).headers['retry-after']).toBe('5')
  expect(await (await server.fetch('/tasks', { method: 'POST' })).text()).toBe('<h1>Down</h1>')
  expect(server.effects).toHaveLength(1)
})

it.each([
  ['holdRequest', ['quick', 'held']],
  ['holdResponse', ['held', 'quick']],
])('lets another request overtake one under %s', async (hold, order) => {
  const { server, call, tasks } = setUp()
  const { reached, release } = server[hold]()
  const held = call('POST /tasks', { title: 'held' })
  expect((await reached).body).toEqual({ title: 'held' })
  await call('POST /tasks', { title: 'quick' })
  release()
  expect([(await held).status, tasks.rows().map(({ title }) => title)]).toEqual([201, order])
})

it('delivers a delayed response as it was when the server made it', async () => {
  const clock = virtualClock()
  const { server, call, tasks } = setUp({ clock })
  server.delay(500)
  const slow = call('GET /tasks')
  await expect.poll(() => clock.dueIn()).toBe(500)
  tasks.create({})
  clock.advance(500)
  expect((await slow).body).toEqual([])
})

it('rejects on abort, and still applies a request that had left', async () => {
  const { server } = setUp()
  const controller = new AbortController()
  const post = () => server.fetch('/tasks', { method: 'POST', signal: controller.signal })
  const { reached, release } = server.holdRequest()
  const sent = post()
  await reached
  controller.abort()
  await expect(sent).rejects.toMatchObject({ name: 'AbortError' })
  await expect(post()).rejects.toMatchObject({ name: 'AbortError' })
  release()
  await expect.poll(() => server.effects).toHaveLength(1)
  expect(server.requests).toHaveLength(1)
})
