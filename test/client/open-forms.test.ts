import { codec, Schema } from 'holdfast/schema'
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { like, Task, world } from '../support/world.js'

describe.each(['etag', false] as const)('a form that was filled from a Row, with versions %s', (versions) => {
  async function openForm(tasks: object = {}, server: object = {}) {
    const app = world({ server: { versions, ...server }, tasks })
    const row = structuredClone(await app.tasks.get(await app.existing({ note: 'Note' })))
    const colleague = async (change: object) => {
      app.remote.update(1, change)
      await app.tasks.pull()
    }
    const save = async (change: object) => {
      await app.tasks.update(row, { ...row.data, ...change })
      await app.sync()
    }
    return { app, row, colleague, save }
  }

  it("meets a colleague's edit of the same field as a conflict that keeps both", async () => {
    const { app, colleague, save } = await openForm()
    await colleague({ title: 'Theirs' })
    await save({ title: 'Mine' })
    expect(await app.client.outbox.problems()).toMatchObject([
      {
        reason: 'version',
        contested: ['title'],
        base: { title: 'Base' },
        mine: { title: 'Mine' },
        theirs: { title: 'Theirs' },
      },
    ])
    expect([app.writes(), await app.titles()]).toEqual([[], ['Mine']])
  })

  it('sends only what the user changed', async () => {
    const { app, colleague, save } = await openForm()
    await colleague({ note: 'Theirs' })
    await save({ title: 'Mine' })
    await save({ title: 'Mine again' })
    expect(app.writes().map(({ body }) => body)).toEqual([{ title: 'Mine' }, { title: 'Mine again' }])
  })

  it('sends nothing if nothing was changed', async () => {
    const { app, row, colleague } = await openForm()
    await colleague({ title: 'Theirs' })
    const write = await app.tasks.update(row, row.data)
    expect([await write.outcome(), await app.outbox(), await app.titles()]).toEqual(['confirmed', [], ['Theirs']])
  })

  it('keeps the typed text if a colleague has deleted the row', async () => {
    const { app, save } = await openForm()
    app.remote.delete(1)
    await app.tasks.pull()
    await save({ title: 'Mine' })
    const [problem] = await app.client.outbox.problems()
    expect([problem?.reason, await app.titles()]).toEqual(['deleted', ['Mine']])
    await app.client.outbox.settle(problem!, 'mine')
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'Mine', note: 'Note' }])
  })

  it.each(['row', 'empty'])(
    'saves many times, also after a restart, if the server rewrites it and answers with a %s',
    async (writeAnswer) => {
      let edits = 0
      const derive = ({ row }: any) => ({ title: row.title.toUpperCase(), likes: ++edits })
      const { app, save } = await openForm({ conflict: 'manual' }, { derive, writeAnswer })
      for (let count = 0; count < 20; count++) await save({ title: `Draft ${count}` })
      await app.device.restart()
      await save({ title: 'Base' })
      expect([await app.outbox(), app.remote.get(1)]).toMatchObject([[], { title: 'BASE', likes: 21 }])
    },
  )

  it('puts back a value that it has changed, while offline too', async () => {
    const { app, row } = await openForm()
    await app.tasks.update(row, { title: 'Mine' })
    await app.tasks.update(row, { title: 'Base' })
    expect(await app.titles()).toEqual(['Base'])
  })

  it.each(['Mine again', 'Base'])("does not save %s over a colleague's edit that followed its own", async (title) => {
    const { app, colleague, save } = await openForm()
    await save({ title: 'Mine' })
    await colleague({ title: 'Theirs' })
    await save({ title })
    expect([(await app.only()).status, app.remote.get(1)?.title]).toEqual(['conflict', 'Theirs'])
  })

  it("does not take a colleague's edit for its own because it came in the answer to a save", async () => {
    const { app, save } = await openForm()
    app.remote.update(1, { note: 'Theirs' })
    await save({ title: 'Mine' })
    await save({ title: 'Mine', note: 'My note' })
    expect([(await app.only()).status, app.remote.get(1)?.note]).toEqual(['conflict', 'Theirs'])
  })

  it('does not save over a colleague who has put the old value back, but a form opened after that may', async () => {
    const { app, row, colleague, save } = await openForm()
    await save({ title: 'Mine' })
    await colleague({ title: 'Base' })
    const fresh = structuredClone(await app.tasks.get(row.key))
    await save({ title: 'Mine', note: 'My note' })
    expect(app.remote.get(1)).toMatchObject({ title: 'Base', note: 'My note' })
    await app.tasks.update(fresh, { title: 'Mine' })
    await app.sync()
    expect([await app.outbox(), app.remote.get(1)?.title]).toEqual([[], 'Mine'])
  })

  it("does not undo a colleague's edit that this device has since added to", async () => {
    const { app, row, colleague, save } = await openForm()
    await colleague({ note: 'Theirs' })
    await app.tasks.update(await app.tasks.get(row.key), { note: 'Theirs and mine' })
    await app.sync()
    await save({ title: 'Mine' })
    expect(app.remote.get(1)).toMatchObject({ title: 'Mine', note: 'Theirs and mine' })
    await save({ note: 'Only mine' })
    expect(await app.client.outbox.problems()).toMatchObject([{ contested: ['note'] }])
  })

  it('works if it opened between two edits that were folded into one request', async () => {
    const { app, row } = await openForm()
    await app.tasks.update(row.key, { title: 'One' })
    const between = await app.tasks.get(row.key)
    await app.tasks.update(row.key, { title: 'Two' })
    await app.sync()
    await app.tasks.update(between, { title: 'Three' })
    await app.sync()
    expect([await app.outbox(), app.remote.get(1)?.title]).toEqual([[], 'Three'])
  })

  it.each([
    ['changed another field', (app: any) => app.remote.update(1, { note: 'Theirs' })],
    ['deleted the row', (app: any) => app.remote.delete(1)],
  ])('is asked once under manual about a colleague who has %s', async (_, change) => {
    const { app, save } = await openForm({ conflict: 'manual' })
    change(app)
    await app.tasks.pull()
    await save({ title: 'One' })
    await app.client.outbox.settle((await app.client.outbox.problems())[0]!, 'mine')
    await app.sync()
    await save({ title: 'Two' })
    expect([await app.outbox(), app.remote.rows()]).toMatchObject([[], [{ title: 'Two' }]])
  })

  it('puts back a value in send-only mode, in which its first write is not shown', async () => {
    const { app, row } = await openForm({ write: 'send-only' })
    await app.tasks.update(row, { title: 'Mine' })
    await app.tasks.update(row, { title: 'Base' })
    await app.sync()
    expect(app.server.effects.map((effect) => effect.row.title)).toEqual(['Mine', 'Base'])
  })

  it('is told of a conflict in online-only mode', async () => {
    const { app, row, colleague } = await openForm({ write: 'online-only' })
    await colleague({ title: 'Theirs' })
    await expect(app.tasks.update(row, { title: 'Mine' })).rejects.toThrow(/Someone else has changed this row/)
  })

  it('is not asked again once the user has decided', async () => {
    const { app, colleague, save } = await openForm()
    await colleague({ title: 'Theirs' })
    await save({ title: 'Mine' })
    await app.client.outbox.settle((await app.client.outbox.problems())[0]!, 'mine')
    await app.sync()
    await save({ title: 'Mine again' })
    expect([await app.outbox(), app.remote.get(1)?.title]).toEqual([[], 'Mine again'])
  })

  it('neither undoes nor collides with an action of its own', async () => {
    const { app, row, save } = await openForm({ conflict: 'manual' })
    await app.tasks.run('like', row)
    await app.tasks.run('like', row)
    await save({ title: 'Mine' })
    await save({ title: 'Mine again' })
    expect([await app.outbox(), app.remote.get(1)]).toMatchObject([[], { title: 'Mine again', likes: 2 }])
  })

  it('asks before it deletes a row that a colleague has edited since', async () => {
    const { app, row, colleague } = await openForm()
    await colleague({ note: 'Theirs' })
    await app.tasks.delete(row)
    await app.sync()
    expect([await app.client.outbox.problems(), app.writes()]).toMatchObject([[{ kind: 'delete' }], []])
  })

  it('cannot edit a row that this device has deleted', async () => {
    const { app, row } = await openForm()
    await app.tasks.delete(row)
    await expect(app.tasks.update(row, { title: 'Mine' })).rejects.toMatchObject({ code: 'not-found' })
    await app.sync()
    await expect(app.tasks.update(row, { title: 'Mine' })).rejects.toMatchObject({ code: 'not-found' })
  })

  it('works on a row whose create was unsent when the form opened', async () => {
    const app = world({
      server: { versions, derive: ({ row }: any) => ({ title: row.title.toUpperCase(), likes: 7 }) },
      tasks: { conflict: 'manual' },
    })
    const row = await app.tasks.get((await app.tasks.create({ title: 'New' })).key)
    await app.sync()
    await app.tasks.update(row, { ...row.data, title: 'Newer' })
    await app.sync()
    expect([await app.outbox(), app.remote.get(1)?.title]).toEqual([[], 'NEWER'])
  })

  it('works after a write that it showed has been discarded', async () => {
    const { app, row } = await openForm()
    await app.tasks.update(row, { title: 'Rejected' })
    const shown = await app.tasks.get(row.key)
    await app.client.outbox.discard(await app.only())
    await app.tasks.update(shown, { title: 'Better' })
    await app.sync()
    expect([await app.outbox(), app.remote.get(1)?.title]).toEqual([[], 'Better'])
  })
})

