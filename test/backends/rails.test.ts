import { execFileSync } from 'node:child_process'
import { rails } from 'holdfast/presets'
import { versionField } from 'holdfast/rest'
import { beforeAll, expect, it } from 'vitest'
import { clientFor, headerArguments, reportOn, writing } from '../../packages/cli/probe/probe.suite.js'
import { singularOf } from '../../packages/presets/rails-root.js'
import { describeCookieSessions, openPage } from './story/cookies.suite.js'
import { headersFor } from './story/credentials.js'
import { describeForms } from './story/forms.suite.js'
import { emptyWorkspace, type Framework } from './story/framework.js'
import { describeLists, describeRelations, describeWrites, statusesOf, titlesAt } from './story/preset.suite.js'
import { probeWrites, withTasks } from './story/probe.suite.js'
import { connect, describePaging } from './story/reading.suite.js'
import { survivesTheStory } from './story/story.suite.js'
import { INSTALL_TIMEOUT_MS } from './support/debian.js'
import { startRails } from './support/rails.js'

let url: string

beforeAll(async () => {
  const server = await startRails()
  url = server.url
  return server.stop
}, INSTALL_TIMEOUT_MS)

const framework: Framework = {
  recipe: 'rails',
  preset: rails,
  fields: { project: 'project_id', tags: 'tag_ids', blank: '' },
  url: () => url,
  prefix: '/api',
  suffix: '',
  credentials: (token) => token,
}
const BLANK = "can't be blank"

it('survives a day offline, a kill and a bad return', async () => {
  await survivesTheStory(await emptyWorkspace(framework), { httpStatus: 422, message: `title: ${BLANK}` })
})

describeWrites(framework, { title: [BLANK], body: ['is too long (maximum is 100 characters)'] })
describeRelations(framework)
describeForms(framework)
describeCookieSessions(framework, 401)
describePaging(() => emptyWorkspace(framework), 17)
describeLists(framework, ['/tasks'], ['/tasks'])

it("pulls a scaffold's list, which has no pages, in one request", async () => {
  const server = await emptyWorkspace(framework)
  for (let project = 0; project < 7; project++) await server.api('POST', '/projects', { title: `Project ${project}` })
  const { projects, proxy } = await connect(server)
  await projects.pull()
  expect(await projects.find()).toHaveLength(7)
  expect(proxy.requests).toHaveLength(1)
})

it("meets a colleague's edit through lock_version", async () => {
  const server = await emptyWorkspace(framework)
  const { id } = await server.api('POST', '/projects', { title: 'Launch' })
  const collections = titlesAt(rails('/projects', { version: versionField('lock_version') }))
  const { client, tasks: projects } = await connect(server, { collections })
  await projects.pull()
  await projects.update((await projects.find())[0]!, { title: 'Mine' })
  await server.api('PATCH', `/projects/${id}`, { title: 'Theirs' })
  await client.sync()
  expect(await client.outbox.list()).toMatchObject([{ status: 'conflict', conflict: { theirs: { title: 'Theirs' } } }])
})

it('waits for sign-in after an invalid authenticity token that Rails names, as it does in development', async () => {
  const { client, jar, refusals, beforeTheWrite } = await openPage(framework, '/development')
  beforeTheWrite(jar.clear)
  await client.sync()
  expect(refusals).toEqual([422])
  expect(await statusesOf(client)).toEqual(['waiting-auth'])
})

it('cannot tell an unhandled invalid authenticity token from a failed create!, and fails both', async () => {
  const { server, client, jar, beforeTheWrite } = await openPage(framework, '/production')
  beforeTheWrite(jar.clear)
  await client.sync()
  const strict = await connect(server, { collections: titlesAt(rails('/strict/tasks')) })
  await strict.tasks.create({ title: '' })
  await strict.client.sync()

  const failure = { status: 'permanent-failure', error: { body: { status: 422, error: 'Unprocessable Entity' } } }
  expect(await client.outbox.list()).toMatchObject([failure])
  expect(await strict.client.outbox.list()).toMatchObject([failure])
})

it("finds the root key of common resources as Rails' own inflector does", () => {
  const names = `tasks line_items categories days statuses order_statuses addresses boxes batches wishes people children
    salespeople women news series quizzes analyses movies shelves archives courses responses cases buses aliases
    equipment specimens invoices sizes`.split(/\s+/)
  const program = ['-ractive_support/inflector', '-e', 'puts ARGV.map(&:singularize)', ...names]
  expect(names.map(singularOf)).toEqual(execFileSync('/usr/bin/ruby', program, { encoding: 'utf8' }).trim().split('\n'))
})

it('is found by the probe to ignore If-Match', async () => {
  const { report, code } = await probeWrites(await withTasks(await emptyWorkspace(framework)), '/tasks')
  expect(report).toContain('reached by the Link header')
  expect(report).toContain('A row has a weak ETag, and no version field. The server ignores If-Match')
  expect(code).toContain('version: readBeforeWrite()')
})

it('is found by the probe to check lock_version in an update, and not in a delete', async () => {
  const server = await emptyWorkspace(framework)
  const headers = headersFor(await server.tokens!.live())
  const sample = writing({ project: { title: 'Test' } })
  const run = await reportOn(`${server.baseUrl}/projects`, ...headerArguments(headers), ...sample)
  expect(run.report).toContain("A stale update with the field 'lock_version' is refused with 409")
  expect(run.report).toContain('A stale delete is accepted')
  expect(await server.projects()).toEqual([])

  const { id } = await server.api('POST', '/projects', { title: 'Launch' })
  const { client, tasks: projects } = clientFor(run, headers)
  await projects.update((await projects.pullRow({ id }))!, { title: 'Mine' })
  await server.api('PATCH', `/projects/${id}`, { title: 'Theirs' })
  await client.sync()
  expect(await client.outbox.list()).toMatchObject([{ status: 'conflict', conflict: { theirs: { title: 'Theirs' } } }])
})
