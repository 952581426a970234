import { collection, local } from 'holdfast'
import { describe, expect, it } from 'vitest'
import { record, Task, world } from '../support/world.js'

const drafts = () => world({ tasks: { remote: local() } })

describe('a local collection', () => {
  it('keeps confirmed rows across a restart, with no operation and no request', async () => {
    const app = drafts()
    const write = await app.tasks.create({ title: 'Draft' })
    await app.tasks.update(write.key, { note: 'Note' })
    await app.tasks.run('like', write.key)
    await app.tasks.delete((await app.tasks.create({ title: 'Gone' })).key)
    expect([await write.outcome(), await write.cancel(), await app.outbox()]).toEqual(['confirmed', false, []])

    await app.device.crash()
    await Promise.all([app.sync(), app.tasks.pull(), app.tasks.pullRow(write.key)])
    expect(await app.tasks.find()).toMatchObject([
      { data: { title: 'Draft', note: 'Note', likes: 1 }, sync: { status: 'confirmed' } },
    ])
    expect(app.server.requests).toEqual([])
  })

  it('takes an id, as for a setting, and again after a delete', async () => {
    const app = drafts()
    const { key } = await app.tasks.create({ title: 'Dark' }, { id: 'theme' })
    await expect(app.tasks.create({ title: 'Light' }, { id: 'theme' })).rejects.toMatchObject({ code: 'invalid-data' })
    const row = await app.tasks.get(key)
    await app.tasks.delete(row)
    await expect(app.tasks.update(row, { title: 'Late' })).rejects.toMatchObject({ code: 'not-found' })
    await app.tasks.create({ title: 'Light' }, { id: 'theme' })
    expect((await app.tasks.get({ id: 'theme' })).data.title).toBe('Light')
  })

  it('lets a form put a value back', async () => {
    const app = drafts()
    const form = await app.tasks.get((await app.tasks.create({ title: 'A' })).key)
    for (const title of ['B', 'A']) await app.tasks.update(form, { title })
    expect(await app.titles()).toEqual(['A'])
  })

  it('shares a transaction with a row that is sent, and may refer to it', async () => {
    const app = drafts()
    const [project, draft] = await app.client.transaction(({ projects, tasks }: any) => {
      tasks.create({ title: 'Draft', projectId: projects.create({ name: 'Project' }).key })
    })
    await app.sync()
    expect([(await app.tasks.get(draft!.key)).data.projectId, app.writes().length]).toEqual([project!.key, 1])
  })

  it('is paged from the database', async () => {
    const app = drafts()
    for (const title of ['C', 'A', 'B']) await app.tasks.create({ title })
    const pager = app.tasks.pager({ pageSize: 2, orderBy: { title: 'asc' } })
    const states = record<any>(pager.state$)
    const shown = () => [states.at(-1).rows.map(({ data }: any) => data.title), states.at(-1).append.endReached]
    await pager.refresh()
    expect(shown()).toEqual([['A', 'B'], false])
    await pager.append()
    expect(shown()).toEqual([['A', 'B', 'C'], true])
  })

  it.each([
    ['keep', ['Draft']],
    ['refuse', []],
  ])("after a logout with unsent: '%s' has %j", async (unsent, titles) => {
    const app = drafts()
    await app.tasks.create({ title: 'Draft' })
    await app.client.logout({ unsent: unsent as 'keep' })
    await app.device.restart()
    expect(await app.titles()).toEqual(titles)
  })

  it('cannot be referred to by a row that is sent', async () => {
    const app = world()
    const collections = { ...app.collectionsWith(), projects: collection<any>({ schema: Task, remote: local() }) }
    expect(() => app.device.openTab({ collections })).toThrow(/tasks.refs.projectId.*projects is local/)
  })
})
