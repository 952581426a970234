import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { record, world } from '../support/world.js'

describe('a query', () => {
  it.each([
    [{}, 'cab'],
    [{ where: { done: true } }, 'a'],
    [{ where: { done: undefined } }, 'cab'],
    [{ where: { note: null } }, 'cb'],
    [{ where: { note: { ne: 'x' } } }, 'cb'],
    [{ where: { title: { in: ['a', 'b', 'z'] } } }, 'ab'],
    [{ where: { title: { in: [] } } }, ''],
    [{ where: { likes: { gt: 1, lte: 10 } } }, 'ca'],
    [{ orderBy: { likes: 'desc' }, limit: 2 }, 'ca'],
    [{ orderBy: { done: 'asc', title: 'asc' } }, 'bca'],
  ])('%j finds %s, with and without indexes', async (query, expected) => {
    for (const indexes of [[], [['done', 'title'], ['likes'], ['note']]]) {
      const { tasks } = world({ tasks: { indexes } })
      await tasks.create({ title: 'c', likes: 10 })
      await tasks.create({ title: 'a', likes: 2, done: true, note: 'x' })
      await tasks.create({ title: 'b', likes: 1 })
      expect((await tasks.find(query)).map(({ data }: any) => data.title).join('')).toBe(expected)
    }
  })
})

describe('a live query', () => {
  it('emits only on a real change, and keeps the identity of the other rows', async () => {
    const app = world()
    const [first] = [await app.existing(), await app.existing()]
    const seen = record<any[]>(app.tasks.watch({ where: { done: false } }))
    await expect.poll(() => seen).toHaveLength(1)
    await app.tasks.pull()
    await app.tasks.create({ title: 'Elsewhere', done: true })
    await app.tasks.update(first, { title: 'Edited' })
    await expect.poll(() => seen.at(-1)![0].data.title).toBe('Edited')
    expect(seen).toHaveLength(2)
    expect(seen[1]![1]).toBe(seen[0]![1])
  })

  it('follows one row from before it exists until it is gone', async () => {
    const app = world()
    const seen = record<any>(app.tasks.watchRow({ id: 1 }))
    await app.tasks.delete(await app.existing())
    await expect.poll(() => seen.map((row) => row?.data.title)).toEqual([undefined, 'Base', undefined])
  })

  it('always ends on what a fresh read finds', async () => {
    const fields = fc.record({ likes: fc.nat(3), done: fc.boolean() })
    const where = fc.record(
      {
        done: fc.boolean(),
        likes: fc.oneof(fc.nat(3), fc.dictionary(fc.constantFrom('ne', 'gt', 'gte', 'lt', 'lte'), fc.nat(3))),
      },
      { requiredKeys: [] },
    )
    const steps = fc.array(fc.tuple(fc.constantFrom('create', 'update', 'delete'), fc.nat(), fields), { maxLength: 12 })
    const property = fc.asyncProperty(where, steps, async (where, steps) => {
      const { tasks, client } = world()
      const query = { where, orderBy: { likes: 'asc' }, limit: 2 }
      const seen = record(tasks.watch(query))
      for (const [kind, pick, data] of steps) {
        const rows = await tasks.find()
        const row = rows[pick % rows.length]
        await (kind === 'create' || !row ? tasks.create({ title: '', ...data }) : tasks[kind](row.key, data))
      }
      await expect.poll(() => seen.at(-1), { interval: 1 }).toEqual(await tasks.find(query))
      await client.close()
    })
    await fc.assert(property, { seed: 1, numRuns: 40 })
  })
})

it('close completes every stream, and later calls are refused', async () => {
  const app = world()
  const { client, tasks } = app
  const streams = [
    tasks.watch(),
    tasks.watchRow('a'),
    tasks.pager().state$,
    client.status$,
    client.events$,
    client.outbox.watch(),
  ].map((stream) => record(stream))
  await client.ready()
  await client.close()
  expect(streams.map(({ completed }) => completed)).not.toContain(false)
  await expect(tasks.create({ title: 'Late' })).rejects.toMatchObject({ code: 'closed' })
})
