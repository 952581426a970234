import { type CacheBackend, memoryBackend } from 'holdfast/cache'
import { withHttpCache } from 'holdfast/http-cache'
import { expect, test, vi } from 'vitest'
import { cachedOrigin, FRESH, origin, pass, stopTheClock, URL_A } from '../../test/caching/origin.js'

stopTheClock()

function overStorage(storage: CacheBackend, ...replies: Parameters<typeof origin>) {
  const server = origin(...replies)
  const open = (account = 'ada@example.com') => withHttpCache(server.fetch, { maxBytes: 100_000, account, storage })
  const get = async (fetch = open(), init?: RequestInit) => (await fetch(`${URL_A}?token=query-secret`, init)).text()
  return { open, get }
}

test('a new cache finds the variants in storage, and they go on ageing', async () => {
  const { open, get } = overStorage(memoryBackend({ maxBytes: 100_000 }), { headers: { ...FRESH, vary: 'a' } })
  const variant = (a: string) => get(open(), { headers: { a } })
  expect([await variant('x'), await variant('y'), await variant('x'), await variant('y')]).toEqual(['1', '2', '1', '2'])
  pass(60)
  expect(await variant('x')).toBe('3')
})

test("accounts never see or clear each other's entries", async () => {
  const { open, get } = overStorage(memoryBackend({ maxBytes: 100_000 }), { headers: FRESH })
  expect([await get(open('ada')), await get(open('bob'))]).toEqual(['1', '2'])
  await open('ada').clear()
  expect([await get(open('ada')), await get(open('bob'))]).toEqual(['3', '2'])
})

test('writes no credential, account name or URL to storage', async () => {
  const storage = memoryBackend({ maxBytes: 100_000 })
  const set = vi.spyOn(storage, 'set')
  const headers = { ...FRESH, vary: 'authorization', 'set-cookie': 'session=cookie-secret' }
  const { open, get } = overStorage(storage, { headers, body: 'the body' })
  await get(open(), { headers: { authorization: 'Bearer token-secret' } })
  const [key, { bytes, tags }] = set.mock.calls[0]!
  const written = [key, ...tags, new TextDecoder().decode(bytes)].join()
  expect(written).toContain('the body')
  expect(written).not.toMatch(/secret|ada@|api\.test/)
})

test('broken storage fails no request', async () => {
  const broken = () => Promise.reject(new Error('disk full'))
  const { open, get } = overStorage({ get: broken, set: broken, delete: broken }, { headers: FRESH })
  const fetch = open()
  expect([await get(fetch), await get(fetch), await get(fetch, { method: 'PUT' })]).toEqual(['1', '1', '2'])
  expect(fetch.stats().writeFailures).toBeGreaterThanOrEqual(2)
})

test('a 404 removes a response that only storage has room for', async () => {
  const server = origin({ headers: FRESH, body: 'x'.repeat(5000) }, { status: 404 })
  const storage = memoryBackend({ maxBytes: 100_000 })
  const fetch = withHttpCache(server.fetch, { maxBytes: 2000, maxEntryBytes: 10_000, storage })
  const statuses = []
  for (const cache of ['default', 'default', 'no-cache', 'default'] as const) {
    statuses.push((await fetch(URL_A, { cache })).status)
  }
  expect(statuses).toEqual([200, 200, 404, 404])
})

test('evicts the least recently used, and stays within maxBytes', async () => {
  const { fetch, seen } = cachedOrigin({ headers: FRESH, body: 'x'.repeat(30_000) })
  for (const path of 'abcadab') await fetch(`https://api.test/${path}`)
  expect(seen.map(({ url }) => url.at(-1)).join('')).toBe('abcdb')
  expect(fetch.stats().evictions).toBe(2)
  expect(fetch.stats().tiers.memory.bytes).toBeLessThanOrEqual(100_000)
})

test("omits a connection's own fields, and keeps a caller's changes out", async () => {
  const { fetch } = cachedOrigin({ headers: { ...FRESH, connection: 'a', a: '1', b: '2', 'keep-alive': 'timeout=5' } })
  const first = await fetch(URL_A)
  first.headers.set('b', 'changed')
  ;(await first.body!.getReader().read()).value!.fill(0)
  const second = await fetch(URL_A)
  expect(['connection', 'a', 'b', 'keep-alive'].map((name) => second.headers.get(name))).toEqual([
    null,
    null,
    '2',
    null,
  ])
  expect(await second.text()).toBe('1')
})

test.each([{ maxBytes: 0 }, { maxBytes: Number.NaN }, { maxBytes: 1, maxEntryBytes: -1 }])('refuses %j', (options) => {
  expect(() => withHttpCache(fetch, options)).toThrow(expect.objectContaining({ code: 'invalid-config' }))
})
