import { beforeEach, expect, it } from 'vitest'
import { startFaultProxy } from './fault-proxy.js'
import { startJsonServer } from './json-server.js'

let server
let proxy

beforeEach(async () => {
  server = await startJsonServer({ tasks: [] })
  proxy = await startFaultProxy(server.url)
  return () => Promise.all([proxy.stop(), server.stop()])
})

const headers = { 'Content-Type': 'application/json', Authorization: 'Bearer secret' }
const create = (title) => fetch(`${proxy.url}/tasks`, { method: 'POST', headers, body: JSON.stringify({ title }) })
const titles = async () => (await (await fetch(`${server.url}/tasks`)).json()).map(({ title }) => title)

it('keeps links pointing at the proxy', async () => {
  expect((await create('one')).headers.get('Location')).toBe(`${proxy.url}/tasks/1`)
  await create('two')
  const page = await fetch(`${proxy.url}/tasks?_page=1&_limit=1`)
  expect(page.headers.get('Link')).toContain(`<${proxy.url}/tasks?_page=2&_limit=1>; rel="next"`)
  expect(await page.json()).toEqual([{ id: 1, title: 'one' }])
})

it('refuses connections while offline, and comes back at the same URL', async () => {
  await proxy.goOffline()
  await expect(create('one')).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } })
  await proxy.goOnline()
  await create('two')
  expect(await titles()).toEqual(['two'])
})

it('loses one matching response, after the server has acted', async () => {
  proxy.loseResponse(({ body }) => body.includes('two'))
  await create('one')
  await expect(create('two')).rejects.toThrow()
  await create('two')
  expect(await titles()).toEqual(['one', 'two', 'two'])
})

it('answers in place of the server, and logs no credential or payload', async () => {
  proxy.answer({ status: 429, headers: { 'Retry-After': '5' } })
  const refused = await create('secret')
  await create('two')
  expect([refused.status, refused.headers.get('Retry-After'), await titles()]).toEqual([429, '5', ['two']])
  expect(proxy.requests.map(({ status }) => status)).toEqual([undefined, 201])
  expect(JSON.stringify(proxy.requests)).not.toContain('secret')
})

it.each([
  ['holdRequest', ['quick', 'held']],
  ['holdResponse', ['held', 'quick']],
])('lets another request overtake one under %s', async (hold, order) => {
  const { reached, release } = proxy[hold]()
  const held = create('held')
  await reached
  await create('quick')
  release()
  expect([(await held).status, await titles()]).toEqual([201, order])
})

it('keeps connections alive', async () => {
  expect((await create('one')).headers.get('Connection')).toBe('keep-alive')
})

it('loses the response of a resend too, until the faults are cleared', async () => {
  proxy.loseResponse(undefined, { times: Number.POSITIVE_INFINITY })
  for (const title of ['one', 'two']) await expect(create(title)).rejects.toThrow()
  proxy.clearFaults()
  await create('three')
  expect(await titles()).toEqual(['one', 'two', 'three'])
})

it('cuts the connection before the server has answered, and the server still acts', async () => {
  proxy.loseResponse(undefined, { cut: 'while-working' })
  await expect(create('one')).rejects.toThrow()
  await expect.poll(titles).toEqual(['one'])
})

it('cuts the connection in the middle of the body', async () => {
  proxy.loseResponse(undefined, { cut: 'mid-answer' })
  const response = await create('one')
  expect(response.status).toBe(201)
  await expect(response.text()).rejects.toThrow()
})

it('cuts open connections at a moment that the test chooses', async () => {
  const { reached } = proxy.holdResponse()
  const held = create('one')
  await reached
  proxy.cutConnections()
  await expect(held).rejects.toThrow()
  expect((await create('two')).status).toBe(201)
})
