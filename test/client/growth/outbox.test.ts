import { describe, expect, it, vi } from 'vitest'
import { z } from 'zod'
import { like, record, Task } from '../../support/world.js'
import { meteredWorld } from './meter.js'

describe('a long drain', () => {
  it('stores many answers in each commit', async () => {
    const app = meteredWorld()
    await app.createMany(240)
    const { commits } = await app.costOf(app.sync)
    expect([app.remote.rows().length, await app.outbox()]).toEqual([240, []])
    expect(commits).toBeLessThan(80)
  })

  it('stores an answer soon although the requests after it hang', async () => {
    let sent = 0
    let hang = () => {}
    const hanging = new Promise<void>((resolve) => {
      hang = resolve
    })
    const app = meteredWorld()
    const fetch: typeof app.server.fetch = async (input, init) => {
      if (init?.method === 'POST' && ++sent > 10) await hanging
      return app.server.fetch(input, init)
    }
    await app.device.restart({ http: { ...app.server.http, fetch } })
    await app.createMany(40)
    const synced = app.sync()
    await expect.poll(async () => (await app.outbox()).length).toBe(30)
    hang()
    await synced
  })

  it('does not have a watched outbox read again after every commit', async () => {
    const app = meteredWorld()
    await app.createMany(600)
    const lists = record(app.client.outbox.watch())
    await expect.poll(() => lists.at(-1)?.length).toBe(600)
    const { commits } = await app.costOf(app.sync)
    await expect.poll(() => lists.at(-1)).toEqual([])
    expect(lists.filter(({ length }) => length > 300).length).toBeLessThan(commits / 4)
  })
})

describe('many actions on one row', () => {
  async function costOfLikes(count: number) {
    const apply = vi.fn(like.apply)
    const app = meteredWorld({ tasks: { actions: { like: { ...like, apply } } } })
    const key = await app.existing()
    const { charactersRead } = await app.costOf(async () => {
      for (let index = 0; index < count; index++) await app.tasks.run('like', key)
      expect((await app.tasks.get(key)).data.likes).toBe(count)
      await app.sync()
    })
    expect([app.remote.get(1)?.likes, await app.outbox()]).toEqual([count, []])
    return { read: charactersRead / count, applied: apply.mock.calls.length / count }
  }

  it('are not all read and replayed for each of them', async () => {
    const [few, many] = [await costOfLikes(100), await costOfLikes(400)]
    expect(many.read / few.read).toBeLessThan(1.3)
    expect(many.applied / few.applied).toBeLessThan(1.3)
  })

  it("follow another tab's changes to the queue, and a colleague's to the row", async () => {
    const app = meteredWorld()
    const key = await app.existing()
    const other: any = app.device.openTab()
    for (let index = 0; index < 10; index++) await app.tasks.run('like', key)
    await other.outbox.discard((await other.outbox.list())[5])
    await app.tasks.run('like', key)
    app.remote.update(1, { likes: 100 })
    await app.tasks.pull()
    expect((await app.tasks.get(key)).data.likes).toBe(110)
    await app.sync()
    expect(app.remote.get(1)?.likes).toBe(110)
  })

  it('go on once the create that the first one waits for has been confirmed', async () => {
    const app = meteredWorld()
    const key = await app.existing()
    const { key: projectId } = await app.projects.create({ name: 'New' })
    await app.tasks.update(key, { projectId })
    for (let index = 0; index < 10; index++) await app.tasks.run('like', key)
    await app.sync()
    expect([app.remote.get(1), await app.outbox()]).toMatchObject([{ projectId: 1, likes: 10 }, []])
  })
})

it('discards the children of an unsent parent without a read for each', async () => {
  const app = meteredWorld({ tasks: { schema: Task.extend({ projectId: z.string() }) } })
  const { key: projectId } = await app.projects.create({ name: 'Parent' })
  await app.createMany(300, { projectId })
  const [parent] = await app.outbox()
  const { reads } = await app.costOf(() => app.client.outbox.discard(parent!))
  expect([await app.outbox(), await app.titles()]).toEqual([[], []])
  expect(reads).toBeLessThan(10)
})
