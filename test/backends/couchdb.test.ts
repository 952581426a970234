import { beforeAll, describe, expect, it } from 'vitest'
import { headerArguments, probe } from '../../packages/cli/probe/probe.suite.js'
import { tasks as taskCollection } from './recipes/couchdb.js'
import { files } from './recipes/couchdb-files.js'
import { awkwardFile, expectStored, fetchFile, isUpload, itCarriesFiles, openDevice } from './story/files.suite.js'
import { probeWrites, withTasks } from './story/probe.suite.js'
import { connect, describePaging, titlesById } from './story/reading.suite.js'
import { survivesTheStory } from './story/story.suite.js'
import { jsonApi, type Workspace } from './story/workspace.js'
import { startCouchDb } from './support/couchdb.js'

const VALIDATION = `function (doc) { if (!doc._deleted && !doc.title) throw { forbidden: 'A title is required.' } }`

let couch: Awaited<ReturnType<typeof startCouchDb>>

beforeAll(async () => {
  couch = await startCouchDb()
  return couch.stop
})

async function createDatabases() {
  const api = jsonApi(couch.directUrl, couch.headers)
  const existing: string[] = await api('GET', '/_all_dbs')
  for (const name of ['projects', 'tasks']) {
    if (existing.includes(name)) await api('DELETE', `/${name}`)
    await api('PUT', `/${name}`)
    await api('PUT', `/${name}/_security`, { members: { names: ['device'] } })
  }
  await api('PUT', '/tasks/_design/rules', { validate_doc_update: VALIDATION })

  const list = async (name: string): Promise<any[]> =>
    (await api('POST', `/${name}/_find`, { selector: {}, limit: 1000 })).docs.map(({ _id, _rev, ...fields }) => ({
      id: _id,
      ...fields,
    }))
  const editTask = async (id: unknown, change: object) =>
    api('PUT', `/tasks/${id}`, { ...(await api('GET', `/tasks/${id}`)), ...change })

  const workspace: Workspace = {
    recipe: 'couchdb',
    baseUrl: couch.url,
    tokens: { live: async () => couch.token('device', 3600), dead: async () => couch.token('device', -3600) },
    projects: () => list('projects'),
    tasks: () => list('tasks'),
    addTask: async (title) => (await api('POST', '/tasks', { title, body: '' })).id,
    editTask,
    deleteTask: (id) => editTask(id, { _deleted: true }),
  }
  return { ...workspace, api }
}

it('stands behind an nginx that gzips responses and so weakens their ETags', async () => {
  const id = await (await createDatabases()).addTask('Venue')
  const response = await fetch(`${couch.url}/tasks/${id}`, { headers: couch.headers })
  const { _rev } = await response.json()
  expect(Object.fromEntries(response.headers)).toMatchObject({ 'content-encoding': 'gzip', etag: `W/"${_rev}"` })
})

it('survives a day offline, a kill and a bad return', async () => {
  await survivesTheStory(await createDatabases(), { httpStatus: 403, message: 'A title is required.' })
})

it("merges with a colleague's edit that lands while the write is on its way, and keeps unknown fields", async () => {
  const server = await createDatabases()
  const id = await server.addTask('Venue')
  const { client, proxy, tasks } = await connect(server)
  await tasks.pull()
  await tasks.update((await tasks.get({ id }))!.key, { title: 'Venue by the river' })

  const write = proxy.holdRequest(({ method }) => method === 'PUT')
  const synced = client.sync()
  await write.reached
  await server.editTask(id, { body: 'With a terrace', colour: 'blue' } as object)
  write.release()
  await synced

  expect(proxy.requests.filter(({ method }) => method === 'PUT').map(({ status }) => status)).toEqual([409, 201])
  expect(await server.tasks()).toEqual([{ id, title: 'Venue by the river', body: 'With a terrace', colour: 'blue' }])
})

