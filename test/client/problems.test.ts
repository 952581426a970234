import { describe, expect, it } from 'vitest'
import { like, record, world } from '../support/world.js'

const validate = ({ kind, row }: any) => (row.title.startsWith('Bad') && kind !== 'like' ? 'That is bad.' : undefined)

/** One task, and edits that stay separate operations. */
async function queued(changes: (object | 'delete' | 'like')[], tasks: object = {}) {
  const app = world({ server: { validate }, tasks: { coalesce: false, ...tasks } })
  const key = await app.existing({ note: 'Note' })
  const writes = []
  for (const change of changes) {
    if (change === 'delete') writes.push(await app.tasks.delete(key))
    else writes.push(await (change === 'like' ? app.tasks.run('like', key) : app.tasks.update(key, change)))
  }
  const problems = () => app.client.outbox.problems()
  async function settle(choice: any) {
    const [problem, ...others] = await problems()
    expect(others).toEqual([])
    await app.client.outbox.settle(problem!, choice)
    await app.sync()
    expect(await app.outbox()).toEqual([])
  }
  const applied = () => app.server.effects.map(({ kind, row }) => `${kind} ${row.title}`)
  return { app, key, writes, problems, settle, applied }
}

describe('an edit and then a delete', () => {
  it.each([
    ['Mine', 'conflict', 'mine', []],
    ['Mine', 'conflict', 'theirs', ['Theirs']],
    ['Bad', 'permanent-failure', 'mine', []],
    ['Bad', 'permanent-failure', 'theirs', ['Base']],
  ])('of %s is one visible %s, which %s settles', async (title, status, choice, titles) => {
    const { app, problems, settle } = await queued([{ title }, 'delete'])
    if (status === 'conflict') app.remote.update(1, { title: 'Theirs' })
    await app.sync()
    const [problem] = await problems()
    expect([problem, await app.tasks.find()]).toMatchObject([{ status, kind: 'delete' }, [{ sync: { status } }]])
    expect(problem).not.toHaveProperty('mine')
    await settle(choice)
    expect([await app.titles(), app.remote.rows().map((row) => row.title)]).toEqual([titles, titles])
  })

  it.each(['before', 'after'])('asks nothing if a colleague deletes the row too, %s the conflict', async (when) => {
    const { app, writes } = await queued([{ title: 'Mine' }, 'delete'])
    app.remote.update(1, { title: 'Theirs' })
    if (when === 'after') await app.sync()
    app.remote.delete(1)
    if (when === 'after') await app.tasks.pull()
    await app.sync()
    expect([await app.outbox(), await app.titles(), await writes[1].outcome()]).toEqual([[], [], 'confirmed'])
  })

  it('is no longer a delete once the user edits the row again', async () => {
    const { app, key } = await queued([{ title: 'Bad' }, 'delete'])
    await app.sync()
    await app.tasks.update(key, { title: 'Good' })
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'Good' }])
  })
})

describe('an action and then a delete', () => {
  it.each([403, 502])("is settled by 'mine' without running the action again after a %d", async (status) => {
    const app = world({ server: { idempotency: false } })
    const key = await app.existing()
    await app.tasks.run('like', key)
    await app.tasks.delete(key)
    app.server.answer({ status }, { match: 'POST' })
    await app.sync()
    const [problem] = await app.client.outbox.problems()
    await expect(app.client.outbox.settle(problem!, { data: { title: 'Kept' } })).rejects.toMatchObject({
      code: 'invalid-data',
    })
    await app.client.outbox.settle(problem!, 'mine')
    await app.sync()
    expect([problem?.kind, await app.outbox(), app.server.effects]).toMatchObject(['delete', [], [{ kind: 'delete' }]])
  })

  it('asks nothing once a pull shows that a colleague has deleted the row too', async () => {
    const { app } = await queued(['like', 'delete'])
    app.remote.delete(1)
    await app.sync()
    await app.tasks.pull()
    await app.sync()
    expect([await app.outbox(), await app.titles()]).toEqual([[], []])
  })
})

it('does not let a correction conflict with the conditional action behind it', async () => {
  const { app, settle } = await queued([{ title: 'Bad' }, 'like'], {
    actions: { like: { ...like, conditional: true } },
  })
  await app.sync()
  await settle({ data: { title: 'Good' } })
  expect(app.remote.get(1)).toMatchObject({ title: 'Good', likes: 1 })
})

it('holds a child back until its deleted parent has been made again', async () => {
  const app = world()
  const { key } = await app.projects.create({ name: 'Home' })
  await app.sync()
  app.server.collection('projects').delete(1)
  await app.projects.update(key, { name: 'House' })
  await app.sync()
  await app.tasks.create({ title: 'Milk', projectId: key })
  await app.sync()
  await app.client.outbox.settle((await app.client.outbox.problems())[0]!, 'mine')
  await app.sync()
  expect(app.remote.rows()).toMatchObject([{ projectId: 2 }])
})

