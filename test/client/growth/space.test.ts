import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Store } from 'holdfast'
import { sqlite } from 'holdfast/sqlite'
import Database from 'libsql'
import { describe, expect, it } from 'vitest'
import { encryptedIn, KEY, newDirectory, plainIn } from '../../encryption/vault.js'
import { record, world } from '../../support/world.js'

const DAY = 86_400_000

const pathsIn = (directory: string) =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' }).map((name) => join(directory, name))
const megabytesIn = (directory: string) => pathsIn(directory).reduce((sum, path) => sum + statSync(path).size / 1e6, 0)

/** A store whose file was made as release 0.1.0 made them, without room for shrinking. */
async function oldFileIn(directory: string): Promise<Store> {
  const store = sqlite({ name: 'old', directory })
  await (await store.open('test')).close()
  const database = new Database(pathsIn(directory).find((path) => path.endsWith('.sqlite'))!)
  database.exec('PRAGMA auto_vacuum = NONE; VACUUM')
  database.close()
  return store
}

it.each([
  ['a plain store', plainIn],
  ['an encrypted store', (directory: string) => encryptedIn(directory, KEY)],
  ['a file from release 0.1.0', oldFileIn],
])('gives the room of deleted rows back, in %s that stays open', async (_, storeIn) => {
  const directory = newDirectory()
  const app = world({
    rest: { unlisted: 'remove' },
    server: { paging: false },
    client: { store: await storeIn(directory) },
  })
  // Rows of this size have no overflow pages, so their pages are freed only if the tombstones are moved together.
  for (let id = 1; id <= 3000; id++) app.remote.create({ title: `Task ${id}`, note: 'x'.repeat(3000) })
  await app.tasks.pull()
  expect(megabytesIn(directory)).toBeGreaterThan(12)
  for (let id = 3; id <= 3000; id++) app.remote.delete(id)
  await app.tasks.pull()
  expect(megabytesIn(directory)).toBeLessThan(5)
  await app.device.restart()
  expect(await app.titles()).toEqual(['Task 1', 'Task 2'])
})

describe('a client that never closes', () => {
  async function count({ store }: { store: Store }, table: string): Promise<unknown> {
    const connection = await store.open('test')
    const [rows] = await connection.read([{ sql: `SELECT count(*) AS count FROM ${table}` }]).finally(connection.close)
    return rows![0]!.count
  }

  it('removes old tombstones', async () => {
    const app = world()
    await app.tasks.delete(await app.existing())
    await app.sync()
    app.clock.advance(29 * DAY)
    await app.sync()
    expect(await count(app, 'rows')).toBe(1)
    app.clock.advance(2 * DAY)
    await app.sync()
    await expect.poll(() => count(app, 'rows')).toBe(0)
  })

  it.each([
    ['pull', (tasks: any) => tasks.pull(), ['A', 'B', 'C']],
    ['pullRow', (tasks: any) => tasks.pullRow({ id: 2 }), ['B']],
  ])('does not remove, with an unused list, what a %s has just brought', async (_, read, titles) => {
    const app = world({ server: { pageSize: 1 } })
    for (const title of 'ABC') app.remote.create({ title })
    const pager = app.tasks.pager({ pageSize: 3 })
    await pager.refresh()
    pager.close()
    app.clock.advance(31 * DAY)
    await read(app.tasks)
    await expect.poll(() => count(app, 'lists')).toBe(0)
    expect((await app.titles()).sort()).toEqual(titles)
  })

  it('removes an unused list, and keeps one whose pager is still open', async () => {
    const app = world()
    app.remote.create({ title: 'Listed', done: false })
    const [closed, open] = [app.tasks.pager({ params: { done: true } }), app.tasks.pager()]
    const states = record<any>(open.state$)
    await Promise.all([closed.refresh(), open.refresh()])
    closed.close()
    expect(await count(app, 'lists')).toBe(2)
    app.server.goOffline()
    app.clock.advance(31 * DAY)
    await app.sync()
    await expect.poll(() => count(app, 'lists')).toBe(1)
    expect([await app.titles(), states.at(-1).rows.length]).toEqual([['Listed'], 1])
  })
})
