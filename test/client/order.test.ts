import { describe, expect, it } from 'vitest'
import { record, world } from '../support/world.js'

describe('references', () => {
  it('go out as ids and come back as keys', async () => {
    const app = world()
    const project = await app.projects.create({ name: 'Home' })
    await app.projects.update(project.key, { name: 'House' })
    const task = await app.tasks.create({ title: 'Milk', projectId: project.key })
    expect((await app.outbox()).map(({ blockedBy }) => blockedBy)).toEqual([undefined, project.operationId])
    await app.sync()
    expect(app.writes().map(({ body }) => body)).toMatchObject([{ name: 'House' }, { projectId: 1 }])
    await app.tasks.pull({ params: { projectId: project.key } })
    expect(app.server.requests.at(-1)!.query).toMatchObject({ projectId: '1' })
    expect(await app.tasks.find({ where: { projectId: project.key } })).toMatchObject([{ key: task.key }])
  })

  it('hold when the child is pulled before its parent', async () => {
    const app = world()
    app.server.collection('projects').create({ name: 'Home' })
    const task = await app.tasks.get(await app.existing({ projectId: 1 }))
    expect(await app.projects.find()).toEqual([])
    await app.projects.pull()
    expect(await app.projects.get(task.data.projectId)).toMatchObject({ id: 1, data: { name: 'Home' } })
  })

  it('to a rejected create wait visibly while other rows go on, and are dropped with it', async () => {
    const app = world({ server: { validate: ({ collection }) => (collection === 'projects' ? 'No.' : undefined) } })
    const project = await app.projects.create({ name: 'Home' })
    const child = await app.tasks.create({ title: 'Child', projectId: project.key })
    await app.tasks.run('like', child.key)
    await app.tasks.create({ title: 'Other' })
    await app.sync()
    const [failed, waiting] = await app.outbox()
    expect(waiting).toMatchObject({ status: 'pending', blockedBy: project.operationId })
    expect(app.remote.rows()).toMatchObject([{ title: 'Other' }])

    await app.client.outbox.discard(failed!)
    expect(await child.outcome()).toBe('discarded')
    expect([await app.outbox(), await app.titles()]).toEqual([[], ['Other']])
  })

  it('are never folded across', async () => {
    const app = world()
    const task = await app.tasks.create({ title: 'Milk' })
    const project = await app.projects.create({ name: 'Home' })
    await app.tasks.update(task.key, { projectId: project.key })
    await app.projects.delete(project.key)
    await app.sync()
    const effects = app.server.effects.map(({ kind, collection }) => `${kind} ${collection}`)
    expect(effects).toEqual(['create tasks', 'create projects', 'update tasks', 'delete projects'])
  })
})

describe('the drain', () => {
  it('sends six rows at once, and each once however often it is asked', async () => {
    const app = world()
    for (let n = 0; n < 20; n++) await app.tasks.create({ title: `${n}` })
    const holds = Array.from({ length: 6 }, () => app.server.holdResponse())
    const syncs = [app.sync(), app.sync()]
    await Promise.all(holds.map(({ reached }) => reached))
    await app.outbox()
    expect(app.writes()).toHaveLength(6)
    for (const hold of holds) hold.release()
    await Promise.all(syncs)
    expect(app.writes()).toHaveLength(20)
  })

  it('keeps a lane in order, and lets other lanes pass', async () => {
    const app = world({ tasks: { sendInOrder: 'note' } })
    for (const title of ['a1', 'b1', 'a2', 'b2']) await app.tasks.create({ title, note: title[0] })
    app.server.answer({ status: 500 })
    await app.sync()
    await app.sync()
    expect(app.remote.rows().map(({ title }) => title)).toEqual(['b1', 'b2', 'a1', 'a2'])
  })

  it('misses no write that commits as it finds the queue empty', async () => {
    const app = world()
    await app.device.restart({ scheduler: app.clock.scheduler })
    for (let delay = 0; delay < 60; delay++) {
      await (await app.tasks.create({ title: `${delay}` })).outcome()
      for (let tick = 0; tick < delay * 3; tick++) await null
    }
    expect(app.server.effects).toHaveLength(60)
  })

  it('takes an outbox of a thousand through one sync', async () => {
    const app = world({ server: { batch: 100 } })
    await Promise.all(Array.from({ length: 1000 }, (_, n) => app.tasks.create({ title: `${n}` })))
    expect((await app.sync()).counts.pending).toBe(0)
    expect([app.writes().length, app.server.effects.length]).toEqual([10, 1000])
  })
})

