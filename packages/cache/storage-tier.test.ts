import { type CacheBackend, createCache, memoryBackend } from 'holdfast/cache'
import { afterEach, expect, test, vi } from 'vitest'
import { deferred } from '../../test/caching/origin.js'

afterEach(() => void vi.useRealTimers())

/** Caches over one backend, with a resource whose value is the number of its load. */
function setUp() {
  const backend = memoryBackend({ maxBytes: 1_000_000 })
  const storage = {
    get: vi.fn(backend.get),
    set: vi.fn(backend.set),
    delete: vi.fn(backend.delete),
  } satisfies CacheBackend
  let loads = 0
  function open() {
    const cache = createCache({ account: 'ada', maxBytes: 100_000, storage })
    return { cache, ...cache.resource({ name: 'r', ttlMs: 1e9, load: async () => ++loads }) }
  }
  return { backend, storage, open }
}

test('counts each tier apart', async () => {
  const { open } = setUp()
  await open().get({})
  const { cache, get } = open()
  for (const params of [{}, {}, { other: true }]) await get(params)
  expect(cache.stats()).toMatchObject({ memory: { hits: 1, misses: 2 }, storage: { hits: 1, misses: 1 } })
})

test("drops and refetches an entry that is damaged, or is another key's", async () => {
  const { backend, storage, open } = setUp()
  await open().get({ id: 1 })
  const [, { bytes }] = storage.set.mock.calls[0]!
  const { cache, get } = open()
  storage.get.mockResolvedValueOnce(bytes.slice(0, -1)).mockResolvedValueOnce(bytes).mockImplementation(backend.get)
  expect([await get({ id: 1 }), await get({ id: 2 })]).toEqual([2, 3])
  expect(cache.stats().storage!.damaged).toBe(2)
})

test('takes a throwing backend for an empty one', async () => {
  const { storage, open } = setUp()
  for (const method of [storage.get, storage.set]) {
    method.mockImplementation(() => {
      throw new Error('no quota')
    })
  }
  const { cache, get } = open()
  expect([await get({}), await get({})]).toEqual([1, 1])
  expect(cache.stats().storage).toMatchObject({ readFailures: 1, writeFailures: 1 })
})

test('does not believe an entry whose deletion failed', async () => {
  const { storage, open } = setUp()
  const { cache, get } = open()
  await get({})
  storage.delete.mockRejectedValue(new Error('read-only'))
  void cache.invalidate('r')
  expect(await get({})).toBe(2)
})

test('believes nothing once too many deletions have failed to remember them', async () => {
  const { storage, open } = setUp()
  const { cache, get } = open()
  await get({})
  storage.delete.mockRejectedValue(new Error('read-only'))
  for (let tag = 0; tag < 1000; tag++) await cache.invalidate(String(tag))
  await cache.invalidate('r')
  expect(await get({})).toBe(2)
})

test('does not use what a read found if it was invalidated meanwhile', async () => {
  const { backend, storage, open } = setUp()
  await open().get({})
  const gate = deferred()
  storage.get.mockImplementationOnce((key) => backend.get(key).then((bytes) => gate.promise.then(() => bytes)))
  const { cache, get } = open()
  const reading = get({})
  await cache.invalidate('r')
  gate.resolve()
  expect(await reading).toBe(2)
})

test('waits only once for a backend that hangs, still asks it to delete, and uses it when it recovers', async () => {
  vi.useFakeTimers()
  const { storage, open } = setUp()
  const hung = deferred<undefined>()
  storage.get.mockReturnValueOnce(hung.promise)
  const { cache, get } = open()
  const first = get({ id: 1 })
  await vi.advanceTimersByTimeAsync(3000)
  expect([await first, await get({ id: 2 })]).toEqual([1, 2])

  storage.delete.mockClear()
  await cache.clear()
  expect(storage.delete).toHaveBeenCalledOnce()

  hung.resolve(undefined)
  await vi.advanceTimersByTimeAsync(0)
  expect([await get({ id: 3 }), await open().get({ id: 3 })]).toEqual([3, 3])
})