it('holds a conditional action to the Row, and lets any other action pass', async () => {
  const app = world({ tasks: { actions: { like, approve: { ...like, conditional: true } } } })
  const row = await app.tasks.get(await app.existing())
  app.remote.update(1, { title: 'Theirs' })
  await app.tasks.pull()
  await app.tasks.run('like', row)
  await app.tasks.run('approve', row)
  await app.sync()
  expect([await app.client.outbox.problems(), app.remote.get(1)?.likes]).toMatchObject([[{ kind: 'approve' }], 1])
})

it('makes no conflict between an online-only action and the edit that was queued behind it', async () => {
  const app = world({ tasks: { conflict: 'manual', actions: { like: { ...like, write: 'online-only' } } } })
  const key = await app.existing()
  const hold = app.server.holdResponse({ match: 'POST' })
  const paying = app.tasks.run('like', key)
  await hold.reached
  const edit = await app.tasks.update(key, { title: 'Mine' })
  hold.release()
  await Promise.all([paying, app.sync()])
  expect(await edit.outcome()).toBe('confirmed')
})

it('saves what a form has typed into the Row itself', async () => {
  const app = world()
  const row = await app.tasks.get(await app.existing())
  row.data.title = 'Typed in place'
  await app.tasks.update(row, row.data)
  expect(await app.titles()).toEqual(['Typed in place'])
})

