import { beforeAll, describe, expect, it } from 'vitest'
import { tasks as taskCollection } from './recipes/gitea.js'
import { files } from './recipes/gitea-files.js'
import { awkwardFile, expectStored, fetchFile, isUpload, itCarriesFiles, openDevice } from './story/files.suite.js'
import { probeWrites, withTasks } from './story/probe.suite.js'
import { connect, describePaging, titlesById } from './story/reading.suite.js'
import { survivesTheStory } from './story/story.suite.js'
import { jsonApi, type Workspace } from './story/workspace.js'
import { startGitea } from './support/gitea.js'

let gitea: Awaited<ReturnType<typeof startGitea>>

beforeAll(async () => {
  gitea = await startGitea()
  return gitea.stop
})

async function createRepository() {
  const headers = { Authorization: `Bearer ${(await gitea.createToken()).value}` }
  const name = crypto.randomUUID()
  await jsonApi(gitea.url, headers)('POST', '/api/v1/user/repos', { name, private: true })
  const baseUrl = `${gitea.url}/api/v1/repos/${gitea.username}/${name}`
  const api = jsonApi(baseUrl, headers)

  async function list(path: string, page = 1): Promise<any[]> {
    const items = await api('GET', `${path}?state=all&limit=50&page=${page}`)
    return items.length < 50 ? items : [...items, ...(await list(path, page + 1))]
  }

  const workspace: Workspace = {
    recipe: 'gitea',
    baseUrl,
    tokens: {
      live: async () => (await gitea.createToken()).value,
      async dead() {
        const token = await gitea.createToken()
        await gitea.revokeToken(token)
        return token.value
      },
    },
    projects: () => list('/milestones'),
    tasks: async () =>
      (await list('/issues')).map(({ number, title, body, milestone }) => ({
        id: number,
        title,
        body,
        projectId: milestone?.id,
      })),
    addTask: async (title) => (await api('POST', '/issues', { title })).number,
    editTask: (id, change) => api('PATCH', `/issues/${id}`, change),
    deleteTask: (id) => api('DELETE', `/issues/${id}`),
  }
  return { ...workspace, api, headers }
}

it('survives a day offline, a kill and a bad return', async () => {
  await survivesTheStory(await createRepository(), { httpStatus: 422, message: '[Title]: Required' })
})

it('asks which issue a lost create made when two have its title, and adopts it under the same key', async () => {
  const server = await createRepository()
  await server.addTask('Venue')
  const { client, proxy, tasks } = await connect(server)
  const { key } = await tasks.create({ title: 'Venue', body: 'Mine' })
  proxy.loseResponse(({ method }) => method === 'POST')
  await client.sync()
  await client.sync()
  await tasks.pull()
  const [operation] = await client.outbox.list()
  expect(operation).toMatchObject({ key, status: 'conflict', conflict: { reason: 'outcome-unknown' } })

  const [made] = await tasks.find({ where: { body: 'Mine' } }).then((rows) => rows.filter(({ id }) => id !== undefined))
  await client.outbox.resolve(operation!, { adopt: made!.id! })
  expect(await client.outbox.list()).toEqual([])
  expect(await tasks.find({ where: { body: 'Mine' } })).toMatchObject([{ key, id: 2, sync: { status: 'confirmed' } }])
  expect(await server.tasks()).toMatchObject([{ id: 2, body: 'Mine' }, { id: 1 }])
})

describePaging(createRepository, 53)

it('pulls numbered pages although Gitea caps their size, closed rows included', async () => {
  const server = await createRepository()
  for (let count = 0; count < 53; count++) {
    await server.api('POST', '/milestones', { title: `Project ${count}`, state: count % 2 ? 'closed' : 'open' })
  }
  await server.api('POST', '/issues', { title: 'Done', closed: true })
  const { projects, tasks } = await connect(server)
  await Promise.all([projects.pull(), tasks.pull()])
  expect(await tasks.find()).toMatchObject([{ data: { title: 'Done' } }])
  expect(await projects.find()).toHaveLength(53)
  expect(titlesById(await projects.find())).toEqual(titlesById(await server.projects()))
})

it('takes a task out of its project', async () => {
  const server = await createRepository()
  const { client, projects, tasks } = await connect(server)
  const project = await projects.create({ title: 'Launch' })
  const task = await tasks.create({ title: 'Venue', body: '', projectId: project.key })
  await client.sync()
  expect(await server.tasks()).toMatchObject([{ projectId: expect.any(Number) }])

  await tasks.update(task.key, { projectId: undefined })
  await client.sync()
  expect(await server.tasks()).toMatchObject([{ projectId: undefined }])
})

describe('files as assets of an issue', () => {
  async function createServer() {
    const repository = await createRepository()
    async function withPhoto({ id }: { id: string | number }) {
      const asset = (await repository.api('GET', `/issues/${id}/assets`)).at(-1)
      return { id, photo: asset && (await fetchFile(asset.browser_download_url, repository.headers)) }
    }
    return {
      ...repository,
      collections: { rows: { ...taskCollection, refs: {}, files } },
      draft: { title: 'Leak', body: '' },
      rows: async () => Promise.all((await repository.tasks()).map(withPhoto)),
    }
  }

  itCarriesFiles(createServer)

  it('makes one issue with one asset when the answers to both are lost', async () => {
    const server = await createServer()
    const device = await openDevice(server)
    const photo = awkwardFile()
    await device.rows().create(server.draft, { files: { photo } })
    device.proxy.loseResponse(({ method }) => method === 'POST')
    device.proxy.loseResponse(isUpload)
    expect(await device.settle()).toEqual([])
    expect(await server.api('GET', '/issues/1/assets')).toMatchObject([{ name: expect.stringContaining('写真.png') }])
    await expectStored(server, photo)
  })

  it('keeps a file of a type that Gitea refuses, with the reason', async () => {
    const server = await createServer()
    const device = await openDevice(server)
    const { key } = await device.rows().create(server.draft, { files: { photo: new File(['mine'], 'setup.exe') } })
    expect(await device.settle()).toMatchObject([{ status: 'permanent-failure', error: { httpStatus: 422 } }])
    expect(await (await device.rows().readFile(key, 'photo')).text()).toBe('mine')
    await expectStored(server, undefined)
  })
})

it('is found by the probe to name an issue by its number, and not by its id', async () => {
  // An issue in another repository makes the ids differ from the numbers.
  await (await createRepository()).addTask('Elsewhere')
  const { report, code } = await probeWrites(await withTasks(await createRepository()), '/issues')
  expect(report).toContain('reached by the Link header')
  expect(code).toContain("idField: 'number'")
  expect(code).toContain('version: readBeforeWrite()')
  expect(code).not.toMatch(/idempotency|ids:/)
})
