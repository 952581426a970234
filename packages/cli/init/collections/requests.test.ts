import { text } from 'node:stream/consumers'
import { expect, it } from 'vitest'
import { connect, generate, serve } from '../command.suite.js'
import {
  array,
  id,
  integer,
  json,
  object,
  openApi,
  query,
  resource,
  returns,
  string,
  task,
} from '../documents.suite.js'

type Answer = (request: string) => unknown

/** A client of the generated collections, and a server that records each request and gives the test's answer. */
async function clientFor(paths: object, answer: Answer, headers: Record<string, Record<string, string>> = {}) {
  const requests: string[] = []
  const origin = await serve(async (request, response) => {
    const line = `${request.method} ${decodeURIComponent(request.url!)}`
    requests.push(`${line} ${await text(request)}`.trim())
    response.writeHead(200, { 'Content-Type': 'application/json', ...headers[line] }).end(JSON.stringify(answer(line)))
  })
  const { collections, code } = await generate(openApi(paths))
  const writes = () => requests.filter((line) => !line.startsWith('GET'))
  return { ...connect(collections, origin), requests, writes, code } as any
}

const [one, two] = [1, 2].map((id) => [{ id, title: `Task ${id}` }])
const tasks = array(task)

it.for<[string, object, Record<string, unknown>]>([
  [
    'page numbers',
    { parameters: [query('page'), query('per_page')] },
    { '?per_page=100&page=1': one, '?per_page=100&page=2': two, '?per_page=100&page=3': [] },
  ],
  [
    'page numbers from 0, with a low maximum size',
    {
      parameters: [query('pageNumber', { minimum: 0 }), query('size', { maximum: 50 })],
      ...returns(object({ content: tasks })),
    },
    { '?pageNumber=0': { content: one }, '?pageNumber=1': { content: two }, '?pageNumber=2': { content: [] } },
  ],
  [
    'offsets',
    { parameters: [query('skip'), query('limit')], ...returns(object({ _embedded: object({ tasks }) })) },
    {
      '?limit=100&skip=0': { _embedded: { tasks: one } },
      '?limit=100&skip=1': { _embedded: { tasks: two } },
      '?limit=100&skip=2': { _embedded: { tasks: [] } },
    },
  ],
  [
    'cursors',
    {
      parameters: [query('cursor', string)],
      ...returns(object({ data: tasks, meta: object({ next_cursor: string, has_more: { type: 'boolean' } }) })),
    },
    {
      '': { data: one, meta: { next_cursor: 'a', has_more: true } },
      '?cursor=a': { data: two, meta: { next_cursor: 'b', has_more: false } },
    },
  ],
  [
    'a URL in the body',
    { parameters: [query('$skip')], ...returns(object({ value: tasks, '@odata.nextLink': string })) },
    { '': { value: one, '@odata.nextLink': '/tasks?more' }, '?more': { value: two } },
  ],
  [
    'a Link header',
    { parameters: [query('page')], responses: { 200: { ...json(tasks), headers: { link: {} } } } },
    { '': one, '?linked': two },
  ],
])('pulls every page of a list with %s', async ([, list, pages]) => {
  const link = { 'GET /tasks': { Link: '</tasks?linked>; rel="next"' } }
  const client = await clientFor(
    resource('/tasks', task, { list }),
    (line) => pages[line.replace('GET /tasks', '')],
    link,
  )
  await client.tasks.pull()
  expect(client.requests).toEqual(Object.keys(pages).map((search) => `GET /tasks${search}`))
  expect((await client.tasks.find()).map((row: any) => row.id).sort()).toEqual([1, 2])
})

it('says so if a list has pages that it cannot follow', async () => {
  const { code, stderr } = await generate(openApi(resource('/tasks', task, { list: { parameters: [query('limit')] } })))
  expect(code).toContain('TODO: The list seems to have pages')
  expect(stderr).toContain('Read the TODO comments of: tasks')
})

it.for<[string, object, number, boolean]>([
  ['Zero-based page index (0..N)', {}, 0, false],
  ['Pages are numbered from 0.', {}, 0, false],
  ['Page number (1-based)', { minimum: 0 }, 1, false],
  ['', { default: 1 }, 1, false],
  ['', { minimum: 0, exclusiveMinimum: true }, 1, false],
  ['The page, starting at 10 rows', {}, 1, true],
  ['Zero-based', { default: 1 }, 1, true],
])('takes the first page from "%s" and %j, or says that it is unknown', async ([description, schema, page, isOpen]) => {
  const parameters = [{ ...query('page', { ...integer, ...schema }), description }]
  const { collections, code } = await generate(openApi(resource('/tasks', task, { list: { parameters } })))
  expect(collections.tasks.remote.request({ kind: 'list' }).query).toEqual({ page })
  expect(/TODO: .* first page is 0 or 1.*The.*probe.*command/s.test(code)).toBe(isOpen)
})

