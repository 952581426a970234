import { type AnyClient, collection, type Remote } from 'holdfast'
import { codec, Schema } from 'holdfast/schema'
import { beforeAll, describe, expect, it } from 'vitest'
import { headersFor } from './credentials.js'
import { emptyWorkspace, type Framework } from './framework.js'
import { connect, titlesById } from './reading.suite.js'
import { taskShapes } from './task-shapes.js'
import type { Workspace } from './workspace.js'

export const statusesOf = async (client: AnyClient) => (await client.outbox.list()).map(({ status }) => status)

/** Collections that hold only the titles of the rows at `remote`, under the name `tasks`. */
export const titlesAt = (remote: Remote) => ({
  tasks: collection({ schema: codec(Schema.Struct({ title: Schema.String })), remote }),
})

/** A client whose session is dead until `signIn` is called. `headers` go with every request. */
export async function connectSignedOut(server: Workspace, headers: Record<string, string> = {}) {
  let credentials = await server.tokens!.dead()
  const connection = await connect(server, { auth: { headers: () => ({ ...headersFor(credentials), ...headers }) } })
  async function signIn(): Promise<void> {
    credentials = await server.tokens!.live()
    await connection.client.resumeAuth()
    await connection.client.sync()
  }
  return { ...connection, signIn }
}

/** What every preset must do with its recipe. `fieldErrors` is the refusal of an empty title and a long body. */
export function describeWrites(framework: Framework, fieldErrors: Record<string, string[]>): void {
  it('gives the messages for each field of a refused write', async () => {
    const server = await emptyWorkspace(framework)
    const { client, tasks } = await connect(server)
    await tasks.create({ ...taskShapes(server).written(''), body: 'x'.repeat(101) })
    await client.sync()
    const [operation] = await client.outbox.list()
    expect(operation).toMatchObject({ status: 'permanent-failure', error: { category: 'rejected' } })
    expect(operation!.error!.fields).toEqual(fieldErrors)
  })

  it('holds every write while the session is dead, and sends them after sign-in', async () => {
    const server = await emptyWorkspace(framework)
    const { client, tasks, signIn } = await connectSignedOut(server)
    for (let task = 0; task < 20; task++) await tasks.create(taskShapes(server).written(`Task ${task}`))
    await client.sync()
    expect(await statusesOf(client)).toContain('waiting-auth')
    expect(await statusesOf(client)).not.toContain('permanent-failure')
    expect(await server.tasks()).toEqual([])

    await signIn()
    expect(await statusesOf(client)).toEqual([])
    expect(await server.tasks()).toHaveLength(20)
  })

  it('fails only the write whose permission is refused', async () => {
    const server = await emptyWorkspace(framework)
    for (const title of ['Locked', 'Open']) await server.addTask(title)
    const { client, tasks } = await connect(server)
    await tasks.pull()
    for (const row of await tasks.find({ orderBy: { title: 'asc' } })) await tasks.update(row, { body: 'Edited' })
    await client.sync()
    expect(await client.outbox.list()).toMatchObject([
      { status: 'permanent-failure', error: { category: 'rejected', httpStatus: 403 } },
    ])
    expect(await server.tasks()).toMatchObject([{ body: framework.fields.blank }, { body: 'Edited' }])
  })

  it('keeps its rows on a dead session, although the app takes a 403 to mean that a row is gone', async () => {
    const server = await emptyWorkspace(framework)
    await server.addTask('Venue')
    let credentials = await server.tokens!.live()
    const { client, tasks } = await connect(server, {
      collections: titlesAt(framework.preset('/tasks', { isGone: ({ status }) => status === 403 })),
      auth: { headers: () => headersFor(credentials) },
    })
    await tasks.pull()
    credentials = await server.tokens!.dead()
    await tasks.update((await tasks.find())[0]!, { title: 'Renamed' })
    await client.sync()
    expect(await statusesOf(client)).toEqual(['waiting-auth'])
  })
}

