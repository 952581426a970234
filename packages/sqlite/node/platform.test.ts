import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import Database from 'libsql'
import { beforeEach, expect, it, onTestFinished, vi } from 'vitest'
import { type SqliteStore, sqlite } from '../index.js'

let directory: string
let store: SqliteStore

beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), 'holdfast-'))
  store = sqlite({ name: 'notes', directory })
  return () => rmSync(directory, { recursive: true })
})

const add = (body: any) => ({ sql: 'INSERT INTO notes VALUES (?)', params: [body] })
const files = () =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))

async function openNotes(from = store) {
  const connection = await from.open('ada')
  onTestFinished(connection.close)
  await connection.commit([{ sql: 'CREATE TABLE IF NOT EXISTS notes (body)' }, add('saved')])
  return connection
}

it.each([
  [undefined, 'name'],
  [{ name: '' }, 'name'],
  [{ name: 'a', directory: 7 }, 'directory'],
  [{ name: 'a', memory: 'yes' }, 'memory'],
])('names the bad option in %j', (options: any, option) => {
  expect(() => sqlite(options)).toThrow(
    expect.objectContaining({ code: 'invalid-config', message: expect.stringContaining(option) }),
  )
})

it('asks for a directory only when it opens, and never falls back to memory', async () => {
  await expect(sqlite({ name: 'notes' }).open('ada')).rejects.toMatchObject({ code: 'invalid-config' })
  writeFileSync(join(directory, 'file'), '')
  const blocked = sqlite({ name: 'notes', directory: join(directory, 'file') })
  await expect(blocked.open('ada')).rejects.toMatchObject({ code: 'storage-unavailable' })
})

it('says how to install libsql when it is missing', async () => {
  vi.resetModules()
  vi.doMock('libsql', () => Promise.reject(new Error('Cannot find package')))
  onTestFinished(() => vi.doUnmock('libsql'))
  const fresh = await import('../index.js')
  await expect(fresh.sqlite({ name: 'notes', directory }).open('ada')).rejects.toThrow('npm install libsql')
})

it('commits through a synced write-ahead log', async () => {
  const rows = await (await openNotes()).read([{ sql: 'PRAGMA journal_mode' }, { sql: 'PRAGMA synchronous' }])
  expect(rows.flat()).toEqual([{ journal_mode: 'wal' }, { synchronous: 2 }])
})

it('rejects a write that does not fit or cannot be bound, and keeps working', async () => {
  const connection = await openNotes()
  await connection.commit([{ sql: 'PRAGMA max_page_count = 10' }])
  await expect(connection.commit([add('x'.repeat(1e6))])).rejects.toMatchObject({ code: 'storage-full' })
  await expect(connection.commit([add(true)])).rejects.toMatchObject({ code: 'storage-unavailable' })
  expect(await connection.commit([add('small'), { sql: 'SELECT count(*) AS n FROM notes' }])).toEqual([[], [{ n: 2 }]])
})

it('leaves no deleted payload in any file once it is closed', async () => {
  const connection = await openNotes()
  await connection.commit([add('private words '.repeat(2000))])
  await connection.commit([{ sql: "DELETE FROM notes WHERE body != 'saved'" }])
  await connection.close()
  const bytes = Buffer.concat(files().map((file) => readFileSync(file)))
  expect([bytes.includes('saved'), bytes.includes('private words')]).toEqual([true, false])
})

it('recreates no file after an erase', async () => {
  const connection = await openNotes()
  await store.erase('ada')
  await expect(connection.lock('late', async () => {})).rejects.toMatchObject({ code: 'closed' })
  await expect(store.export('ada')).rejects.toMatchObject({ code: 'not-found' })
  await connection.close()
  expect(readdirSync(directory)).toEqual([])
})

it.each([false, true])('exports an open database with its latest commit (memory: %s)', async (memory) => {
  const source = sqlite({ name: 'notes', directory, memory })
  await openNotes(source)
  const copy = join(directory, 'copy.sqlite')
  writeFileSync(copy, await source.export('ada'))
  expect(new Database(copy).prepare('SELECT body FROM notes').all()).toEqual([{ body: 'saved' }])
})

it.each([
  ['header', 0],
  ['schema', 100],
])('reports a damaged %s, and can export the file and start again', async (_, offset) => {
  await (await openNotes()).close()
  const file = files().find((path) => path.endsWith('.sqlite'))!
  const damaged = readFileSync(file).fill('damaged!', offset, offset + 32)
  // A new file, so that nothing of the old one is still cached in this process.
  for (const path of files()) rmSync(path)
  writeFileSync(file, damaged)

  await expect(store.open('ada')).rejects.toMatchObject({ code: 'storage-corrupt' })
  expect(damaged.equals(await store.export('ada'))).toBe(true)
  await store.erase('ada')
  expect(await (await openNotes()).read([{ sql: 'SELECT body FROM notes' }])).toEqual([[{ body: 'saved' }]])
})

it('runs in memory without a timer', async () => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const memory = sqlite({ name: 'notes', memory: true })
  const [first, second] = [await openNotes(memory), await openNotes(memory)]
  const rang = new Promise<void>((resolve) => second.watch(resolve))
  const led = new Promise<void>((resolve) => second.lead(async () => resolve()))
  await Promise.all([first, second].map((connection) => connection.lock('add', () => connection.commit([add('x')]))))
  await Promise.all([rang, first.close(), led])
  expect(vi.getTimerCount()).toBe(0)
})