it.for(['put', 'patch'])('names a field that no read returns only if a PUT takes it: %s', async (method) => {
  const row = object({ id, title: string, owner: object({ id }) })
  const write = { requestBody: json(object({ title: string, owner_id: integer })), ...returns(row) }
  const paths = { '/tasks': { get: returns(array(row)) }, '/tasks/{id}': { get: returns(row), [method]: write } }
  const { code } = await generate(openApi(paths))
  expect(code.match(/(?<=TODO: The PUT takes )"\w+"/g)).toEqual(method === 'put' ? ['"owner_id"'] : null)
})

it('wraps a write and unwraps its answer, with PUT if the PATCH is a JSON Patch', async () => {
  const write = { requestBody: json(object({ task })), ...returns(object({ data: task })) }
  const patch = {
    requestBody: { content: { 'application/json-patch+json': { schema: array(object({ op: string })) } } },
  }
  const paths = {
    '/tasks.json': { get: returns(tasks), post: write },
    '/tasks/{id}.json': { get: returns(object({ data: task })), put: write, patch },
  }
  const client = await clientFor(paths, (line) => ({ data: { id: 1, title: line.startsWith('PUT') ? 'b' : 'a' } }))
  const { key } = await client.tasks.create({ title: 'a' })
  await client.send()
  await client.tasks.update(key, { title: 'b' })
  await client.send()
  expect(client.writes()).toEqual([
    'POST /tasks.json {"task":{"title":"a"}}',
    'PUT /tasks/1.json {"task":{"id":1,"title":"b"}}',
  ])
})

it.for([
  ['/projects/{project_pk}/tasks/', '/projects/{project_pk}/tasks/{id}/', '/projects/7/tasks/', '/projects/7/tasks/1/'],
  ['/projects/{id}/tasks', '/tasks/{id}', '/projects/7/tasks', '/tasks/1'],
] as const)('fills %s with the id of a project that was made offline', async ([path, itemPath, created, updated]) => {
  const paths = {
    ...resource('/projects', task),
    ...resource(path, object({ id, title: string, project_id: id }), { itemPath }),
  }
  const client = await clientFor(paths, (line) =>
    line === 'POST /projects'
      ? { id: 7, title: 'p' }
      : { id: 1, title: line.startsWith('POST') ? 'a' : 'b', project_id: 7 },
  )
  const project = await client.projects.create({ title: 'p' })
  const { key } = await client.tasks.create({ title: 'a', project_id: project.key })
  await client.send()
  await client.tasks.update(key, { title: 'b' })
  await client.send()
  expect(client.writes().slice(1)).toEqual([
    `POST ${created} {"title":"a","project_id":7}`,
    `PATCH ${updated} {"title":"b"}`,
  ])
})

it('deletes at the nested route if there is one, where that may only unlink the row', async () => {
  const paths = {
    ...resource('/labels', task),
    '/tasks/{taskId}/labels': { get: returns(tasks) },
    '/tasks/{taskId}/labels/{id}': { delete: {} },
  }
  const { tasksLabels } = (await generate(openApi(paths))).collections
  expect(tasksLabels.remote.request({ kind: 'delete', id: 2, route: { taskId: 1 } }).path).toBe('/tasks/1/labels/2')
})

it('lists a nested route whose rows lack their parent, and says that they cannot be updated', async () => {
  const client = await clientFor(resource('/teams/{name}/tasks', object({ id, name: string })), () => [
    { id: 1, name: 'Task' },
  ])
  await client.tasks.pull({ params: { teamName: 'red' } })
  expect(client.requests).toEqual(['GET /teams/red/tasks'])
  expect(client.code).toContain("TODO: The server's rows lack {teamName}")
})

it("uploads a file to its own route after the row's create", async () => {
  const form = object({ file: { type: 'string', format: 'binary' }, width: integer })
  const paths = {
    ...resource('/tasks', object({ id, title: string, photoUrl: { ...string, readOnly: true } })),
    '/tasks/{id}/upload-photo': { post: { requestBody: { content: { 'multipart/form-data': { schema: form } } } } },
  }
  const client = await clientFor(paths, (line) => ({
    id: 1,
    title: 'a',
    ...(line !== 'POST /tasks' && { photoUrl: '/a.png' }),
  }))
  await client.tasks.create({ title: 'a' }, { files: { photo: new File(['pixels'], 'a.png') } })
  await client.send()
  expect(client.writes()[1]).toMatch(/^POST \/tasks\/1\/upload-photo .*name="file"; filename="a.png".*pixels/s)
})