it("refuses another collection's Row, another device's Row, and what is no Row", async () => {
  const app = world()
  const row = await app.tasks.get(await app.existing())
  const other = app.newDevice().client.collections
  await expect(other.tasks.update(row, { title: 'Mine' })).rejects.toMatchObject({ code: 'not-found' })
  await expect(app.projects.delete(row)).rejects.toMatchObject({ code: 'not-found' })
  await expect(app.tasks.delete({ id: 1 })).rejects.toMatchObject({ code: 'not-found' })
})

const RANGES = {
  codec: codec(
    Schema.Struct({ title: Schema.String, start: Schema.Number, end: Schema.Number }).pipe(
      Schema.filter(({ start, end }) => start <= end),
    ),
  ),
  zod: Task.extend({ start: z.number(), end: z.number() }).refine(({ start, end }) => start <= end),
}

describe.each(['codec', 'zod'] as const)('two valid edits that make an invalid row, under %s', (name) => {
  async function mixed(versions: 'etag' | false, conflict?: string) {
    const app = world({ server: { versions }, tasks: { schema: RANGES[name], refs: {}, conflict } })
    await app.tasks.update(await app.existing({ start: 1, end: 10 }), { start: 8 })
    app.remote.update(1, { end: 5, title: 'Theirs' })
    await app.tasks.pull()
    return app
  }

  it.each([
    ['etag', 'merge-fields'],
    ['etag', 'last-write-wins'],
    ['etag', 'replay'],
    [false, undefined],
  ] as const)('are a conflict on that row, with versions %s and the strategy %s', async (versions, conflict) => {
    const app = await mixed(versions, conflict)
    await app.device.restart()
    expect(await app.tasks.find()).toMatchObject([{ data: { start: 8, end: 10 } }])
    await app.sync()
    expect([await app.client.outbox.problems(), app.writes()]).toMatchObject([
      [{ mine: { start: 8 }, theirs: { end: 5 } }],
      [],
    ])
  })

  it.each([
    ['mine', { start: 8, end: 10 }],
    [{ data: { start: 4 } }, { start: 4, end: 5 }],
  ] as const)('are settled by %j as a valid row', async (choice, expected) => {
    const app = await mixed('etag')
    await app.sync()
    const [problem] = await app.client.outbox.problems()
    await expect(app.client.outbox.settle(problem!, 'keep-uncontested')).rejects.toMatchObject({ code: 'invalid-data' })
    await app.client.outbox.settle(problem!, choice)
    await app.sync()
    expect([await app.outbox(), app.remote.get(1)]).toMatchObject([[], { ...expected, title: 'Theirs' }])
  })
})

