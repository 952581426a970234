import { type FileStore, type Store, snapshot } from 'holdfast'
import { codec, Schema } from 'holdfast/schema'
import { sqlite } from 'holdfast/sqlite'
import { firstValueFrom, type Observable } from 'rxjs'
import { describe, expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'
import { memoryFiles } from '../../packages/sqlite/memory-files.js'
import { record, world } from '../support/world.js'

const BY_TITLE = { orderBy: { title: 'asc' } }

/** An app whose database opens only when the test says so, as a browser's does some time after the page. */
function slowApp(options: Partial<Parameters<typeof snapshot>[0]> = {}, tasks?: object) {
  const real = sqlite({ name: 'test', memory: true })
  const files = new Map<string, FileStore>()
  let opening = Promise.resolve()
  const store: Store = {
    async open(account, { onSnapshotFiles } = {}) {
      files.set(account, files.get(account) ?? memoryFiles())
      onSnapshotFiles?.(files.get(account)!)
      await opening
      return real.open(account)
    },
    erase: real.erase,
  }
  const app = world({ tasks, client: { store, plugins: [snapshot({ collections: ['tasks'], ...options })] } })
  return Object.assign(app, {
    savedText: async () => (await (await files.get('test')!.read('rows'))?.text()) ?? '',
    /** Closes the client, and starts another whose database stays closed until `open` is called. */
    async reload(changes = {}) {
      await app.client.close()
      let open = () => {}
      opening = new Promise((resolve) => {
        open = resolve
      })
      const client: any = app.device.openTab(changes)
      onTestFinished(open)
      return { client, tasks: client.collections.tasks, open: () => Promise.all([open(), client.ready()]) }
    },
  })
}

const first = (stream: Observable<any>) => firstValueFrom(stream)
const titles = (rows: any[]) => rows.map(({ data, provisional }) => data.title + (provisional ? '?' : ''))
/** Long enough for a snapshot in memory to be read. */
const aMoment = () => new Promise((resolve) => setTimeout(resolve, 20))

describe('after a reload', () => {
  it('shows the last rows as provisional, and then the stored ones', async () => {
    const app = slowApp()
    await app.existing({ title: 'Pulled' })
    await app.tasks.create({ title: 'Unsent' })
    const before = await first(app.tasks.watch(BY_TITLE))
    const { tasks, open } = await app.reload()
    const seen = record<any>(tasks.watch(BY_TITLE))
    await expect.poll(() => seen).toEqual([before.map((row: object) => ({ ...row, provisional: true }))])
    await open()
    await expect.poll(() => seen[1]).toEqual(before)
    expect(titles(await first(tasks.watch(BY_TITLE)))).toEqual(['Pulled', 'Unsent'])
  })

  it('shows included rows, one row, and the first page of a pager', async () => {
    const app = slowApp({ collections: ['tasks', 'projects'] })
    const { key: projectId } = await app.projects.create({ name: 'Harbour' })
    const { key } = await app.tasks.create({ title: 'A', projectId })
    await app.sync()
    for (const title of 'BC') await app.existing({ title })
    const withProject = { ...BY_TITLE, include: { projectId: true } }
    const tasksOf = { from: 'tasks', by: 'projectId' }
    const withTasks: any = { include: { tasks: tasksOf, count: { ...tasksOf, count: true } } }
    await Promise.all([app.tasks.watch(withProject), app.projects.watch(withTasks), app.tasks.watchRow(key)].map(first))
    const pager = app.tasks.pager({ pageSize: 2 })
    record(pager.state$)
    await pager.refresh()
    await pager.append()

    const { client, tasks, open } = await app.reload()
    const [a, b] = await first(tasks.watch(withProject))
    expect([a.related.projectId, b.related]).toMatchObject([{ data: { name: 'Harbour' }, provisional: true }, {}])
    const [{ related }] = await first(client.collections.projects.watch(withTasks))
    expect([titles(related.tasks), related.count]).toEqual([['A?'], 1])
    expect(titles([await first(tasks.watchRow(key))])).toEqual(['A?'])
    const { rows, refresh } = await first(tasks.pager({ pageSize: 2 }).state$)
    expect([titles(rows), refresh]).toEqual([['A?', 'B?'], { status: 'loading' }])
    await open()
  })

  it('decodes the rows with the schema', async () => {
    const app = slowApp({}, { schema: codec(Schema.Struct({ due: Schema.Date })), refs: undefined })
    const query = { where: { due: { gt: new Date(0) } } }
    await app.tasks.create({ due: new Date(5) })
    await first(app.tasks.watch(query))
    const { tasks, open } = await app.reload()
    expect(await first(tasks.watch(query))).toMatchObject([{ data: { due: new Date(5) }, provisional: true }])
    await open()
  })

  it.each([
    ['another query', {}, { orderBy: { title: 'desc' } }, {}],
    ['a query that `when` leaves out', { when: () => false }, BY_TITLE, {}],
    ['a collection that was not chosen', { collections: ['projects'] }, BY_TITLE, {}],
    ['another account', {}, BY_TITLE, { account: 'other' }],
    ['a release with a migration', {}, BY_TITLE, { tasks: { migrations: [(row: object) => row] } }],
    ['a schema that refuses them', {}, BY_TITLE, { tasks: { schema: z.object({ title: z.number() }) } }],
  ])('shows no provisional rows for %s', async (_, options, query, { tasks, ...changes }: any) => {
    const app = slowApp(options)
    await app.existing()
    await first(app.tasks.watch(BY_TITLE))
    const next = await app.reload({ ...changes, collections: app.collectionsWith(tasks), onError() {} })
    const seen = record(next.tasks.watch(query))
    await aMoment()
    expect(seen).toEqual([])
    await next.open()
  })

  it('checks a write on a provisional row against the stored row', async () => {
    const app = slowApp({}, { conflict: 'merge-fields' })
    for (const title of 'AB') await app.existing({ title })
    await first(app.tasks.watch(BY_TITLE))
    const { client, tasks, open } = await app.reload()
    const [a, b] = await first(tasks.watch(BY_TITLE))
    for (const id of [1, 2]) app.remote.update(id, { title: 'Theirs' })
    const writes = [tasks.update(a, { ...a.data, done: true }), tasks.update(b, { title: 'Mine' })]
    await Promise.all([open(), ...writes])
    await client.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'Theirs', done: true }, { title: 'Theirs' }])
    expect(await client.outbox.problems()).toMatchObject([{ key: b.key, contested: ['title'] }])
  })

  it("does not let an old provisional row undo this device's later edit, but lets a form undo its own", async () => {
    const app = slowApp()
    const key = await app.existing({ title: 'Old' })
    await first(app.tasks.watch(BY_TITLE))
    const between = await app.reload({ plugins: [] })
    await Promise.all([between.open(), between.tasks.update(key, { title: 'Renamed' })])
    await between.client.sync()
    await between.client.close()

    const { client, tasks, open } = await app.reload()
    const [form] = await first(tasks.watch(BY_TITLE))
    await open()
    const save = async (change: object) => {
      await tasks.update(form, { ...form.data, ...change })
      await client.sync()
      return app.remote.get(1)
    }
    expect([form.data.title, await save({ done: true })]).toMatchObject(['Old', { title: 'Renamed', done: true }])
    expect(await save({ done: false })).toMatchObject({ title: 'Renamed', done: false })
  })

  it('leaves out a row that no longer matches, and a parent that it no longer has', async () => {
    const app = slowApp()
    const { key: projectId } = await app.projects.create({ name: 'Harbour' })
    const [moved, done] = await Promise.all(['A', 'B'].map((title) => app.tasks.create({ title, projectId })))
    const query = { where: { done: false }, include: { projectId: true } }
    await first(app.tasks.watch(query))
    await Promise.all([app.tasks.update(moved.key, { projectId: null }), app.tasks.update(done.key, { done: true })])
    const { tasks, open } = await app.reload()
    const rows = await first(tasks.watch(query))
    expect([titles(rows), rows[0].related]).toEqual([['A?'], { projectId: undefined }])
    await open()
  })
})

