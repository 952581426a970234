import { cacheBackendContract, createCache, persistentBackend } from 'holdfast/cache'
import { deleteDB } from 'idb'
import { describe, expect, test, vi } from 'vitest'

const entry = { bytes: new Uint8Array(100), tags: [], prefetched: false }

describe('the IndexedDB backend', () => {
  for (const check of cacheBackendContract()) {
    test(check.name, () => check.run((maxBytes) => persistentBackend({ name: crypto.randomUUID(), maxBytes })))
  }

  test('holds one budget for all who write to it at once', async () => {
    const name = crypto.randomUUID()
    const tabs = [1, 2].map(() => persistentBackend({ name, maxBytes: 350 }))
    const keys = [...'abcdefghij']
    await Promise.all(keys.map((key, index) => tabs[index % 2]!.set(key, entry)))
    expect((await Promise.all(keys.map((key) => tabs[0]!.get(key)))).filter(Boolean)).toHaveLength(3)
  })

  test('goes on after its database is deleted', async () => {
    const name = crypto.randomUUID()
    const backend = persistentBackend({ name, maxBytes: 350 })
    await backend.set('a', entry)
    await deleteDB(`holdfast-cache-${name}`)
    await backend.set('b', entry)
    expect([await backend.get('a'), await backend.get('b')]).toEqual([undefined, entry.bytes])
  })

  test("carries an invalidation to another tab's memory", async () => {
    const name = crypto.randomUUID()
    const open = () =>
      createCache({ account: 'ada', maxBytes: 10_000, storage: persistentBackend({ name, maxBytes: 10_000 }) })
    let loads = 0
    const resource = open().resource({ name: 'r', ttlMs: 1e9, load: async () => ++loads })
    await resource.get({})
    await open().invalidate('r')
    await vi.waitFor(async () => expect(await resource.get({})).toBe(2), { timeout: 30_000 })
  })
})