it('follows _changes in batches, resumes after a lost response, and then gets only edits and deletions', async () => {
  const server = await createDatabases()
  const docs = Array.from({ length: 450 }, (_, index) => ({ _id: `a/${index}`, title: `Task ${index}`, body: '' }))
  await server.api('POST', '/tasks/_bulk_docs', { docs })
  const { client, proxy, tasks } = await connect(server)

  proxy.loseResponse(({ path }) => path.includes('since='))
  await expect(tasks.pull()).rejects.toMatchObject({ code: 'request-failed' })
  expect((await tasks.find()).length).toBeGreaterThanOrEqual(199)
  await tasks.pull()
  expect(titlesById(await tasks.find())).toEqual(titlesById(await server.tasks()))
  const [first, lost, resumed, last, ...others] = proxy.requests.splice(0).map(({ path }) => path)
  expect([new Set([first, lost, last]).size, resumed, others]).toEqual([3, lost, []])

  await server.editTask(encodeURIComponent('a/1'), { title: 'Renamed' })
  await server.deleteTask(encodeURIComponent('a/2'))
  await server.addTask('New')
  const events: object[] = []
  client.events$.subscribe((event) => events.push(event))
  await tasks.pull()
  expect(await tasks.get({ id: 'a/2' })).toBeUndefined()
  expect(titlesById(await tasks.find())).toEqual(titlesById(await server.tasks()))
  expect(events).toContainEqual(expect.objectContaining({ type: 'pull-finished', items: 3 }))
  expect(proxy.requests).toHaveLength(1)
})

describePaging(createDatabases, 103)

describe('files as attachments', () => {
  async function createServer() {
    const workspace = await createDatabases()
    const photoOf = (id: string) => fetchFile(`${couch.directUrl}/tasks/${id}/photo`, couch.headers)
    const withPhoto = async ({ id, _attachments }: any) => ({ id, photo: _attachments && (await photoOf(id)) })
    return {
      ...workspace,
      collections: { rows: { ...taskCollection, refs: {}, files } },
      draft: { title: 'Leak', body: '' },
      rows: async () => Promise.all((await workspace.tasks()).map(withPhoto)),
    }
  }

  itCarriesFiles(createServer)

  it("keeps the attachment and a colleague's edit when a PUT of the document is queued behind the upload", async () => {
    const server = await createServer()
    const device = await openDevice(server)
    const photo = awkwardFile()
    const { key } = await device.rows().create(server.draft, { files: { photo } })
    const upload = device.proxy.holdRequest(isUpload)
    const synced = device.client().sync()
    await upload.reached
    await device.rows().update(key, { title: 'Edited' })
    await server.editTask((await server.tasks())[0]!.id, { body: 'Theirs' })
    upload.release()
    await synced

    expect(await device.settle()).toEqual([])
    expect(device.uploads()).toEqual([409, 201])
    expect(await server.tasks()).toMatchObject([{ title: 'Edited', body: 'Theirs' }])
    await expectStored(server, photo)
  })
})

it('is found by the probe to check _rev behind weak ETags, once it is told where the list is', async () => {
  const server = await withTasks(await createDatabases())
  const { stderr } = await probe(`${couch.url}/tasks`, ...headerArguments(couch.headers))
  expect(stderr).toMatch(/invalid-response: The answer is not a list.* name it with --list/)

  // _all_docs would list the design document as if it were a task.
  await server.api('DELETE', `/tasks/_design/rules?rev=${(await server.api('GET', '/tasks/_design/rules'))._rev}`)
  const { report, code } = await probeWrites(server, '/tasks', ['--list', '_all_docs?include_docs=true'], {
    include_docs: true,
  })
  expect(report).toContain('A row has a weak ETag')
  expect(report).toContain('holds 2. Nothing is overwritten unasked')
  for (const option of ["idField: '_id'", "ids: 'client'", "etag({ field: '_rev' })", "update: 'PUT'", 'classify']) {
    expect(code).toContain(option)
  }
})