describe('two renames', () => {
  it.each([
    ['theirs', []],
    ['mine', ['update Good']],
    [{ data: { title: 'Corrected' } }, ['update Corrected']],
  ])('whose first is rejected are settled by %j', async (choice, effects) => {
    const { app, settle, applied } = await queued([{ title: 'Bad' }, { title: 'Good' }])
    await app.sync()
    await settle(choice)
    expect(applied()).toEqual(effects)
  })

  it.each([
    ['alone', [], {}],
    ['around an action', ['like' as const], { conflict: 'manual' }],
    ['in a lane', [], { sendInOrder: true }],
  ])("%s meet a colleague's as one question about the latest", async (_, between, options) => {
    const { app, writes, problems, settle } = await queued([{ title: 'One' }, ...between, { title: 'Two' }], options)
    app.remote.update(1, { title: 'Theirs', note: 'Their note' })
    await app.sync()
    expect(await problems()).toMatchObject([
      { kind: 'update', base: { title: 'Base' }, mine: { title: 'Two' }, contested: ['title'] },
    ])
    await settle('mine')
    expect([app.remote.get(1), await writes.at(-1).outcome()]).toMatchObject([
      { title: 'Two', note: 'Their note' },
      'confirmed',
    ])
  })

  it('around an action do not send the rejected name again', async () => {
    const { app, settle } = await queued([{ title: 'Bad' }, 'like', { title: 'Good' }])
    await app.sync()
    await settle('mine')
    expect(app.remote.get(1)).toMatchObject({ title: 'Good', likes: 1 })
  })
})

it("keeps the user's other changes, and takes only the contested field from the server", async () => {
  const { app, settle } = await queued([
    { title: 'Mine', note: 'My note' },
    { done: true, likes: 0 },
  ])
  app.remote.update(1, { title: 'Theirs', likes: 5 })
  await app.sync()
  await settle('keep-uncontested')
  expect(app.remote.get(1)).toMatchObject({ title: 'Theirs', note: 'My note', done: true, likes: 5 })
})

it.each(['mine', { data: { note: 'Kept' } }])(
  'keeps a row that was edited after its delete was rejected, by %j',
  async (choice) => {
    const { app, key, problems, settle } = await queued(['delete'])
    app.server.answer({ status: 403 }, { match: 'DELETE' })
    await app.sync()
    await app.tasks.update(key, { title: 'Edited' })
    expect(await problems()).toMatchObject([{ kind: 'update', mine: { title: 'Edited' } }])
    await settle(choice)
    expect(app.remote.rows()).toMatchObject([{ title: 'Edited' }])
  },
)

it('corrects a rejected create together with its later edits', async () => {
  const app = world({ server: { validate }, tasks: { coalesce: false } })
  const { key } = await app.tasks.create({ title: 'Bad' })
  await app.tasks.update(key, { title: 'Bad too', note: 'Note' })
  await app.sync()
  const [problem] = await app.client.outbox.problems()
  expect(problem).toMatchObject({ kind: 'create', mine: { title: 'Bad too' }, error: { message: 'That is bad.' } })
  await app.client.outbox.settle(problem!, { data: { title: 'Good' } })
  await app.sync()
  expect([await app.outbox(), app.server.effects]).toMatchObject([[], [{ row: { title: 'Good', note: 'Note' } }]])
})

it('adopts the row that a create with an unknown outcome made, and sends the edit behind it', async () => {
  const app = world({ server: { idempotency: false } })
  const { key } = await app.tasks.create({ title: 'Milk' })
  app.server.loseResponse({ match: 'POST' })
  await app.sync()
  await app.tasks.update(key, { done: true })
  await app.client.outbox.settle((await app.client.outbox.problems())[0]!, { adopt: 1 })
  await app.sync()
  expect(app.remote.rows()).toMatchObject([{ title: 'Milk', done: true }])
})

it('shows an action with an unknown outcome once, when a pull has brought its effect', async () => {
  const app = world({ server: { idempotency: false } })
  await app.tasks.run('like', await app.existing())
  app.server.loseResponse({ match: 'POST' })
  await app.sync()
  await app.tasks.pull()
  expect(await app.tasks.find()).toMatchObject([{ data: { likes: 1 }, sync: { status: 'conflict' } }])
})

it('shows a row that needs a decision although the server no longer has it', async () => {
  const app = world({ server: { idempotency: false }, tasks: { actions: { like: { ...like, write: 'online-only' } } } })
  const key = await app.existing()
  app.server.loseResponse({ match: 'POST' })
  await expect(app.tasks.run('like', key)).rejects.toMatchObject({ code: 'outcome-unknown' })
  app.remote.delete(1)
  await app.tasks.pull()
  expect(await app.tasks.find()).toMatchObject([{ key, sync: { status: 'conflict' } }])
})

