import { execFileSync } from 'node:child_process'
import { describe, expect, it } from 'vitest'
import { record } from '../../support/world.js'
import { meteredWorld } from './meter.js'

const ONE_PAGE = { server: { paging: false }, rest: { unlisted: 'remove' } } as const

describe('a page of thousands of rows', () => {
  it('is stored whole and in order, with references to rows that have not been pulled, and a write in between', async () => {
    const app = meteredWorld(ONE_PAGE)
    app.fillServer(2500, (index) => ({ projectId: 1 + (index % 3) }))
    const counts = record<number>(app.tasks.watchCount())
    const pulled = app.tasks.pull()
    await app.tasks.create({ title: 'Mine' })
    await pulled
    const rows = (await app.tasks.find()).filter(({ id }: any) => id)
    expect(rows.map(({ id }: any) => id)).toEqual(app.remote.rows().map(({ id }) => id))
    expect(new Set(rows.map(({ data }: any) => data.projectId)).size).toBe(3)
    expect(counts.at(-1)).toBe(2501)
  })

  it('is not taken for stored if one of its commits fails', async () => {
    const app = meteredWorld({ server: { changes: true, pageSize: 2500 } })
    app.fillServer(2500)
    const failing = app.tasks.watchCount().subscribe((count: number) => count === 500 && app.device.disk.failCommit())
    await expect(app.tasks.pull()).rejects.toMatchObject({ code: expect.stringMatching(/^storage-/) })
    failing.unsubscribe()
    expect(await app.tasks.count()).toBeLessThan(2500)
    await app.tasks.pull()
    expect(await app.tasks.count()).toBe(2500)
  })
})

describe('pulling unchanged rows', () => {
  it('neither reads nor writes them, and after a restart still does not write them', async () => {
    const app = meteredWorld({ rest: { unlisted: 'remove' } })
    app.fillServer(600)
    const first = await app.costOf(() => app.tasks.pull())
    const again = await app.costOf(() => app.tasks.pull())
    await app.device.restart()
    const restarted = await app.costOf(() => app.tasks.pull())
    expect(await app.tasks.count()).toBe(600)
    expect(again.commits).toBeLessThan(first.commits)
    expect(again.charactersRead).toBeLessThan(restarted.charactersRead / 10)
    for (const { charactersWritten } of [again, restarted])
      expect(charactersWritten).toBeLessThan(first.charactersWritten / 10)
  })

  it('still removes a row that the list lacks, and brings back one that it has again', async () => {
    const app = meteredWorld(ONE_PAGE)
    let list = [1, 2].map((id) => ({ id, title: `Task ${id}` }))
    const fetch = async () => Response.json(list)
    await app.device.restart({ http: { ...app.server.http, fetch } })
    const whole = list
    for (list of [whole, whole, whole.slice(1), whole, whole, [{ id: 1, title: 'Other' }, whole[1]!], whole]) {
      await app.tasks.pull()
      expect(await app.titles()).toEqual(list.map(({ title }) => title))
    }
  })

  it.each(['the same client', 'a restarted client'])(
    'keeps an older answer from replacing them, in %s',
    async (who) => {
      const app = meteredWorld({ server: { versions: false } })
      const key = await app.existing({ title: 'A' })
      if (who !== 'the same client') await app.device.restart()
      app.remote.update(1, { title: 'B' })
      const held = app.server.holdResponse()
      const older = app.tasks.pullRow(key)
      await held.reached
      app.remote.update(1, { title: 'A' })
      await app.tasks.pull()
      held.release()
      await older
      expect(await app.titles()).toEqual(['A'])
    },
  )

  it('lets a new schema read them again', async () => {
    const app = meteredWorld()
    await app.existing({ title: 'quiet' })
    const fromServer = (item: any) => ({ ...item, title: item.title.toUpperCase() })
    await app.device.restart({ collections: app.collectionsWith({}, { fromServer }) })
    await app.tasks.pull()
    expect(await app.titles()).toEqual(['QUIET'])
  })
})

describe('a pull beside creates that are being retried', () => {
  async function retrying(creates: number) {
    const app = meteredWorld()
    await app.createMany(creates)
    app.server.answer({ status: 500 }, { match: 'POST', times: creates })
    await app.sync()
    return app
  }

  it('does not read them for each page', async () => {
    const read = async (pages: number) => {
      const app = await retrying(100)
      app.fillServer(100 * pages)
      return (await app.costOf(() => app.tasks.pull())).charactersRead
    }
    expect((await read(8)) / (await read(1))).toBeLessThan(1.3)
  })

  it("hides a create's own row on a late page", async () => {
    const app = await retrying(20)
    app.fillServer(300)
    app.remote.create({ title: ' MINE  7', done: false, likes: 0 })
    await app.tasks.pull()
    expect(await app.tasks.count()).toBe(320)
  })
})

it('follows writes under a large watch without reading', async () => {
  const app = meteredWorld()
  app.fillServer(300, (index) => ({ likes: index % 7 }))
  await app.tasks.pull()
  const query = { where: { done: false }, orderBy: { likes: 'desc' } }
  const results = record<any[]>(app.tasks.watch(query))
  const [edited, moved, hidden] = await app.tasks.find({ ...query, offset: 100 })
  const { charactersRead } = await app.costOf(async () => {
    await app.tasks.create({ title: 'New', likes: 3 })
    await app.tasks.update(edited, { title: 'Edited' })
    await app.tasks.update(moved, { likes: 3 })
    await app.tasks.update(hidden, { done: true })
  })
  expect(results.at(-1)).toEqual(await app.tasks.find(query))
  expect(charactersRead).toBeLessThan(3000)
})

it('stores a million empty objects and refuses ten million, within a heap of 256 MB', () => {
  const script = `${import.meta.dirname}/bloated-responses.ts`
  const options = ['--max-old-space-size=256', '--import', 'tsx']
  expect(
    execFileSync(process.execPath, [...options, script], { encoding: 'utf8' })
      .trim()
      .split('\n'),
  ).toEqual(['stored 1000', 'stored 1', 'stored 5000', 'stored 500', 'limit-exceeded'])
})
