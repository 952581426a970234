import { mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import fc from 'fast-check'
import { type CacheBackend, cacheBackendContract, createCache, memoryBackend, persistentBackend } from 'holdfast/cache'
import { afterEach, beforeEach, describe, expect, test } from 'vitest'

let directory: string
beforeEach(async () => {
  directory = await mkdtemp(join(tmpdir(), 'holdfast-cache-'))
})
afterEach(() => rm(directory, { recursive: true, force: true }))

const open = (maxBytes = 350) => persistentBackend({ name: 'test', directory, maxBytes })
const folder = () => join(directory, 'holdfast-cache-test')
const files = async () => (await readdir(folder())).map((name) => join(folder(), name))
const entry = (tags: string[] = [], prefetched = false) => ({ bytes: new Uint8Array(100), tags, prefetched })
const kept = async (backend: CacheBackend, keys: string) => {
  const found = await Promise.all([...keys].map((key) => backend.get(key)))
  return [...keys].filter((_, index) => found[index]).join('')
}

describe.each([
  ['memory', (maxBytes: number) => memoryBackend({ maxBytes })],
  ['directory', open],
])('the %s backend', (_name, create) => {
  for (const check of cacheBackendContract()) test(check.name, () => check.run(create))
})

test('the contract fails a backend that ignores its budget', async () => {
  const results = await Promise.allSettled(
    cacheBackendContract().map(({ run }) => run(() => memoryBackend({ maxBytes: 1e6 }))),
  )
  expect(results.map(({ status }) => status)).toContain('rejected')
})

describe('a folder that is opened again', () => {
  test('has its order of use, its prefetches and its tags, however long', async () => {
    const [before, longTag] = [open(450), 't'.repeat(5000)]
    await before.set('a', entry([longTag]))
    await before.set('b', entry())
    await before.set('c', entry())
    await before.set('p', entry([], true))
    await before.get('a')
    const after = open(250)
    expect(await kept(after, 'abcp')).toBe('ac')
    await after.delete(longTag)
    expect(await files()).toHaveLength(1)
  })

  test('is rid of what a dying process left half written', async () => {
    await open().set('a', entry())
    await writeFile(`${(await files())[0]}.draft`, 'half')
    await writeFile(join(folder(), 'f'.repeat(64)), '')
    expect(await kept(open(), 'a')).toBe('a')
    expect(await files()).toHaveLength(1)
  })

  test('gives the right value or loads it again, whatever damage a file has', async () => {
    const read = (storage: CacheBackend) =>
      createCache({ account: 'ada', maxBytes: 10_000, storage })
        .resource({ name: 'r', ttlMs: 1e9, load: async () => ['value'] })
        .get({})
    await read(open(10_000))
    const [path] = await files()
    const intact = await readFile(path!)
    const property = fc.asyncProperty(fc.nat(intact.length - 1), fc.nat(255), fc.boolean(), async (at, byte, cut) => {
      await writeFile(path!, cut ? intact.subarray(0, at) : Buffer.from(intact).fill(byte, at, at + 1))
      expect(await read(open(10_000))).toEqual(['value'])
    })
    await fc.assert(property, { seed: 6, numRuns: 100 })
  })
})

test('recovers after its folder is deleted', async () => {
  const backend = open()
  await backend.set('a', entry())
  await rm(folder(), { recursive: true })
  await expect(backend.set('b', entry())).rejects.toThrow('ENOENT')
  await backend.set('c', entry())
  expect(await kept(backend, 'abc')).toBe('c')
})

test.skipIf(process.platform === 'win32')('keeps its files from other users', async () => {
  await open().set('a', entry())
  expect((await stat((await files())[0]!)).mode & 0o077).toBe(0)
})

test('asks for a directory in Node', () => {
  expect(() => persistentBackend({ name: 'a', maxBytes: 1 })).toThrow('Pass `directory`')
})
