import { describe, expect, it } from 'vitest'
import { like, Task, world } from '../support/world.js'

const server = { validate: ({ row }: any) => (row.title === 'Bad' || row.name === 'Bad' ? 'No.' : undefined) }

describe('an edit made on a pulled copy', () => {
  async function afterPull(first: object, theirs: object) {
    const app = world({ server })
    const key = await app.existing()
    await app.tasks.update(key, first)
    app.remote.update(1, { ...theirs })
    await app.tasks.pull()
    return { app, key }
  }

  it('is not lost by folding into an older one', async () => {
    const { app, key } = await afterPull({ title: 'Mine' }, { done: true })
    await app.tasks.update(key, { done: false })
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'Mine', done: false }])
  })

  it('is not lost when it corrects a rejected one', async () => {
    const app = world({ server })
    await app.tasks.update(await app.existing(), { title: 'Bad' })
    await app.sync()
    app.remote.update(1, { done: true })
    await app.tasks.pull()
    await app.client.outbox.retry(await app.only(), { title: 'Good', done: false })
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'Good', done: false }])
  })

  it('is not lost when an older one is dropped', async () => {
    const { app, key } = await afterPull({ title: 'Mine' }, { title: 'Theirs', done: true })
    await app.sync()
    await app.tasks.update(key, { done: false })
    await app.client.outbox.resolve((await app.outbox())[0]!, 'theirs')
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'Theirs', done: false }])
  })
})

describe('a rejected create with writes behind it', () => {
  async function rejected() {
    const app = world({ server, tasks: { conflict: 'manual' } })
    const { key } = await app.tasks.create({ title: 'Bad' })
    await app.tasks.run('like', key)
    await app.sync()
    return { app, key }
  }

  it('is amended by an edit', async () => {
    const { app, key } = await rejected()
    await app.tasks.update(key, { title: 'Good' })
    await app.sync()
    expect([await app.outbox(), app.remote.rows()]).toMatchObject([[], [{ title: 'Good', likes: 1 }]])
  })

  it('is superseded by a delete', async () => {
    const { app, key } = await rejected()
    await app.tasks.delete(key)
    expect([await app.outbox(), await app.titles()]).toEqual([[], []])
  })
})

describe('a child of a rejected parent', () => {
  async function orphaned() {
    const app = world({ server })
    const parent = await app.projects.create({ name: 'Bad' })
    const child = await app.tasks.create({ title: 'Child', projectId: parent.key })
    await app.sync()
    return { app, parent, child }
  }

  it('goes on once its reference is removed', async () => {
    const { app, child } = await orphaned()
    await app.tasks.update(child.key, { projectId: null })
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'Child', projectId: null }])
  })

  it('outlives the parent if it has been moved to another', async () => {
    const { app, parent, child } = await orphaned()
    await app.tasks.update(child.key, { projectId: (await app.projects.create({ name: 'Good' })).key })
    await app.projects.delete(parent.key)
    await app.sync()
    expect([await app.outbox(), app.remote.rows()]).toMatchObject([[], [{ title: 'Child', projectId: 1 }]])
  })
})

it('a row can refer to itself, but a correction cannot make two rows wait for each other', async () => {
  const app = world({ server, tasks: { refs: { projectId: 'tasks' }, sendInOrder: true } })
  const own = await app.tasks.create({ title: 'Own parent' })
  await app.tasks.update(own.key, { projectId: own.key })
  await app.tasks.create({ title: 'Bad' })
  const later = await app.tasks.create({ title: 'Later' })
  await app.sync()
  expect(app.remote.rows()).toMatchObject([{ id: 1, projectId: 1 }])
  const correction = { title: 'Good', projectId: later.key }
  await expect(app.client.outbox.retry((await app.outbox())[0]!, correction)).rejects.toMatchObject({
    code: 'invalid-data',
  })
})

it('a removed field that comes back as null leaves its row usable', async () => {
  const app = world()
  const key = await app.existing({ note: 'Old' })
  await app.tasks.update(key, { note: undefined })
  await app.sync()
  await app.tasks.update(key, { done: true })
  await app.sync()
  expect([await app.outbox(), app.remote.rows()]).toMatchObject([[], [{ note: null, done: true }]])
})

it('an action in conflict cannot be replaced by setting its fields', async () => {
  const app = world({ tasks: { actions: { like: { ...like, conditional: true } } } })
  await app.tasks.run('like', await app.existing())
  app.remote.update(1, { done: true })
  await app.sync()
  await expect(app.client.outbox.resolve(await app.only(), { data: {} })).rejects.toMatchObject({
    code: 'invalid-data',
  })
})

it("shows an edit that clashes with the server's copy beside the server's other changes, and without a rolled-back action", async () => {
  const schema = Task.refine(({ done, note }) => !(done && note === 'Open'))
  const app = world({ tasks: { schema, whenRejected: 'rollback' } })
  const key = await app.existing()
  await app.tasks.run('like', key)
  await app.tasks.update(key, { done: true })
  app.server.answer({ status: 422 }, { match: 'POST' })
  await app.sync()
  app.remote.update(1, { title: 'Theirs', note: 'Open' })
  await app.tasks.pull()
  expect((await app.tasks.get(key)).data).toEqual({ title: 'Theirs', done: true, likes: 0 })
})
