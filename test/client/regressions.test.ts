import { describe, expect, it } from 'vitest'
import { Task, world } from '../support/world.js'

describe('an old read', () => {
  it('does not undo a confirmed edit whose row could not be read back', async () => {
    const app = world()
    const key = await app.existing()
    const hold = app.server.holdResponse({ match: 'GET' })
    const pull = app.tasks.pull().catch(() => {})
    await hold.reached
    await app.tasks.update(key, { title: 'Mine' })
    app.server.answer({ status: 204 }, { match: 'PATCH', applied: true })
    app.server.answer({ status: 500 }, { match: 'GET', times: Infinity })
    await app.sync()
    expect(await app.tasks.get(key)).toMatchObject({ data: { title: 'Mine' }, sync: { status: 'confirmed' } })

    hold.release()
    await pull
    expect(await app.titles()).toEqual(['Mine'])
  })
})

describe('a late confirmation', () => {
  it('does not cover a newer pulled edit when the row cannot be read back', async () => {
    const app = world()
    const key = await app.existing()
    await app.tasks.update(key, { title: 'Mine' })
    const hold = app.server.holdResponse({ match: 'PATCH' })
    const syncing = app.sync()
    await hold.reached
    app.remote.update(app.remote.rows()[0].id, { title: 'Theirs, later' })
    await app.tasks.pull()

    app.server.answer({ status: 500 }, { match: 'GET', times: Infinity })
    hold.release()
    await syncing
    expect(await app.tasks.get(key)).toMatchObject({ data: { title: 'Theirs, later' }, sync: { status: 'confirmed' } })
  })
})

describe('a failed pull', () => {
  it('backs off although a full disk cannot record the failure', async () => {
    const app = world()
    await app.device.restart({ scheduler: app.clock.scheduler })
    app.server.answer({ status: 500 }, { times: 20 })
    await app.tasks.pull().catch(() => {})
    await expect.poll(() => app.clock.dueIn('pull')).toBeGreaterThan(0)

    app.device.disk.failCommit({ times: Infinity })
    app.clock.advance(1_000)
    await expect.poll(() => app.clock.dueIn('pull')).toBeGreaterThan(0)
    expect(app.server.requests).toHaveLength(2)
  })
})

describe('a failed create with a client id', () => {
  it('does not lose a later edit when the server turns out to have the row', async () => {
    const app = world({ server: { ids: 'client' }, tasks: { maxAttempts: 1 } })
    const { key } = await app.tasks.create({ title: 'First' })
    app.server.answer({ status: 500 }, { match: 'POST', applied: true })
    await app.sync()
    expect(await app.only()).toMatchObject({ status: 'permanent-failure' })

    await app.tasks.update(key, { title: 'Edited' })
    await app.sync()
    expect(await app.titles()).toEqual(['Edited'])
    for (const operation of await app.outbox()) await app.client.outbox.resolve(operation, 'mine')
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'Edited' }])
  })
})

describe('an edit that corrects a rejected one', () => {
  it('finds no conflict with the edits that wait between them', async () => {
    const validate = ({ row }: any) => (row.note && row.title !== 'Last' ? 'A note needs that title.' : undefined)
    const app = world({ server: { validate }, tasks: { conflict: 'server-wins' } })
    const key = await app.existing()
    await app.tasks.update(key, { note: 'Rejected at first' })
    const hold = app.server.holdResponse({ match: 'PATCH' })
    const syncing = app.sync()
    await hold.reached
    await app.tasks.update(key, { title: 'Between' })
    hold.release()
    await syncing
    expect(await app.outbox()).toMatchObject([{ status: 'permanent-failure' }, { status: 'pending' }])

    await app.tasks.update(key, { title: 'Last' })
    await app.sync()
    expect(await app.outbox()).toEqual([])
    expect(app.remote.rows()).toMatchObject([{ title: 'Last', note: 'Rejected at first' }])
  })
})

describe('a request that cannot be encoded', () => {
  it.each([{ query: null }, { headers: { 'no spaces': 'x' } }, { method: 'TRACE' }])(
    'fails alone: %o',
    async (fault) => {
      const broken = {
        apply: (task: any) => task,
        request: () => ({ method: 'POST', path: '/tasks/1/like', ...fault }),
      }
      const app = world({ tasks: { actions: { broken } } })
      await app.tasks.run('broken', await app.existing())
      await app.tasks.create({ title: 'Unrelated' })
      await app.sync()
      expect(await app.only()).toMatchObject({ status: 'permanent-failure', error: { category: 'configuration' } })
      expect(app.remote.rows()).toHaveLength(2)
    },
  )
})

