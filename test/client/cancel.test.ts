import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { Task, world } from '../support/world.js'

describe('cancel', () => {
  it.each(['create', 'update', 'delete', 'like'])('takes back an unsent %s', async (kind) => {
    const app = world()
    const key = await app.existing()
    const before = await app.tasks.find()
    const { tasks } = app
    const write = await {
      create: () => tasks.create({ title: 'New' }),
      update: () => tasks.update(key, { title: 'Mine' }),
      delete: () => tasks.delete(key),
      like: () => tasks.run('like', key),
    }[kind]!()
    expect(await Promise.all([write.cancel(), write.cancel()])).toEqual([true, false])
    await app.sync()
    expect([await write.outcome(), await app.tasks.find(), app.writes()]).toEqual(['discarded', before, []])
  })

  it.each(['confirmed', 'in flight', 'unanswered', 'refused and retried'])(
    'is false once the write is %s',
    async (state) => {
      const app = world()
      const write = await app.tasks.update(await app.existing(), { title: 'Mine' })
      const held = state === 'in flight' ? app.server.holdRequest({ match: 'PATCH' }) : undefined
      if (state === 'unanswered') app.server.loseResponse({ match: 'PATCH' })
      if (state === 'refused and retried') app.server.answer({ status: 422 }, { match: 'PATCH' })
      const syncing = app.sync()
      await (held?.reached ?? syncing)
      if (state === 'refused and retried') await app.client.outbox.retry(await app.only())
      expect([await write.cancel(), await app.titles()]).toEqual([false, ['Mine']])
      held?.release()
      await syncing
    },
  )

  it('leaves the other writes of a folded operation, and their outcome', async () => {
    const app = world()
    const key = await app.existing()
    const first = await app.tasks.update(key, { title: 'First', note: 'Note' })
    const second = await app.device.openTab().collections.tasks.update(key, { title: 'Second', done: true })
    const outcomes = Promise.all([first.outcome(), second.outcome()])
    expect([second.operationId, await first.cancel()]).toEqual([first.operationId, true])
    await app.sync()
    expect([app.writes().map(({ body }) => body), await outcomes]).toEqual([
      [{ title: 'Second', done: true }],
      ['discarded', 'confirmed'],
    ])
  })

  it('gives the row that the remaining writes make, whichever are cancelled and in any order', async () => {
    const schema = Task.extend({ labels: z.array(z.string()).default([]) })
    const app = world({ tasks: { schema, merge: { labels: 'set' } } })
    const edit = fc.record(
      {
        title: fc.constantFrom('A', 'B', 'Base'),
        note: fc.constantFrom('A', undefined),
        toggle: fc.constantFrom('x', 'y'),
      },
      { requiredKeys: [] },
    )
    const scenario = fc.tuple(
      fc.boolean(),
      fc.array(edit, { minLength: 1, maxLength: 5 }),
      fc.shuffledSubarray([0, 1, 2, 3, 4]),
    )

    await fc.assert(
      fc.asyncProperty(scenario, async ([isNew, edits, cancelled]) => {
        const start = { title: 'Base', note: 'Base', labels: ['x'] }
        const { key } = await app.tasks.create(start)
        if (!isNew) await app.sync()
        const steps = []
        for (const { toggle, ...fields } of edits) {
          const { labels, note } = (await app.tasks.get(key)).data
          // Removing a field that is absent writes nothing.
          if (note === undefined && fields.note === undefined) delete fields.note
          const adds = !labels.includes(toggle)
          const change = toggle
            ? { ...fields, labels: adds ? [...labels, toggle] : labels.filter((each: string) => each !== toggle) }
            : { ...fields }
          steps.push({ fields, toggle, adds, write: await app.tasks.update(key, change) })
        }
        for (const index of cancelled) await steps[index]?.write.cancel()

        const [expected, labels] = [{ title: 'Base', note: 'Base' }, new Set(['x'])]
        for (const { fields, toggle, adds } of steps.filter((_, index) => !cancelled.includes(index))) {
          Object.assign(expected, fields)
          if (toggle) labels[adds ? 'add' : 'delete'](toggle)
        }
        await app.sync()
        const { data } = await app.tasks.get(key)
        expect([data.title, data.note, data.labels.toSorted()]).toEqual([
          expected.title,
          expected.note,
          [...labels].sort(),
        ])
      }),
      { seed: 1, numRuns: 300 },
    )
  })

  it('takes one addition out of a set, while a later request still carries another', async () => {
    const app = world({
      tasks: { schema: Task.extend({ labels: z.array(z.string()) }), merge: { labels: 'set' }, coalesce: false },
    })
    const key = await app.existing({ labels: [] })
    const first = await app.tasks.update(key, { labels: ['a'] })
    await app.tasks.update(key, { labels: ['a', 'b'] })
    await first.cancel()
    await app.sync()
    expect(app.remote.get(1)!.labels).toEqual(['b'])
  })

  it.each([[[]], [['b']]])(
    'sends no member whose addition and removal were both cancelled, beside %j',
    async (kept) => {
      const app = world({ tasks: { schema: Task.extend({ labels: z.array(z.string()) }), merge: { labels: 'set' } } })
      const key = await app.existing({ labels: [] })
      const addition = await app.tasks.update(key, { labels: ['a'] })
      // The action keeps the edits after it from being folded into the addition.
      await app.tasks.run('like', key)
      if (kept.length > 0) await app.tasks.update(key, { labels: ['a', ...kept] })
      const removal = await app.tasks.update(key, { labels: kept })
      expect([await addition.cancel(), await removal.cancel()]).toEqual([true, true])
      await app.sync()
      expect(app.remote.get(1)!.labels).toEqual(kept)
    },
  )

  it('sends no null for a merged field that only the cancelled write had brought', async () => {
    const schema = Task.extend({ labels: z.array(z.string()).optional() })
    const app = world({ tasks: { schema, merge: { labels: 'set' }, coalesce: false } })
    const key = await app.existing()
    const addition = await app.tasks.update(key, { labels: ['a'] })
    await app.tasks.update(key, { labels: [], title: 'Mine' })
    expect(await addition.cancel()).toBe(true)
    await app.sync()
    expect(app.remote.get(1)).toMatchObject({ title: 'Mine' })
    expect(app.remote.get(1)).not.toHaveProperty('labels')
  })

  it('refuses to leave an invalid row', async () => {
    const schema = z.object({ start: z.number(), end: z.number() }).refine(({ start, end }) => start <= end)
    const app = world({ tasks: { schema, refs: {}, actions: {} } })
    const { key } = await app.tasks.create({ start: 0, end: 10 })
    const first = await app.tasks.update(key, { end: 20 })
    await app.tasks.update(key, { start: 15 })
    await expect(first.cancel()).rejects.toMatchObject({ code: 'invalid-data' })
    expect((await app.tasks.get(key)).data).toEqual({ start: 15, end: 20 })
  })

  it('brings back an unsent row whose delete had dropped its create', async () => {
    const app = world()
    const { key } = await app.tasks.create({ title: 'New' })
    const write = await app.tasks.delete(key, { holdMs: 5_000 })
    expect([await app.titles(), await write.cancel(), await write.cancel()]).toEqual([[], true, false])
    await app.sync()
    expect([(await app.tasks.get(key)).id, app.remote.rows().length]).toEqual([1, 1])
  })

  it('brings back the refused edit that a delete had replaced', async () => {
    const app = world()
    const key = await app.existing()
    await app.tasks.update(key, { title: 'Mine' })
    app.server.answer({ status: 422 }, { match: 'PATCH' })
    await app.sync()
    await (await app.tasks.delete(key, { holdMs: 5_000 })).cancel()
    expect(await app.only()).toMatchObject({ status: 'permanent-failure', payload: { title: 'Mine' } })
  })
})