/** What every recipe must do with the relations between its three collections. */
export function describeRelations(framework: Framework): void {
  const { project: projectField, tags: tagsField } = framework.fields

  /** A project with the task Venue, which has the tag Old, and a client that has pulled them. */
  async function withOneTask() {
    const server = await emptyWorkspace(framework)
    const add = async (path: string, data: object) => (await server.api('POST', path, data)).id
    const ids = { old: await add('/tags', { title: 'Old' }), other: await add('/tags', { title: 'Other' }) }
    const project = await add('/projects', { title: 'Launch' })
    const task = await add('/tasks', taskShapes(server).written('Venue', project, [ids.old]))
    const { client, projects, tasks } = await connect(server)
    const tags = client.collections.tags!
    for (const rows of [projects, tags, tasks]) await rows.pull()
    const tagKey = async (title: string) => (await tags.find({ where: { title } }))[0]!.key
    return { server, client, projects, tags, tasks, tagKey, ids: { ...ids, task }, row: (await tasks.find())[0]! }
  }

  it("hides a deleted project's tasks at once, and leaves deleting them to the server", async () => {
    const { server, client, projects, tasks, row } = await withOneTask()
    await server.addTask('Unrelated')
    await tasks.pull({ fresh: true })
    await projects.delete(row.data[projectField])
    expect(await tasks.find()).toMatchObject([{ data: { title: 'Unrelated' } }])
    expect(await client.outbox.list()).toMatchObject([{ collection: 'projects' }])

    await client.sync()
    expect(await statusesOf(client)).toEqual([])
    expect(await server.tasks()).toMatchObject([{ title: 'Unrelated' }])
    expect(titlesById(await tasks.find())).toEqual(titlesById(await server.tasks()))
  })

  it('takes a deleted tag off its tasks, as the server does', async () => {
    const { server, client, tags, tasks, tagKey } = await withOneTask()
    await tags.delete(await tagKey('Old'))
    expect(await tasks.find()).toMatchObject([{ data: { [tagsField]: [] } }])
    await client.sync()
    expect(await server.tasks()).toMatchObject([{ [tagsField]: [] }])
  })

  it("merges a tag that was made offline with a colleague's change to the same task's tags", async () => {
    const { server, client, tags, tasks, row, ids } = await withOneTask()
    const { key } = await tags.create({ title: 'New' })
    await tasks.update(row, { [tagsField]: [...row.data[tagsField], key] })
    await server.editTask(ids.task, { [tagsField]: [ids.other] })
    await client.sync()
    expect(await statusesOf(client)).toEqual([])
    const [task]: any[] = await server.tasks()
    expect(new Set(task[tagsField])).toEqual(new Set([ids.other, (await tags.get(key))!.id]))
  })

  it('keeps a task and refuses its edit when a colleague has deleted the tag that it adds', async () => {
    const { server, client, tasks, tagKey, row, ids } = await withOneTask()
    await tasks.update(row, { [tagsField]: [await tagKey('Other')] })
    await server.api('DELETE', `/tags/${ids.other}`)
    await client.sync()
    expect(await client.outbox.list()).toMatchObject([{ status: 'permanent-failure', error: { category: 'rejected' } }])
    await client.outbox.settle((await client.outbox.problems())[0]!, 'theirs')
    expect(await tasks.find()).toMatchObject([{ data: row.data }])
  })
}

/** Each of `paths` lists the tasks with another kind of paging, at most five to a page, and can filter by body. */
export function describeLists(framework: Framework, paths: string[], sizedPaths: string[]): void {
  describe('with 18 tasks, of which a filter matches 12', () => {
    const params = { body: ['a', 'b'] }
    let server: Awaited<ReturnType<typeof emptyWorkspace>>
    let matching: { id: unknown; body: string }[]

    beforeAll(async () => {
      server = await emptyWorkspace(framework)
      for (let task = 0; task < 18; task++) {
        await server.api('POST', '/tasks', { title: `Task ${task}`, body: 'abc'[task % 3] })
      }
      matching = (await server.tasks()).filter(({ body }) => params.body.includes(body))
    })

    // The proxy has another origin than the one that the framework puts in its links.
    it.for(paths)('pulls those 12 from %s, and then the rest, all through a proxy', async (path) => {
      const { tasks, proxy } = await connect(server, { collections: titlesAt(framework.preset(path)) })
      await tasks.pull({ params })
      expect(titlesById(await tasks.find())).toEqual(titlesById(matching))
      expect(proxy.requests).toHaveLength(/unpaged|\/get\//.test(path) ? 1 : 3)

      await tasks.pull()
      expect(titlesById(await tasks.find())).toEqual(titlesById(await server.tasks()))
    })

    it.for(sizedPaths)("keeps a pager's page size on every page of %s", async (path) => {
      const { tasks, proxy } = await connect(server, { collections: titlesAt(framework.preset(path)) })
      const pager = tasks.pager({ params, pageSize: 2 })
      await pager.refresh()
      for (let page = 2; page <= 3; page++) await pager.append()
      pager.close()
      expect(titlesById(await tasks.find())).toEqual(titlesById(matching.slice(0, 6)))
      expect(proxy.requests).toHaveLength(3)
    })
  })
}
