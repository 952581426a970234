import { openAsBlob, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { local } from 'holdfast'
import { describe, expect, it } from 'vitest'
import { fileWorld, photo } from '../../support/file-api.js'

describe('a write with a file', () => {
  it('shows at once, in another tab and after a crash, and leaves the data as JSON', async () => {
    const app = await fileWorld()
    const { key } = await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('abc') } })
    const row = await app.tasks.get(key)
    expect(row.files).toEqual({ photo: { name: 'photo.png', type: 'image/png', size: 3, onDevice: true } })
    expect(Object.keys(row.data)).toEqual(['title'])
    expect(await (await app.device.openTab().collections.tasks.readFile(key, 'photo'))?.text()).toBe('abc')
    await app.device.crash()
    expect(await app.tasks.readFile(row, 'photo')).toMatchObject({ name: 'photo.png', type: 'image/png', size: 3 })
    expect(JSON.stringify(await app.outbox())).not.toContain('\uFDD0')
    expect(app.proxy.requests).toEqual([])
  })

  it('is folded into the unsent one before it, so that only the last file is kept and sent', async () => {
    const app = await fileWorld()
    const { key } = await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('first') } })
    await app.tasks.update(key, {}, { files: { photo: photo('second') } })
    await app.tasks.update(key, { title: 'Drip' })
    await app.sync()
    expect(app.received.map(({ text }) => text)).toEqual(['second'])
    expect([app.writes(), app.onDisk().length, await app.read(key)]).toEqual([['POST /tasks'], 1, 'second'])
  })

  it('keeps its place among the writes that were made after it without waiting', async () => {
    const app = await fileWorld()
    const key = await app.existing()
    await Promise.all([
      app.tasks.update(key, { title: 'First' }, { files: { photo: photo('x'.repeat(2_000_000)) } }),
      app.tasks.update(key, { title: 'Second' }, { files: { photo: photo('small') } }),
      app.tasks.update(key, { title: 'Third' }),
    ])
    expect([(await app.tasks.get(key)).data.title, await app.read(key)]).toEqual(['Third', 'small'])
  })

  it('can be cancelled, which brings back the file that it replaced', async () => {
    const app = await fileWorld()
    const { key } = await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('first') } })
    const replacement = await app.tasks.update(key, {}, { files: { photo: photo('second') } })
    expect(await replacement.cancel()).toBe(true)
    await app.sync()
    expect([await app.read(key), await app.onServer(), app.onDisk().length]).toEqual(['first', 'first', 1])
  })

  it('is stored with the rest of its transaction, or not at all', async () => {
    const app = await fileWorld()
    const failed = app.device.client.transaction(({ tasks }: any) => {
      tasks.create({ title: 'Good' }, { files: { photo: photo('a') } })
      tasks.create({ title: 5 }, { files: { photo: photo('b') } })
    })
    await expect(failed).rejects.toMatchObject({ code: 'invalid-data' })
    expect([await app.tasks.find(), app.onDisk()]).toEqual([[], []])
  })

  it('works in a local collection, whose files are never evicted', async () => {
    const app = await fileWorld({ tasks: { remote: local() }, client: { limits: { fileCacheBytes: 1 } } })
    const { key } = await app.tasks.create({ title: 'Draft' }, { files: { photo: photo('abc') } })
    await app.device.restart()
    await app.tasks.update(key, { title: 'Still a draft' })
    await app.sync()
    expect(await app.read(key)).toBe('abc')
    await app.tasks.delete(key)
    await app.sync()
    expect(app.onDisk()).toEqual([])
  })
})

describe('no file is left without a row', () => {
  it.each<[string, (app: any, key: string) => Promise<unknown>]>([
    ['it is removed', (app, key) => app.tasks.update(key, {}, { files: { photo: null } })],
    ['its row is deleted', (app, key) => app.tasks.delete(key)],
    ['its write is discarded', async (app) => app.device.client.outbox.discard((await app.outbox())[0])],
  ])('when %s', async (_, act) => {
    const app = await fileWorld()
    const { key } = await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('abc') } })
    await act(app, key)
    await app.sync()
    expect([await app.read(key), app.onDisk(), app.received]).toEqual([undefined, [], []])
  })

  it('when a colleague deletes the row', async () => {
    const app = await fileWorld()
    await app.read(await app.existing('abc'))
    app.remote.delete(1)
    await app.tasks.pull()
    await app.sync()
    expect(app.onDisk()).toEqual([])
  })

  it('after a crash between the file and its commit', async () => {
    const app = await fileWorld()
    await app.device.client.ready()
    await app.sync()
    void app.device.disk.crashAtCommit()
    await expect(app.tasks.create({ title: 'Leak' }, { files: { photo: photo('abc') } })).rejects.toThrow()
    expect(app.onDisk()).toHaveLength(1)
    await app.device.restart()
    await expect.poll(app.onDisk).toEqual([])
  })

  it('after a logout', async () => {
    const app = await fileWorld()
    await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('abc') } })
    await app.device.client.logout({ unsent: 'discard' })
    expect(app.onDisk()).toEqual([])
  })
})

it('saves a file again if another tab swept it away before its commit', async () => {
  const app = await fileWorld()
  await app.sync()
  const held = app.device.disk.holdCommit()
  const saving = app.tasks.create({ title: 'Leak' }, { files: { photo: photo('abc') } })
  await held.reached
  await app.device.openTab().ready()
  await expect.poll(app.onDisk).toEqual([])
  held.release()
  expect([await app.read((await saving).key), app.onDisk().length]).toEqual(['abc', 1])
})

describe('bad input stores nothing', () => {
  async function fromDisk(app: any, change: (path: string) => void) {
    const path = join(app.directory, 'source.png')
    writeFileSync(path, 'abc')
    const blob = await openAsBlob(path)
    change(path)
    return { photo: blob }
  }

  it.each<[string, string, (app: any) => unknown]>([
    ['a file over the limit', 'limit-exceeded', () => ({ photo: photo('x'.repeat(11)) })],
    ['a name that is not declared', 'invalid-data', () => ({ scan: photo('a') })],
    ['text in place of a file', 'invalid-data', () => ({ photo: 'abc' })],
    ['a file that has changed', 'invalid-data', (app) => fromDisk(app, (path) => writeFileSync(path, 'longer'))],
    ['a file that has vanished', 'invalid-data', (app) => fromDisk(app, rmSync)],
    ['a full disk', 'storage-full', (app) => app.device.disk.failCommit() ?? { photo: photo('a') }],
  ])('%s', async (_, code, filesOf) => {
    const app = await fileWorld({ client: { limits: { fileBytes: 10 } } })
    await app.sync()
    await expect(app.tasks.create({ title: 'Leak' }, { files: await filesOf(app) })).rejects.toMatchObject({ code })
    expect([await app.tasks.find(), await app.outbox(), app.onDisk()]).toEqual([[], [], []])
  })
})

it('fails a write whose file was removed from the store, and says so', async () => {
  const app = await fileWorld()
  const { key } = await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('abc') } })
  rmSync(dirname(join(app.directory, app.onDisk()[0]!)), { recursive: true })
  await app.sync()
  expect(await app.outbox()).toMatchObject([{ error: { message: expect.stringContaining('Attach it again') } }])
  await expect(app.read(key)).rejects.toMatchObject({ code: 'not-found' })
  await app.tasks.update(key, {}, { files: { photo: photo('new') } })
  await app.sync()
  expect([await app.outbox(), await app.onServer()]).toEqual([[], 'new'])
})
