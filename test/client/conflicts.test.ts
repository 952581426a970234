import { etag, readBeforeWrite } from 'holdfast/rest'
import { describe, expect, it } from 'vitest'
import { like, Task, world } from '../support/world.js'

const versionings = [
  ['etag', { server: { versions: 'etag' } }],
  ['etag, read first', { rest: { version: etag() } }],
  ['versionField', { server: { versions: 'field' } }],
  ['readBeforeWrite', { server: { versions: false, idempotency: false }, rest: { version: readBeforeWrite() } }],
] as const

/** I edit a task while a colleague edits it, or deletes it, on the server. */
async function crossed(setting: object, mine: object | 'delete', theirs: object | 'delete') {
  const app = world(setting)
  const key = await app.existing()
  await (mine === 'delete' ? app.tasks.delete(key) : app.tasks.update(key, mine))
  if (theirs === 'delete') app.remote.delete(1)
  else app.remote.update(1, { ...theirs })
  await app.sync()
  return { app, key }
}

describe.each(versionings)('with %s', (_, setting) => {
  it('edits of different fields merge', async () => {
    const { app, key } = await crossed(setting, { title: 'Mine', done: false }, { done: true })
    expect(app.remote.rows()).toMatchObject([{ title: 'Mine', done: true }])
    expect(await app.tasks.get(key)).toMatchObject({
      data: { title: 'Mine', done: true },
      sync: { status: 'confirmed' },
    })
  })

  it('edits of one field ask, with all three sides, also after a restart', async () => {
    const { app } = await crossed(setting, { title: 'Mine' }, { title: 'Theirs' })
    await app.device.restart()
    expect((await app.only()).conflict).toMatchObject({
      reason: 'version',
      base: { title: 'Base' },
      mine: { title: 'Mine' },
      theirs: { title: 'Theirs' },
    })
    expect(app.server.effects).toEqual([])
  })

  it('the same edit on both sides is confirmed without a write', async () => {
    const { app } = await crossed(setting, { title: 'Same' }, { title: 'Same' })
    expect(await app.outbox()).toEqual([])
    expect(app.server.effects).toEqual([])
  })

  it('a pull before the send does not hide the conflict', async () => {
    const app = world(setting)
    await app.tasks.update(await app.existing(), { title: 'Mine' })
    app.remote.update(1, { title: 'Theirs' })
    await app.tasks.pull()
    expect((await app.sync()).counts.conflict).toBe(1)
  })

  it('a lost answer is no conflict with ourselves, and does not overwrite what came after', async () => {
    const app = world(setting)
    await app.tasks.update(await app.existing(), { title: 'Mine' })
    app.server.loseResponse({ match: 'PATCH' })
    await app.sync()
    app.remote.update(1, { done: true })
    await app.sync()
    expect(await app.outbox()).toEqual([])
    expect(app.server.effects).toHaveLength(1)
  })

  it('an edit of a deleted row asks, and mine makes the row again under the same key', async () => {
    const { app, key } = await crossed(setting, { title: 'Mine' }, 'delete')
    expect(await app.tasks.get(key)).toMatchObject({ data: { title: 'Mine' }, sync: { status: 'conflict' } })
    expect((await app.only()).conflict).toMatchObject({ reason: 'deleted', theirs: undefined })
    await app.client.outbox.resolve(await app.only(), 'mine')
    await app.sync()
    expect(await app.tasks.find()).toMatchObject([{ key, id: 2, data: { title: 'Mine' } }])
  })

  it('a delete of an edited row asks, and shows the row again', async () => {
    const { app } = await crossed(setting, 'delete', { title: 'Theirs' })
    expect(await app.tasks.find()).toMatchObject([{ data: { title: 'Theirs' }, sync: { status: 'conflict' } }])
    await app.client.outbox.resolve(await app.only(), 'mine')
    await app.sync()
    expect(app.remote.rows()).toEqual([])
  })

  it('a delete of a deleted row is confirmed', async () => {
    const { app } = await crossed(setting, 'delete', 'delete')
    expect([await app.outbox(), await app.titles()]).toEqual([[], []])
  })
})

