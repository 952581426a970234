import { laravel } from 'holdfast/presets'
import { beforeAll, expect, it } from 'vitest'
import { describeCookieSessions } from './story/cookies.suite.js'
import { describeForms } from './story/forms.suite.js'
import { emptyWorkspace, type Framework } from './story/framework.js'
import { describeLists, describeRelations, describeWrites } from './story/preset.suite.js'
import { probeList, probeWrites, withTasks } from './story/probe.suite.js'
import { describePaging } from './story/reading.suite.js'
import { survivesTheStory } from './story/story.suite.js'
import { INSTALL_TIMEOUT_MS } from './support/debian.js'
import { startLaravel } from './support/laravel.js'

let url: string

beforeAll(async () => {
  const server = await startLaravel()
  url = server.url
  return server.stop
}, INSTALL_TIMEOUT_MS)

const framework: Framework = {
  recipe: 'laravel',
  preset: laravel,
  fields: { project: 'project_id', tags: 'tag_ids', blank: null },
  url: () => url,
  prefix: '/token',
  suffix: '',
  credentials: (token) => token,
}
const BLANK = 'The title is needed.'

it('survives a day offline, a kill and a bad return', async () => {
  await survivesTheStory(await emptyWorkspace(framework), { httpStatus: 422, message: 'The given data was invalid.' })
})

describeWrites(framework, { title: [BLANK], body: ['The body is too long.'] })
describeRelations(framework)
describeForms(framework)
describeCookieSessions(framework, 419)
describePaging(() => emptyWorkspace(framework), 17)

const paged = ['paginate', 'simplePaginate', 'cursorPaginate'].flatMap((paginator) =>
  ['resource', 'bare', 'withQueryString'].map((form) => `/${paginator}/${form}/tasks`),
)
describeLists(framework, [...paged, '/get/resource/tasks', '/get/bare/tasks'], paged)

it('is described by the probe, with and without a resource collection', async () => {
  const server = await withTasks(await emptyWorkspace(framework))
  const { report, code } = await probeWrites(server, '/tasks')
  // The links drop per_page, so they would lead to the wrong rows.
  expect(code).toContain("numberedPaging({ param: 'page', sizeParam: 'per_page' })")
  expect(report).toContain(`title: ${BLANK}". The app gets that in error.fields`)
  expect(code).toContain('unwrap: (body) => body.data')
  expect(code).not.toMatch(/idempotency|ids:/)
  const bare = await probeList(server, '/tasks', ['--list', '../cursorPaginate/bare/tasks'])
  expect(bare.report).toContain('reached by the URL in body.next_page_url')
})