describe('a conflict ends by itself', () => {
  it.each(['merge-fields', 'manual'])("when a colleague sets the user's latest value, under %s", async (conflict) => {
    const { app } = await queued([{ title: 'One' }, { title: 'Two' }], { conflict })
    const seen = record(app.client.outbox.watchProblems())
    app.remote.update(1, { title: 'Theirs' })
    await app.sync()
    app.remote.update(1, { title: 'Two' })
    await app.tasks.pull()
    await expect.poll(() => seen.map(({ length }) => length)).toEqual([0, 1, 0])
    expect([await app.outbox(), app.server.effects]).toEqual([[], []])
  })

  it.each(['Mine', 'Base'])('when nothing is contested any more, as the title is %s', async (title) => {
    const { app } = await queued([{ title: 'Mine', note: 'My note' }])
    app.remote.update(1, { title: 'Theirs' })
    await app.sync()
    app.remote.update(1, { title })
    await app.tasks.pull()
    await app.sync()
    expect([await app.outbox(), app.remote.get(1)]).toMatchObject([[], { title: 'Mine', note: 'My note' }])
  })
})

describe('a decision is refused', () => {
  it.each([
    ['an edit has joined the queue', ({ app, key }: any) => app.tasks.update(key, { note: 'Later' })],
    ['a pull has changed their side', ({ app }: any) => app.tasks.pull(app.remote.update(1, { title: 'Again' }) && {})],
  ])('as stale if %s', async (_, change) => {
    const row = await queued([{ title: 'One' }], { coalesce: true })
    row.app.remote.update(1, { title: 'Theirs' })
    await row.app.sync()
    await row.app.tasks.update(row.key, { done: true })
    const [problem] = await row.problems()
    await change(row)
    await expect(row.app.client.outbox.settle(problem!, 'theirs')).rejects.toMatchObject({ code: 'stale-decision' })
  })

  it('as invalid, and changes nothing, if it makes no sense', async () => {
    const { app, problems } = await queued([{ title: 'Mine' }])
    app.remote.delete(1)
    await app.sync()
    const before = await problems()
    for (const choice of ['both', 'keep-uncontested', { data: { title: 5 } }, undefined] as any[])
      await expect(app.client.outbox.settle(before[0]!, choice)).rejects.toMatchObject({ code: 'invalid-data' })
    await expect(app.client.outbox.settle({} as any, 'mine')).rejects.toMatchObject({ code: 'invalid-data' })
    expect(await problems()).toEqual(before)
  })
})

it('filters operations and problems', async () => {
  const { app, key } = await queued([{ title: 'Bad' }, { done: true }])
  await app.tasks.create({ title: 'Bad too' })
  await app.sync()
  await app.projects.create({ name: 'Home' })
  const { list, problems } = app.client.outbox
  const kinds = async (items: Promise<{ kind: string }[]>) => (await items).map(({ kind }) => kind)

  expect(await kinds(list({ collection: 'projects' }))).toEqual(['create'])
  expect(await kinds(list({ key }))).toEqual(['update', 'update'])
  expect(await kinds(list({ status: ['pending'], limit: 1 }))).toEqual(['update'])
  expect(await kinds(problems())).toEqual(['update', 'create'])
  expect(await problems({ limit: 1 })).toMatchObject([{ key, operations: { length: 2 } }])
  expect([await problems({ status: ['conflict', 'pending'] }), await problems({ collection: 'projects' })]).toEqual([
    [],
    [],
  ])
  for (const query of [{ status: 'pending' }, { status: ['failed'] }, { limit: -1 }, { key: 1 }] as any[])
    await expect(list(query)).rejects.toMatchObject({
      code: 'invalid-data',
      message: expect.stringContaining(Object.keys(query)[0]!),
    })
})

it('discards a write whose collection is no longer declared, which frees the delete of its parent', async () => {
  const app = world()
  const project = await app.projects.create({ name: 'Home' })
  await app.sync()
  await app.tasks.create({ title: 'Milk', projectId: project.key })
  const hold = app.server.holdRequest({ match: 'POST' })
  app.sync().catch(() => {})
  await hold.reached
  await app.device.crash()
  await app.device.restart({ collections: { projects: app.collectionsWith().projects } as any })
  await app.projects.delete(project.key)
  await app.sync()

  const [orphan] = await app.client.outbox.list({ collection: 'tasks' })
  expect(orphan?.error?.message).toMatch(/no collection named tasks/)
  await expect(app.client.outbox.retry(orphan!)).rejects.toMatchObject({ code: 'invalid-config' })
  await app.client.outbox.discard(orphan!)
  await app.sync()
  expect([await app.outbox(), app.server.collection('projects').rows()]).toEqual([[], []])
})

it("takes the server's value for a contested field while an online-only action waits behind the edit", async () => {
  const actions = { like: { ...like, write: 'online-only' } }
  const { app, key, problems } = await queued([{ title: 'Mine', done: true }], { actions })
  app.remote.update(1, { title: 'Theirs' })
  await app.sync()
  // The action waits only for as long as something is being sent.
  const hold = app.server.holdResponse({ match: 'POST /tasks' })
  await app.tasks.create({ title: 'Slow' })
  const syncing = app.sync()
  await hold.reached
  const liking = app.tasks.run('like', key)
  await expect.poll(app.outbox).toHaveLength(3)
  await app.client.outbox.settle((await problems())[0]!, 'keep-uncontested')
  hold.release()
  await Promise.all([liking, syncing])
  expect(app.remote.get(1)).toMatchObject({ title: 'Theirs', done: true, likes: 1 })
})