describe('a batch', () => {
  const server = { batch: 10, validate: ({ row }: any) => (row.title === 'Bad' ? 'No.' : undefined) }

  it('lets one bad item fail alone, and is safe to repeat', async () => {
    const app = world({ server })
    for (const title of ['a', 'Bad', 'b']) await app.tasks.create({ title })
    app.server.loseResponse()
    await app.sync()
    await app.sync()
    expect(app.remote.rows().map(({ title }) => title)).toEqual(['a', 'b'])
    expect(await app.only()).toMatchObject({ status: 'permanent-failure', payload: { title: 'Bad' } })
  })

  it('is split if the server refuses it whole', async () => {
    const app = world({ server })
    for (const title of ['a', 'Poison', 'b', 'c']) await app.tasks.create({ title })
    app.server.answer(
      { status: 400 },
      { match: ({ body }) => JSON.stringify(body).includes('Poison'), times: Infinity },
    )
    await app.sync()
    expect(app.remote.rows().map(({ title }) => title)).toEqual(['a', 'b', 'c'])
  })

  it('confirms nothing if its results do not line up', async () => {
    const app = world({ server })
    for (const title of ['a', 'b']) await app.tasks.create({ title })
    app.server.answer({ status: 200, body: [{ status: 201, body: { id: 1, title: 'b' } }] })
    expect((await app.sync()).counts.pending).toBe(2)
  })
})

describe('an action', () => {
  it('never folds, and is replayed on each new copy', async () => {
    const app = world()
    const key = await app.existing()
    await Promise.all([app.tasks.run('like', key), app.tasks.run('like', key)])
    app.remote.update(1, { likes: 10 })
    await app.tasks.pull()
    expect((await app.tasks.get(key)).data.likes).toBe(12)
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ likes: 12 }])
  })

  it('is not shown twice when a pull brings its effect first', async () => {
    const app = world()
    const key = await app.existing()
    await app.tasks.run('like', key)
    const seen = record<any>(app.tasks.watchRow(key))
    const hold = app.server.holdResponse()
    const sync = app.sync()
    await hold.reached
    await app.tasks.pull()
    hold.release()
    await sync
    expect(new Set(seen.map(({ data }) => data.likes))).toEqual(new Set([1]))
  })
})

describe('client ids', () => {
  const server = { ids: 'client', idempotency: false } as const

  it('make a lost create safe: the row is read before it is sent again', async () => {
    const app = world({ server })
    const { key } = await app.tasks.create({ title: 'Milk' })
    app.server.loseResponse()
    await app.sync()
    await app.sync()
    expect(await app.tasks.find()).toMatchObject([{ id: key, sync: { status: 'confirmed' } }])
    expect(app.writes()).toHaveLength(1)
  })

  it('stay text in a URL, and can be used again after a delete', async () => {
    const app = world({ server })
    const id = 'a/b?c#d e%'
    const { key } = await app.tasks.create({ title: 'First' }, { id })
    await expect(app.tasks.create({ title: 'Twin' }, { id })).rejects.toMatchObject({ code: 'invalid-data' })
    await expect(app.tasks.create({ title: 'Up' }, { id: '..' })).rejects.toMatchObject({ code: 'invalid-data' })
    await app.sync()
    await app.tasks.delete(key)
    await app.tasks.create({ title: 'Second' }, { id })
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ id, title: 'Second' }])
    expect([await app.outbox(), await app.titles()]).toEqual([[], ['Second']])
  })
})

describe('other APIs', () => {
  it('get a PUT with the fields that the schema does not know', async () => {
    const app = world({ rest: { update: 'PUT' } })
    await app.tasks.update(await app.existing({ colour: 'red' }), { title: 'Mine' })
    await app.sync()
    expect(app.writes()).toMatchObject([{ method: 'PUT', body: { title: 'Mine', colour: 'red' } }])
  })

  it('are asked for the row when the answer is only a receipt', async () => {
    const app = world()
    await app.tasks.create({ title: 'Milk' })
    app.server.answer({ status: 201, headers: { Location: '/tasks/1' } }, { applied: true })
    await app.sync()
    expect(app.server.requests.map(({ method, path }) => `${method} ${path}`)).toEqual(['POST /tasks', 'GET /tasks/1'])
    expect(await app.tasks.find()).toMatchObject([{ id: 1, sync: { status: 'confirmed' } }])
  })

  it('are spoken to through toServer, fromServer, request and classify', async () => {
    const app = world({
      rest: {
        idempotency: { header: 'X-Request-Id', quoted: true },
        toServer: ({ title, ...rest }: any) => ({ ...rest, name: title }),
        fromServer: ({ name, ...rest }: any) => ({ ...rest, title: name }),
        request: (request: any, { kind }: any) => ({ ...request, query: { ...request.query, kind } }),
        classify: ({ body }: any) => (body?.busy ? 'retry' : undefined),
      },
    })
    await app.tasks.create({ title: 'Milk' })
    app.server.answer({ status: 200, body: { busy: true } })
    expect((await app.sync()).counts.pending).toBe(1)
    await app.sync()
    expect(app.writes()[1]).toMatchObject({
      body: { name: 'Milk' },
      query: { kind: 'create' },
      headers: { 'x-request-id': expect.stringMatching(/^".+"$/) },
    })
    expect(await app.titles()).toEqual(['Milk'])
  })
})
