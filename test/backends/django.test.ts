import { execFileSync } from 'node:child_process'
import { django } from 'holdfast/presets'
import { beforeAll, expect, it } from 'vitest'
import { isDeadDjangoSession, SESSION_MESSAGES } from '../../packages/presets/django-session.js'
import { hashOf } from '../../packages/presets/django-translations.js'
import { describeCookieSessions } from './story/cookies.suite.js'
import { describeForms } from './story/forms.suite.js'
import { emptyWorkspace, type Framework } from './story/framework.js'
import { connectSignedOut, describeLists, describeRelations, describeWrites, statusesOf } from './story/preset.suite.js'
import { probeList, probeWrites, withTasks } from './story/probe.suite.js'
import { connect, describePaging } from './story/reading.suite.js'
import { survivesTheStory } from './story/story.suite.js'
import { taskShapes } from './story/task-shapes.js'
import { INSTALL_TIMEOUT_MS } from './support/debian.js'
import { PYTHON, startDjango } from './support/django.js'

let url: string

beforeAll(async () => {
  const server = await startDjango()
  url = server.url
  return server.stop
}, INSTALL_TIMEOUT_MS)

const framework: Framework = {
  recipe: 'django',
  preset: django,
  fields: { project: 'project', tags: 'tags', blank: '' },
  url: () => url,
  prefix: '/api',
  suffix: '/',
  // The default authentication has no tokens, and it answers a dead session with 403.
  credentials: (_, jar) => ({ Cookie: jar.header(), 'X-CSRFToken': /csrftoken=(\w+)/.exec(jar.header())![1]! }),
}
const BLANK = 'This field may not be blank.'

it('survives a day offline, a kill and a bad return', async () => {
  await survivesTheStory(await emptyWorkspace(framework), { httpStatus: 400, message: `title: ${BLANK}` })
})

describeWrites(framework, { title: [BLANK], body: ['Ensure this field has no more than 100 characters.'] })
describeRelations(framework)
describeForms(framework)
describeCookieSessions(framework, 403)
describePaging(() => emptyWorkspace(framework), 17)
describeLists(
  framework,
  ['/tasks', '/sized/tasks', '/offset/tasks', '/cursor/tasks/', '/unpaged/tasks'],
  ['/sized/tasks'],
)

it('ends a list whose next page has gone, because its rows were deleted meanwhile', async () => {
  const server = await emptyWorkspace(framework)
  for (let task = 0; task < 6; task++) await server.addTask(`Task ${task}`)
  const { tasks, proxy } = await connect(server)
  const secondPage = proxy.holdRequest(({ path }) => path.includes('page=2'))
  const pulled = tasks.pull()
  await secondPage.reached
  await server.deleteTask((await server.tasks())[5]!.id)
  secondPage.release()
  await pulled
  expect(proxy.requests.map(({ status }) => status)).toEqual([200, 404])
  expect(await tasks.find()).toHaveLength(5)
})

it.for(['de', 'ja'])('tells a dead session from a refused permission in the language %s', async (language) => {
  const server = await emptyWorkspace(framework)
  const { client, tasks, signIn } = await connectSignedOut(server, { 'Accept-Language': language })
  const { key } = await tasks.create(taskShapes(server).written('Locked'))
  await client.sync()
  expect(await statusesOf(client)).toEqual(['waiting-auth'])

  await signIn()
  await tasks.update(key, { body: 'Edited' })
  await client.sync()
  expect(await client.outbox.list()).toMatchObject([
    { status: 'permanent-failure', error: { httpStatus: 403, message: expect.not.stringContaining('permission') } },
  ])
})

/** Every translation of the messages that the installed Django REST Framework has. */
function translationsOf(messages: string[]): string[] {
  const program = `
import gettext, json, pathlib, sys, rest_framework
files = pathlib.Path(rest_framework.__file__).parent.glob("locale/*/*/django.mo")
print(json.dumps([gettext.GNUTranslations(file.open("rb")).gettext(text) for file in files for text in sys.argv[1:]]))`
  return JSON.parse(execFileSync(PYTHON, ['-c', program, ...messages], { encoding: 'utf8' }))
}

it('knows a dead session in every language, and takes no refused permission for one', () => {
  const isDead = (detail: string) => isDeadDjangoSession({ status: 403, body: { detail } })
  const dead = translationsOf(SESSION_MESSAGES)
  expect(new Set(dead).size).toBeGreaterThan(100)
  expect(dead.filter((detail) => !isDead(detail)).map(hashOf), 'hashes to add to django-translations.ts').toEqual([])
  expect(translationsOf(['You do not have permission to perform this action.']).filter(isDead)).toEqual([])
})

it('is described by the probe, under each kind of paging', async () => {
  const server = await withTasks(await emptyWorkspace(framework))
  const { report, code } = await probeWrites(server, '/tasks/')
  expect(report).toContain('A row has no ETag, and no version field')
  expect(report).toContain(`gets 400 "title: ${BLANK}". The app gets that in error.fields`)
  expect(report).toContain('warning Session Without credentials, the list gets 403')
  expect(code).toContain('version: readBeforeWrite()')
  expect(code).not.toMatch(/idempotency|ids:/)
  for (const paging of ['sized', 'offset', 'cursor']) {
    expect((await probeList(server, `/${paging}/tasks/`)).report).toContain('reached by the URL in body.next')
  }
  expect((await probeList(server, '/unpaged/tasks/')).report).toContain('No second page was found')
})
