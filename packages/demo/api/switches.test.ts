import { on } from 'node:events'
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { expect, it } from 'vitest'
import { setUp, task } from './caller.suite.js'

/** Connects to the doorbell. `hear(n)` gives the next n rings, or fewer if the stream ends. */
async function listen(url, account) {
  const { body } = await fetch(`${url}/doorbell/${account}`)
  const input = Readable.fromWeb(body as any)
  // Closing the API at the end of a test cuts the stream.
  const reader = createInterface({ input }).on('error', () => {})
  const lines = on(reader, 'line', { close: ['close'] })
  return async function hear(count) {
    const rings: string[] = []
    while (rings.length < count) {
      const { done, value } = await lines.next()
      if (done) break
      if (value[0].startsWith('data: ')) rings.push(value[0].slice('data: '.length))
    }
    return rings
  }
}

it('cuts off only the account that is offline, and applies nothing', async () => {
  const { url, anyone, home, work } = await setUp()
  await anyone('PATCH /switches/home', { offline: true })
  await expect(home('POST /messages', { text: 'hi' })).rejects.toThrow('fetch failed')
  await expect(listen(url, 'home')).rejects.toThrow('fetch failed')
  expect((await work('GET /messages')).body.items).toEqual([])
  await anyone('PATCH /switches/home', { offline: false })
  expect((await home('POST /messages', { text: 'hi' })).status).toBe(201)
})

it('loses the response to the next write, which has happened', async () => {
  const { anyone, home } = await setUp()
  await anyone('PATCH /switches/home', { loseNextResponse: true })
  expect((await home('GET /tasks')).body).toEqual([])
  await expect(home('POST /tasks', task(), { 'Idempotency-Key': 'k' })).rejects.toThrow('fetch failed')
  const repeat = await home('POST /tasks', task(), { 'Idempotency-Key': 'k' })
  expect([repeat.headers['idempotent-replayed'], (await home('GET /tasks')).body]).toEqual(['true', [repeat.body]])
})

it('rejects the next write, but never the repeat of one that has happened', async () => {
  const { anyone, home } = await setUp()
  const create = async (key) => (await home('POST /tasks', task(key), { 'Idempotency-Key': key })).status
  await create('a')
  await anyone('PATCH /switches/home', { rejectNextWrite: true })
  expect([await create('a'), await create('b'), await create('c')]).toEqual([201, 422, 201])
  expect((await home('GET /tasks')).body.map(({ title }) => title)).toEqual(['a', 'c'])
  expect((await anyone('GET /switches/home')).body.rejectNextWrite).toBe(false)
})

it('lets a colleague delete a task while its account is offline', async () => {
  const { anyone, home } = await setUp()
  const { id } = (await home('POST /tasks', task())).body
  await anyone('PATCH /switches/home', { offline: true })
  const remove = async () => (await anyone(`DELETE /switches/home/tasks/${id}`)).status
  expect([await remove(), await remove()]).toEqual([204, 404])
  await anyone('PATCH /switches/home', { offline: false })
  expect((await home('GET /tasks/changes')).body.deleted).toEqual([id])
})

it("rings on connecting, for anyone's message, and for one's own tasks", async () => {
  const { url, anyone, home, work } = await setUp()
  const { id } = (await home('POST /tasks', task())).body
  const hear = await listen(url, 'home')
  expect(await hear(4)).toEqual(['tasks', 'tags', 'photos', 'messages'])
  await work('POST /tasks', task())
  await work('POST /messages', { text: 'hi' })
  await anyone(`PATCH /switches/home/tasks/${id}`, { done: true })
  expect(await hear(2)).toEqual(['messages', 'tasks'])
})

it('drops rings when told to, and ends the stream on going offline', async () => {
  const { url, anyone, home, work } = await setUp()
  await anyone('PATCH /switches/home', { dropRings: true })
  const hear = await listen(url, 'home')
  await work('POST /messages', { text: 'hi' })
  await anyone('PATCH /switches/home', { dropRings: false })
  await home('POST /tasks', task())
  expect(await hear(1)).toEqual(['tasks'])
  await anyone('PATCH /switches/home', { offline: true })
  expect(await hear(1)).toEqual([])
})

it("refuses one account's tokens, refreshes and sign-ins, until the switch is off", async () => {
  const { anyone, home, work } = await setUp()
  const { refreshToken } = home.session
  const statuses = async () => [
    (await home('GET /tasks')).status,
    (await anyone('POST /sessions', { account: 'home' })).status,
    (await anyone('POST /sessions/refresh', { refreshToken })).status,
  ]
  await anyone('PATCH /switches/home', { refuseSignIn: true })
  expect([await statuses(), (await work('GET /tasks')).status]).toEqual([[401, 401, 401], 200])
  await anyone('PATCH /switches/home', { refuseSignIn: false })
  expect((await statuses()).slice(1)).toEqual([201, 200])
})