describe('the file', () => {
  it("keeps another tab's results, and keeps them up to date after that tab has closed", async () => {
    const app = slowApp()
    const key = await app.existing({ title: 'Old' })
    const other: any = app.device.openTab()
    await first(other.collections.tasks.watch(BY_TITLE))
    await other.close()
    await first(app.tasks.watch({ where: { done: true } }))
    await app.tasks.update(key, { title: 'New' })
    const { tasks, open } = await app.reload()
    expect(titles(await first(tasks.watch(BY_TITLE)))).toEqual(['New?'])
    await open()
  })

  it('follows edits and deletes while the query is not open, also those of another tab', async () => {
    const app = slowApp()
    const [edited, deleted] = [
      await app.existing({ title: 'Old secret' }),
      await app.existing({ title: 'Gone secret' }),
    ]
    await first(app.tasks.watch(BY_TITLE))
    await expect.poll(app.savedText).toMatch(/Gone secret.*Old secret|Old secret.*Gone secret/)
    await app.tasks.update(edited, { title: 'New' })
    await app.device.openTab({ plugins: [] }).collections.tasks.delete(deleted)
    await expect.poll(app.savedText).toMatch(/^(?!.*secret).*New/)
  })

  it('keeps the queries that the visit started with, however many follow', async () => {
    const app = slowApp()
    await app.existing()
    const visit = await app.reload()
    await Promise.all([first(visit.tasks.watch(BY_TITLE)), visit.open()])
    for (let limit = 1; limit <= 40; limit++) await first(visit.tasks.watch({ limit }))
    await visit.client.close()
    expect(JSON.parse(await app.savedText()).results).toHaveLength(16)
    const { tasks, open } = await app.reload()
    for (const query of [BY_TITLE, { limit: 40 }]) expect(titles(await first(tasks.watch(query)))).toEqual(['Base?'])
    await open()
  })

  it('holds at most maxRows of a result, and no result with a very large row', async () => {
    const app = slowApp({ maxRows: 2 })
    for (const title of ['A', 'B', 'Cut off']) await app.tasks.create({ title })
    const { key } = await app.tasks.create({ title: 'Huge', note: 'x'.repeat(30_000) })
    await Promise.all([app.tasks.watch(BY_TITLE), app.tasks.watchRow(key)].map(first))
    const { tasks, open } = await app.reload()
    expect(titles(await first(tasks.watch(BY_TITLE)))).toEqual(['A?', 'B?'])
    expect(await app.savedText()).not.toMatch(/Cut off|Huge/)
    await open()
  })

  it.each(['keep', 'discard'] as const)("goes at a logout with unsent: '%s'", async (unsent) => {
    const app = slowApp()
    await app.tasks.create({ title: 'Private' })
    record(app.tasks.watch())
    await expect.poll(app.savedText).toContain('Private')
    await app.tasks.create({ title: 'Not saved yet' })
    await app.client.logout({ unsent })
    expect(await app.savedText()).toBe('')
  })
})

it('refuses options that it cannot use', () => {
  const invalid = expect.objectContaining({ code: 'invalid-config' })
  expect(() => snapshot({} as any)).toThrow(invalid)
  expect(() => snapshot({ collections: [], maxRows: 0 })).toThrow(invalid)
  expect(() => slowApp({ collections: ['taks'] })).toThrow("taks must be one of the client's collections")
})
