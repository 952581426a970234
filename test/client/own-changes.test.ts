import { readBeforeWrite } from 'holdfast/rest'
import { expect, it } from 'vitest'
import { z } from 'zod'
import { like, world } from '../support/world.js'

const trimming = ({ row }: any) => ({ title: row.title.trim() })

it('does not take a lagging read for a conflict when the server has trimmed the text', async () => {
  const app = world({
    server: { writeAnswer: 'receipt', readLagMs: 3_000, derive: trimming },
    tasks: { conflict: 'manual' },
  })
  app.remote.create({ title: 'Base', done: false, likes: 0 })
  app.clock.advance(3_000)
  await app.tasks.pull()
  const { key } = await app.tasks.get({ id: 1 })
  await app.tasks.update(key, { title: 'Milk ' })
  await app.sync()
  app.clock.advance(3_000)
  await app.tasks.run('like', key)
  await app.sync()
  expect((await app.tasks.get(key)).data.likes).toBe(1)
})

it('lets a form save again after a create whose answer was lost and whose text was trimmed', async () => {
  const app = world({ server: { ids: 'client', derive: trimming } })
  const { key } = await app.tasks.create({ title: 'Milk ' })
  const form = await app.tasks.get(key)
  app.server.loseResponse({ match: 'POST' })
  await app.sync()
  await app.sync()
  await app.tasks.update(form, { title: 'Bread' })
  await app.sync()
  expect([await app.outbox(), app.remote.rows()[0]!.title]).toEqual([[], 'Bread'])
})

it('never goes back to the result of an earlier write, after a lagging read has replaced it', async () => {
  const app = world({ server: { versions: false, derive: ({ row }) => ({ edits: (row.edits ?? 0) + 1 }) } })
  const key = await app.existing()
  const unseen = app.remote.update(1, { note: 'Theirs' })
  await app.tasks.update(key, { title: 'First' })
  await app.sync()
  const [first] = app.remote.rows()
  app.server.answer({ status: 200, body: [unseen] }, { match: 'GET' })
  await app.tasks.pull()

  app.clock.advance(61_000)
  await app.tasks.update(key, { title: 'Second' })
  await app.sync()
  app.server.answer({ status: 200, body: [first] }, { match: 'GET' })
  app.server.answer({ status: 200, body: first }, { match: 'GET' })
  await app.tasks.pull()
  expect(await app.titles()).toEqual(['Second'])
})

it("keeps the user's version of a row valid when an answer brings a colleague's change", async () => {
  const schema = z
    .object({ title: z.string(), start: z.number(), end: z.number() })
    .refine(({ start, end }) => start <= end)
  const app = world({
    server: { versions: false },
    rest: { version: readBeforeWrite() },
    tasks: { schema, refs: {}, actions: {} },
  })
  const key = await app.existing({ start: 0, end: 10 })
  await app.tasks.update(key, { title: 'Mine' })
  const held = app.server.holdRequest({ match: 'PATCH' })
  const syncing = app.sync()
  await held.reached
  await app.tasks.update(key, { start: 8 })
  app.remote.update(1, { end: 5 })
  held.release()
  await syncing
  expect((await app.only()).conflict?.mine).toEqual({ title: 'Mine', start: 8, end: 10 })
})

it('keeps an edit behind an action that was repeated after a pull had brought its effect', async () => {
  const app = world({ tasks: { conflict: 'server-wins', actions: { like: { ...like, write: 'online-only' } } } })
  const key = await app.existing()
  app.server.loseResponse({ match: 'POST' })
  await expect(app.tasks.run('like', key)).rejects.toMatchObject({ code: 'outcome-unknown' })
  await app.tasks.update(key, { title: 'Mine' })
  await app.tasks.pull()
  await app.client.outbox.resolve((await app.outbox())[0]!, 'mine')
  await app.sync()
  expect(app.remote.rows()).toMatchObject([{ title: 'Mine', likes: 1 }])
})

it('sends a delete behind an edit whose trimmed text a pull brought before its empty answer', async () => {
  const app = world({ server: { writeAnswer: 'empty', derive: trimming } })
  const key = await app.existing()
  await app.tasks.update(key, { title: 'Milk ' })
  app.server.loseResponse({ match: 'PATCH' })
  await app.sync()
  await app.tasks.delete(key)
  await app.tasks.pull()
  app.server.answer({ status: 500 }, { match: 'GET /tasks/1' })
  await app.sync()
  await app.sync()
  expect([await app.outbox(), app.remote.rows()]).toEqual([[], []])
})

it("lets an old form save over this device's edit that a pull brought before its answer", async () => {
  const app = world({ server: { versions: false }, tasks: { conflict: 'server-wins' } })
  const form = await app.tasks.get(await app.existing())
  await app.tasks.update(form.key, { title: 'First' })
  app.server.loseResponse({ match: 'PATCH' })
  await app.sync()
  await app.tasks.pull()
  await app.sync()
  await app.tasks.update(form, { title: 'Second' })
  await app.sync()
  expect(app.remote.rows()).toMatchObject([{ title: 'Second' }])
})

it('knows the row of a corrected create although the server has trimmed its first text', async () => {
  const app = world({ server: { ids: 'client', derive: trimming }, tasks: { maxAttempts: 1 } })
  const { key } = await app.tasks.create({ title: 'First ' })
  app.server.answer({ status: 500 }, { match: 'POST', applied: true })
  await app.sync()
  await app.tasks.update(key, { title: 'Second' })
  await app.sync()
  expect([await app.outbox(), app.remote.rows()]).toMatchObject([[], [{ title: 'Second' }]])
})