describe('a strategy', () => {
  it.each([
    ['server-wins', 'Theirs'],
    ['last-write-wins', 'Mine'],
    ['replay', 'Mine'],
    [({ mine, theirs }: any) => ({ ...theirs, title: `${theirs.title}+${mine.title}` }), 'Theirs+Mine'],
  ])('%s settles by itself', async (conflict, title) => {
    const { app } = await crossed({ tasks: { conflict } }, { title: 'Mine' }, { title: 'Theirs', done: true })
    expect(app.remote.rows()).toMatchObject([{ title, done: true }])
    expect(await app.tasks.find()).toMatchObject([{ data: { title, done: true }, sync: { status: 'confirmed' } }])
  })

  it.each(['manual', () => 'manual', () => ({ title: 7 }), () => JSON.parse('')])('%s asks', async (conflict) => {
    const { app } = await crossed({ tasks: { conflict } }, { title: 'Mine' }, { done: true })
    expect((await app.only()).status).toBe('conflict')
  })

  it.each([
    ['replay', 6, 0],
    ['merge-fields', 5, 1],
    ['last-write-wins', 5, 1],
  ])('%s meets a conditional action', async (conflict, likes, conflicts) => {
    const app = world({ tasks: { conflict, actions: { like: { ...like, conditional: true } } } })
    await app.tasks.run('like', await app.existing())
    app.remote.update(1, { likes: 5 })
    expect((await app.sync()).counts.conflict).toBe(conflicts)
    expect(app.remote.rows()).toMatchObject([{ likes }])
  })

  it("does not let an earlier merge hide a later edit's conflict", async () => {
    const app = world({ tasks: { coalesce: false } })
    const key = await app.existing()
    await app.tasks.update(key, { done: true })
    await app.tasks.update(key, { title: 'Mine' })
    app.remote.update(1, { title: 'Theirs' })
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'Theirs', done: true }])
    expect(await app.only()).toMatchObject({ status: 'conflict', payload: { title: 'Mine' } })
  })

  it('never sees a server field as a change, nor sends one', async () => {
    const tasks = { conflict: 'manual', serverFields: ['likes'], schema: Task }
    const { app } = await crossed({ tasks }, { title: 'Mine', likes: 9 }, { likes: 5 })
    expect(app.remote.rows()).toMatchObject([{ title: 'Mine', likes: 5 }])
  })
})

describe('a decision', () => {
  it.each([
    ['mine', 'Mine'],
    ['theirs', 'Theirs'],
    [{ data: { title: 'Both' } }, 'Both'],
  ] as const)('for %j stands on both sides', async (choice, title) => {
    const { app } = await crossed({}, { title: 'Mine' }, { title: 'Theirs', done: true })
    await app.client.outbox.resolve(await app.only(), choice)
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title, done: true }])
    expect(await app.tasks.find()).toMatchObject([{ data: { title, done: true }, sync: { status: 'confirmed' } }])
  })

  it('is stale once a pull has changed their side', async () => {
    const { app } = await crossed({}, { title: 'Mine' }, { title: 'Theirs' })
    const shown = await app.only()
    app.remote.update(1, { title: 'Later' })
    await app.tasks.pull()
    await expect(app.client.outbox.resolve(shown, 'mine')).rejects.toMatchObject({ code: 'stale-decision' })
    expect((await app.only()).conflict).toMatchObject({ theirs: { title: 'Later' } })
  })

  it('cannot drop a write that is in flight', async () => {
    const app = world()
    await app.tasks.create({ title: 'Milk' })
    const hold = app.server.holdResponse()
    const sync = app.sync()
    await hold.reached
    await expect(app.client.outbox.discard(await app.only())).rejects.toMatchObject({ code: 'stale-decision' })
    hold.release()
    await sync
  })
})

describe('a 409', () => {
  it.each(['etag', 'field'] as const)('on an unchanged row is a business conflict (%s)', async (versions) => {
    const app = world({ server: { versions } })
    await app.tasks.update(await app.existing(), { done: true })
    app.server.answer({ status: 409, body: { detail: 'Other tasks block it.' } })
    await app.sync()
    expect(await app.only()).toMatchObject({
      conflict: { reason: 'business' },
      error: { message: 'Other tasks block it.' },
    })
  })

  it('is retried while our own first attempt may still be running', async () => {
    const app = world()
    await app.tasks.create({ title: 'Milk' })
    app.server.loseResponse()
    await app.sync()
    app.server.answer({ status: 409 })
    expect((await app.sync()).counts).toMatchObject({ pending: 1, conflict: 0 })
    expect((await app.sync()).counts.pending).toBe(0)
  })
})

describe('an ETag that cannot be used', () => {
  const row = { id: 1, title: 'Base' }

  it.each([
    [{}, 'Access-Control-Expose-Headers'],
    [{ etag: 'W/"1"' }, 'weakenedByProxy'],
  ])('fails with the fix, and never writes unconditionally: %j', async (headers, fix) => {
    const app = world({ rest: { version: etag() } })
    await app.tasks.update(await app.existing(), { title: 'Mine' })
    app.server.answer({ status: 200, headers, body: row }, { match: 'GET' })
    await app.sync()
    expect((await app.only()).error).toMatchObject({ category: 'configuration', message: expect.stringContaining(fix) })
    expect(app.writes()).toEqual([])

    await app.client.outbox.retry(await app.only())
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'Mine' }])
  })
})

it("a late confirmation does not clear a newer edit's pending mark", async () => {
  const app = world()
  const key = await app.existing()
  const first = await app.tasks.update(key, { title: 'First' })
  const [firstAnswer, secondAnswer] = [app.server.holdResponse(), app.server.holdResponse()]
  const sync = app.sync()
  await firstAnswer.reached
  const second = await app.tasks.update(key, { title: 'Second' })
  firstAnswer.release()
  await first.outcome()
  expect(await app.tasks.get(key)).toMatchObject({
    data: { title: 'Second' },
    sync: { status: 'pending', operationId: second.operationId },
  })
  secondAnswer.release()
  await sync
})