it('shows an edit again whose invalid mix with a pulled copy was stored', async () => {
  const lenient = codec(Schema.Struct({ title: Schema.String, start: Schema.Number, end: Schema.Number }))
  const app = world({ tasks: { schema: lenient, refs: {} } })
  await app.tasks.update(await app.existing({ start: 1, end: 10 }), { start: 8 })
  app.remote.update(1, { end: 5 })
  await app.tasks.pull()
  await app.device.restart({ collections: app.collectionsWith({ schema: RANGES.codec, refs: {} }) })
  expect(await app.tasks.find()).toMatchObject([{ data: { start: 8, end: 10 } }])
})

it('leaves a stored row that the schema refuses out of a query, and reports it', async () => {
  const reports: unknown[] = []
  const app = world({ client: { onError: (_: unknown, context: unknown) => reports.push(context) } })
  await app.existing({ title: 'Far too long' })
  await app.existing({ title: 'Short' })
  const schema = codec(Schema.Struct({ title: Schema.String.pipe(Schema.maxLength(5)) }))
  await app.device.restart({ collections: app.collectionsWith({ schema }) })
  expect([await app.titles(), reports]).toEqual([['Short'], [{ source: 'schema', collection: 'tasks' }]])
})

it('lets a form of an unsent row save after another edit has given the row a field that it lacked', async () => {
  const app = world({ tasks: { conflict: 'manual' } })
  const { key } = await app.tasks.create({ title: 'Milk' })
  const form = await app.tasks.get(key)
  await app.tasks.update(key, { note: 'Skimmed' })
  await app.tasks.update(form, { title: 'Oat milk' })
  await app.sync()
  expect(await app.outbox()).toEqual([])
  expect(app.remote.rows()).toMatchObject([{ title: 'Oat milk', note: 'Skimmed' }])
})
