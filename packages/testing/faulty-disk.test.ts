import { collection } from 'holdfast'
import { describe, expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'
import { fakeServer, testDevice } from './index.js'

async function setUp() {
  const server = fakeServer({ idempotency: false, changes: false })
  const tasks = collection({ schema: z.object({ title: z.string() }), remote: server.remote('tasks') })
  const device = testDevice({ collections: { tasks }, http: server.http })
  onTestFinished(device.close)
  // The client's own first commits are over after this.
  await device.client.sync()
  return {
    server,
    device,
    create: (title: string) => device.client.collections.tasks.create({ title }),
    titles: async () => (await device.client.collections.tasks.find()).map(({ data }) => data.title),
  }
}

describe("a test device's disk", () => {
  it('fails the commits that it is aimed at, and no others', async () => {
    const { device, create, titles } = await setUp()
    device.disk.failCommit({ skip: 1, times: 2 })
    const results = []
    for (const title of 'abcd')
      results.push(
        await create(title).then(
          () => 'saved',
          (error) => error.code,
        ),
      )
    expect(results).toEqual(['saved', 'storage-full', 'storage-full', 'saved'])
    expect(await titles()).toEqual(['a', 'd'])
  })

  it('stays full until its faults are cleared', async () => {
    const { device, create, titles } = await setUp()
    device.disk.failCommit({ times: Infinity })
    for (const title of 'ab') await expect(create(title)).rejects.toMatchObject({ code: 'storage-full' })
    device.disk.clearFaults()
    await create('c')
    expect(await titles()).toEqual(['c'])
  })

  it('holds a commit, and the reads behind it', async () => {
    const { device, create, titles } = await setUp()
    const hold = device.disk.holdCommit()
    const saving = create('a')
    await hold.reached
    const reading = titles()
    hold.release()
    await saving
    expect(await reading).toEqual(['a'])
  })

  it.each([
    [false, []],
    [true, ['a']],
  ])('crashes at a commit (applied: %s)', async (applied, kept) => {
    const { device, create, titles } = await setUp()
    const crashed = device.disk.crashAtCommit({ applied })
    await expect(create('a')).rejects.toMatchObject({ code: 'closed' })
    await crashed
    await device.restart()
    expect(await titles()).toEqual(kept)
  })

  it('loses a commit that is held when the device crashes', async () => {
    const { device, create, titles } = await setUp()
    const hold = device.disk.holdCommit()
    const saving = create('a').catch((error) => error.code)
    await hold.reached
    await device.crash()
    expect([await saving, await titles()]).toEqual(['closed', []])
  })

  it('leaves the next client to find a request that was in flight, and ends the other tabs', async () => {
    const { server, device, create } = await setUp()
    const tab = device.openTab()
    await create('a')
    const hold = server.holdResponse({ match: 'POST' })
    const syncing = device.client.sync().catch(() => {})
    await hold.reached
    await device.crash()
    await syncing
    await device.client.sync()
    expect(await device.client.outbox.list()).toMatchObject([{ conflict: { reason: 'outcome-unknown' } }])
    await expect(tab.ready()).rejects.toMatchObject({ code: 'closed' })
  })
})