/** Queues `likes: 1` behind a rejected and hidden `done: true`. The schema refuses the two together. */
async function editClashingWithHiddenValue() {
  const schema = Task.refine(({ done, likes }) => !done || likes === 0)
  const validate = ({ row }: any) => (row.done ? 'Not yet.' : undefined)
  const app = world({ server: { validate }, tasks: { schema, whenRejected: 'rollback' } })
  const key = await app.existing()
  await app.tasks.update(key, { done: true })
  await app.sync()
  await app.tasks.update(key, { likes: 1 })
  return { app, key }
}

it("shows an edit that would make an invalid row with the rejected values that 'rollback' has hidden", async () => {
  const { app, key } = await editClashingWithHiddenValue()
  expect((await app.tasks.get(key)).data).toMatchObject({ done: false, likes: 1 })

  await app.device.client.outbox.discard((await app.outbox())[0]!)
  await app.sync()
  expect(app.remote.rows()).toMatchObject([{ done: false, likes: 1 }])
})

it('sends the correction of a create whose first attempt made the row, although a lagging read missed it', async () => {
  const app = world({
    server: { ids: 'client', readLagMs: 3000 },
    tasks: { maxAttempts: 1 },
  })
  const { key } = await app.tasks.create({ title: 'First' })
  app.server.answer({ status: 503 }, { match: 'POST', applied: true })
  await app.sync()
  expect(await app.only()).toMatchObject({ status: 'permanent-failure' })

  await app.tasks.update(key, { title: 'Corrected' })
  await app.sync()
  expect(app.writes().at(-1)).toMatchObject({ method: 'POST', status: 409 })
  for (let round = 0; round < 2; round++) {
    await app.clock.advance(61_000)
    await app.tasks.pull()
    await app.sync()
  }
  expect(await app.outbox()).toEqual([])
  expect(app.remote.rows()).toMatchObject([{ title: 'Corrected' }])
})

describe("settling a row with 'mine'", () => {
  const settle = async (app: ReturnType<typeof world>) => {
    const [problem] = await app.client.outbox.problems()
    await app.client.outbox.settle(problem!, 'mine')
    await app.sync()
  }

  it('keeps the order of the writes behind a refused delete', async () => {
    const app = world()
    const key = await app.existing()
    await app.tasks.delete(key)
    app.server.answer({ status: 409 }, { match: 'DELETE' })
    await app.sync()
    await app.tasks.update(key, { title: 'Before' })
    await app.tasks.run('like', key)
    await app.tasks.update(key, { title: 'After' })

    await settle(app)
    expect(app.writes().map(({ body }: any) => body?.title)).toEqual([undefined, 'Before', undefined, 'After'])
  })

  it('does not merge a later edit with hidden rejected values if that would make an invalid row', async () => {
    const { app } = await editClashingWithHiddenValue()

    await settle(app)
    expect(await app.outbox()).toMatchObject([
      { status: 'permanent-failure', payload: { done: true } },
      { status: 'pending', payload: { likes: 1 } },
    ])
  })
})

it('sends a write that waited for the edit of a deleted row, once that row is back on the server', async () => {
  const app = world({ server: { ids: 'client' } })
  const projects = app.server.collection('projects')
  const { id } = projects.create({ name: 'Base' })
  await app.projects.pull()
  const { key } = (await app.projects.get({ id }))!
  await app.projects.update(key, { name: 'Mine' })
  await app.tasks.create({ title: 'Child', projectId: key })
  projects.delete(id)
  await app.projects.pull()
  await app.sync()
  expect(await app.outbox()).toMatchObject([{ status: 'conflict' }, { blockedBy: expect.any(String) }])

  await app.clock.advance(61_000)
  projects.create({ id, name: 'Theirs' })
  await app.projects.pull()
  await app.sync()
  expect(await app.only()).toMatchObject({ collection: 'projects', status: 'conflict' })
  expect(app.remote.rows()).toMatchObject([{ title: 'Child', projectId: id }])
})
