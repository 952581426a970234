import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { sqlite } from 'holdfast/sqlite'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { record, world } from '../support/world.js'

function onDisk(setting = {}) {
  const directory = mkdtempSync(join(tmpdir(), 'holdfast-'))
  onTestFinished(() => rmSync(directory, { recursive: true }))
  const files = () => readdirSync(directory, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const bytes = () =>
    files()
      .map((file) => readFileSync(join(file.parentPath, file.name), 'latin1'))
      .join()
  return { app: world({ ...setting, client: { store: sqlite({ name: 'app', directory }) } }), files, bytes }
}

describe('two tabs', () => {
  it('see each other’s writes and outcomes, and either can sync', async () => {
    const app = world()
    await app.client.ready()
    const other = app.device.openTab()
    const seen = record<any[]>(app.tasks.watch())
    const write = await other.collections.tasks.create({ title: 'Milk' })
    await expect.poll(() => seen.at(-1)).toHaveLength(1)
    expect((await other.sync()).counts.pending).toBe(0)
    expect(await write.outcome()).toBe('confirmed')
    expect(app.writes()).toHaveLength(1)
  })

  it('lose nothing when they change one row at once', async () => {
    const app = world()
    const key = await app.existing()
    const tabs = [app.client, app.device.openTab(), app.device.openTab()]
    const likeTenTimes = async ({ collections }: any) => {
      for (let n = 0; n < 10; n++) await collections.tasks.run('like', key)
    }
    await Promise.all([...tabs.map(likeTenTimes), app.sync()])
    expect((await app.tasks.get(key)).data.likes).toBe(30)
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ likes: 30 }])
  })

  it('finish a sync although the leader closes under it', async () => {
    const app = world()
    await app.tasks.create({ title: 'Milk' })
    const hold = app.server.holdResponse()
    const sync = app.device.openTab().sync()
    await hold.reached
    await app.client.close()
    expect((await sync).counts.pending).toBe(0)
    expect(app.server.effects).toHaveLength(1)
  })

  it('spend a single-use refresh token once', async () => {
    const app = world({ server: { tokens: true } })
    const refresh = vi.fn(app.server.auth.refresh)
    await app.device.restart({ auth: { ...app.server.auth, refresh } })
    await app.tasks.pull()
    app.server.expireTokens()
    await Promise.all([app.tasks.pull(), app.device.openTab().collections.tasks.pull()])
    expect(refresh).toHaveBeenCalledTimes(1)
  })
})

describe('logout', () => {
  it('refuses with unsent changes, even one that is not saved yet, and leaves the client usable', async () => {
    const app = world()
    const write = app.tasks.create({ title: 'Milk' })
    await expect(app.client.logout()).rejects.toMatchObject({ code: 'unsent-changes' })
    await app.sync()
    expect(await (await write).outcome()).toBe('confirmed')
  })

  it("keeps A's writes for A, and sends or shows none of them as B", async () => {
    const app = world({ server: { tokens: true } })
    await app.device.restart({ account: 'A/../b' })
    await app.tasks.create({ title: 'Of A' })
    await app.client.logout({ unsent: 'keep' })
    await app.device.restart({ account: 'a/../B' })
    await app.sync()
    expect([await app.titles(), app.writes()]).toEqual([[], []])
    await app.device.restart({ account: 'A/../b' })
    await app.sync()
    expect(app.server.effects).toMatchObject([{ account: 'A/../b' }])
  })

  it('closes every tab and erases the files, which a late answer does not bring back', async () => {
    const { app, files } = onDisk()
    await app.tasks.create({ title: 'Milk' })
    const cleanUp = vi.fn()
    const other = app.device.openTab({ plugins: [{ name: 'spy', start: () => cleanUp }] })
    const seen = record(other.collections.tasks.watch())
    await other.ready()
    const hold = app.server.holdResponse()
    const sync = app.sync().catch((error) => error)
    await hold.reached
    await app.client.logout({ unsent: 'discard' })
    hold.release()
    expect(await sync).toMatchObject({ code: 'closed' })
    await expect(other.collections.tasks.create({ title: 'Late' })).rejects.toMatchObject({ code: 'closed' })
    await expect.poll(() => [seen.completed, cleanUp.mock.calls]).toEqual([true, [['logout']]])
    expect(files()).toEqual([])
  })
})

it("sends and pulls nothing under someone else's cookie", async () => {
  let signedIn = 'other'
  const app = world({ client: { auth: { whoami: async () => signedIn } } })
  await app.tasks.create({ title: 'Milk' })
  expect((await app.sync()).counts['waiting-auth']).toBe(1)
  await expect(app.tasks.pull()).rejects.toMatchObject({ code: 'request-failed' })
  expect(app.server.requests).toEqual([])
  signedIn = 'test'
  await app.client.resumeAuth()
  await app.sync()
  expect(app.server.effects).toHaveLength(1)
})

it('leaves no credential and no deleted text in the file', async () => {
  const { app, bytes } = onDisk({ server: { tokens: true } })
  const { key } = await app.tasks.create({ title: 'A deleted secret' })
  await app.sync()
  await app.tasks.delete(key)
  await app.sync()
  await app.tasks.create({ title: 'Still queued' })
  app.server.loseResponse()
  await app.sync()
  await app.client.close()
  expect(bytes()).toContain('Still queued')
  expect(bytes()).not.toMatch(/deleted secret|token-\d/)
})

it('client.fetch adds the base URL and, for that origin only, the credentials', async () => {
  const app = world({ server: { tokens: true } })
  await app.client.fetch('/tasks')
  app.server.expireTokens()
  expect((await app.client.fetch('tasks')).status).toBe(200)
  expect((await app.client.fetch('https://other.test/tasks')).status).toBe(401)
})

it.each(['memory', 'disk'])('a sign-in during a slow logout keeps its writes (%s)', async (where) => {
  const app = where === 'disk' ? onDisk().app : world()
  let next: any
  async function signInMeanwhile() {
    next = app.device.openTab({ plugins: [] })
    next.write = next.collections.tasks.create({ title: 'New session' })
    await new Promise((resolve) => setTimeout(resolve, 100))
  }
  await app.device.restart({ plugins: [{ name: 'slow', start: () => signInMeanwhile }] })
  await app.client.logout()
  await next.write
  expect(await next.collections.tasks.find()).toHaveLength(1)
})

it('plugins clean up at logout although the database could not be opened', async () => {
  const cleanUp = vi.fn()
  const app = world()
  await app.existing()
  const collections = app.collectionsWith({ migrations: [() => ({})] })
  await app.device.restart({ collections, plugins: [{ name: 'spy', start: () => cleanUp }] }).catch(() => {})
  await app.client.logout({ unsent: 'discard' })
  expect(cleanUp.mock.calls).toEqual([['logout']])
})