describe('holdMs', () => {
  it('keeps a delete back from sync and across a restart, and holds back nothing else', async () => {
    const app = world()
    await app.tasks.delete(await app.existing(), { holdMs: 5_000 })
    await app.tasks.create({ title: 'New' })
    await app.device.restart()
    app.clock.advance(4_999)
    const status = await app.sync()
    expect([
      app.writes().map(({ method }) => method),
      await app.titles(),
      status.counts.pending,
      status.waitingFor,
    ]).toEqual([['POST'], ['New'], 1, undefined])
    app.clock.advance(1)
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'New' }])
  })

  it.each([5_000, 3 * 60_000])('sends it by itself after %d ms, and then cancel is false', async (holdMs) => {
    const app = world()
    await app.device.restart({ scheduler: app.clock.scheduler })
    const write = await app.tasks.delete(await app.existing(), { holdMs })
    for (let passed = 0; passed < holdMs; ) {
      await app.sync()
      expect(app.writes()).toEqual([])
      const step = app.clock.dueIn('send')!
      passed += step
      app.clock.advance(step)
    }
    expect([await write.outcome(), await write.cancel()]).toEqual(['confirmed', false])
  })

  it('does not wait for ever after the clock has gone back', async () => {
    const app = world()
    await app.tasks.delete(await app.existing(), { holdMs: 5_000 })
    app.clock.jump(-86_400_000)
    await app.sync()
    expect(app.remote.rows()).toEqual([])
  })

  it.each([-1, Number.NaN, Number.POSITIVE_INFINITY, '5000'])('refuses %s', async (holdMs) => {
    const app = world()
    await expect(app.tasks.delete(await app.existing(), { holdMs })).rejects.toMatchObject({ code: 'invalid-data' })
  })
})

describe('cancel on a row with a problem', () => {
  const server = { validate: ({ row }: any) => (row.title === 'Bad' ? 'No.' : undefined) }

  it('queues the delete again that the cancelled edit had replaced', async () => {
    const app = world()
    const key = await app.existing()
    await app.tasks.update(key, { title: 'Mine' })
    app.remote.update(1, { title: 'Theirs' })
    await app.sync()
    await app.tasks.delete(key)
    const edit = await app.tasks.update(key, { done: true })
    expect(await edit.cancel()).toBe(true)
    expect((await app.outbox()).map(({ kind }) => kind)).toEqual(['update', 'delete'])
  })

  it('gives false for the delete of a rejected new row whose children went with it', async () => {
    const app = world({ server: { validate: ({ row }: any) => (row.name === 'Bad' ? 'No.' : undefined) } })
    const project = await app.projects.create({ name: 'Bad' })
    await app.tasks.create({ title: 'Child', projectId: project.key })
    await app.sync()
    const remove = await app.projects.delete(project.key, { holdMs: 5_000 })
    expect([await remove.cancel(), await app.outbox()]).toEqual([false, []])
  })

  it('brings back the rejected edit that a delete had dropped, also after a later write has left', async () => {
    const app = world({ server })
    const key = await app.existing()
    await app.tasks.update(key, { title: 'Bad' })
    await app.sync()
    await app.tasks.run('like', key)
    const remove = await app.tasks.delete(key, { holdMs: 5_000 })
    await app.sync()
    expect(await remove.cancel()).toBe(true)
    expect((await app.tasks.get(key)).data).toMatchObject({ title: 'Bad', likes: 1 })

    await app.tasks.update(key, { title: 'Good' })
    await app.sync()
    expect([await app.outbox(), app.remote.rows()]).toMatchObject([[], [{ title: 'Good', likes: 1 }]])
  })
})
