import { afterAll, expect, it } from 'vitest'
import { startJsonServer } from '../support/json-server.js'
import { probeWrites, withTasks } from './story/probe.suite.js'
import { describePaging } from './story/reading.suite.js'
import { survivesTheStory } from './story/story.suite.js'
import { jsonApi, type Workspace } from './story/workspace.js'

const servers: { stop(): Promise<void> }[] = []

afterAll(() => Promise.all(servers.map((server) => server.stop())))

async function createServer(): Promise<Workspace> {
  const server = await startJsonServer({ projects: [], tasks: [] })
  servers.push(server)
  const api = jsonApi(server.url)
  return {
    recipe: 'json-server',
    baseUrl: server.url,
    projects: () => api('GET', '/projects'),
    tasks: () => api('GET', '/tasks'),
    addTask: async (title) => (await api('POST', '/tasks', { title, body: '' })).id,
    editTask: (id, change) => api('PATCH', `/tasks/${id}`, change),
    deleteTask: (id) => api('DELETE', `/tasks/${id}`),
  }
}

it('survives a day offline, a kill and a bad return', async () => {
  await survivesTheStory(await createServer(), { httpStatus: 422, message: 'A title is required.', byProxy: true })
})

describePaging(createServer, 230)

it('is found by the probe to ignore If-Match, and to accept client ids', async () => {
  const server = await withTasks(await createServer())
  const { report, code } = await probeWrites(server, '/tasks', ['--origin', 'http://localhost:5173'])
  expect(report).toContain('A row has a weak ETag, and no version field. The server ignores If-Match')
  expect(report).toContain('ok CORS The reads and preflights allow these options')
  expect(code).toContain("ids: 'client',\n  version: readBeforeWrite(),")
  expect(code).toContain("numberedPaging({ param: '_page', sizeParam: '_limit' })")
})
