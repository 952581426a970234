import { expect, it } from 'vitest'
import { generate } from '../command.suite.js'
import { array, id, integer, json, object, openApi, resource, returns, string, task } from '../documents.suite.js'

const uuid = { type: 'string', format: 'uuid' }
const binary = { type: 'string', format: 'binary' }
const isValid = ({ schema }: any, row: object): boolean => !schema['~standard'].validate(row).issues

it('makes server fields of those that are read-only or that no write takes', async () => {
  const row = object(
    { id: integer, title: string, state: string, views: integer, stamp: { ...string, readOnly: true } },
    'id',
    'title',
    'state',
    'views',
    'stamp',
  )
  const create = {
    requestBody: json(
      object(
        { id: integer, title: string, stamp: { ...string, readOnly: true }, password: string },
        'title',
        'password',
      ),
    ),
  }
  const { tasks } = (await generate(openApi(resource('/tasks', row, { create, input: object({ state: string }) }))))
    .collections
  expect(tasks.serverFields).toEqual(['id', 'views', 'stamp'])
  expect([{ title: 'a' }, { title: 'a', password: 1 }, {}].map((each) => isValid(tasks, each))).toEqual([
    true,
    false,
    false,
  ])
})

it('names the fields that the list leaves out', async () => {
  const row = object({ id, title: string, body: string }, 'title', 'body')
  const { tasks } = (await generate(openApi(resource('/tasks', row, { list: returns(array(task)) })))).collections
  expect(tasks.remote.detailFields).toEqual(['body'])
  expect(isValid(tasks, { title: 'a' })).toBe(true)
})

it('lets a create leave out the nested fields that only a response has', async () => {
  const order = (line: object) => object({ id, lines: array(line) })
  const paths = resource('/orders', order(object({ total: integer, count: integer }, 'total', 'count')), {
    input: order(object({ count: integer }, 'count')),
  })
  const { orders } = (await generate(openApi(paths))).collections
  expect([{ count: 1 }, { total: 1 }].map((line) => isValid(orders, { lines: [line] }))).toEqual([true, false])
})

it('leaves a field untyped if its paths would make the compiler slow', async () => {
  const wide = (type: object) =>
    object(Object.fromEntries(Array.from({ length: 25 }, (_, index) => [`f${index}`, type])))
  const { code } = await generate(
    openApi(resource('/tasks', object({ id, large: wide(wide(string)), small: wide(string) }))),
  )
  expect(code).toContain('large: Schema.optional(Schema.Unknown)')
  expect(code).toContain('small: Schema.optional(Schema.Struct({')
})

it('finds references by their names, and only where the type fits', async () => {
  const references = {
    projectId: integer,
    project_id: integer,
    ProjectID: integer,
    project: { ...integer, nullable: true },
    person: uuid,
    category_ids: array(integer),
    categories: array(integer),
    parent_id: integer,
    lines: array(object({ projectId: integer })),
  }
  const others = {
    projects: integer,
    category: string,
    people: array(string),
    external_project_id: integer,
    issue_id: integer,
    ownerId: integer,
  }
  const { collections } = await generate(
    openApi({
      ...resource('/tasks', object({ id, ...references, ...others })),
      ...resource('/projects', task),
      ...resource('/admin/projects', task),
      ...resource('/categories', task),
      ...resource('/people', object({ id: uuid })),
      ...resource('/issues', object({ id, number: integer }), { itemPath: '/issues/{issue_number}' }),
    }),
  )
  expect(collections.tasks.refs).toEqual({
    projectId: 'projects',
    project_id: 'projects',
    ProjectID: 'projects',
    project: 'projects',
    person: 'people',
    category_ids: 'categories',
    categories: 'categories',
    parent_id: 'tasks',
    'lines.*.projectId': 'projects',
  })
  expect(
    isValid(collections.tasks, {
      projectId: 'key',
      project: null,
      categories: ['key'],
      lines: [{ projectId: 'key' }],
      ownerId: 1,
    }),
  ).toBe(true)
})

it.for([
  ['{id}', 'id', false],
  ['{pk}', 'id', false],
  ['{taskId}', 'id', false],
  ['{task_slug}', 'slug', false],
  ['{index}', 'number', false],
  ['{task}', 'slug', true],
] as const)('takes /tasks/%s for the field %s', async ([placeholder, field, isGuess]) => {
  const paths: any = resource('/tasks', object({ id, number: integer, slug: string }), {
    itemPath: `/tasks/${placeholder}`,
  })
  paths[`/tasks/${placeholder}`].parameters = [{ name: 'task', in: 'path', schema: string }]
  const { collections, code } = await generate(openApi(paths))
  expect(collections.tasks.remote.item({ id: 'id', number: 'number', slug: 'slug' }).id).toBe(field)
  expect(code.includes('TODO: The document does not say which field')).toBe(isGuess)
})

it('takes a binary part of a form for a file, and finds its URL', async () => {
  const form = object({
    title: string,
    photo: binary,
    scan: { type: 'string', contentMediaType: 'image/png' },
    pages: array(binary),
  })
  const create = {
    requestBody: { content: { 'multipart/form-data': { schema: form }, 'application/json': { schema: task } } },
  }
  const { collections, code } = await generate(
    openApi(resource('/tasks', object({ id, photo: string, scan_url: string }), { create })),
  )
  const { photo, scan, ...others } = collections.tasks.files
  expect([photo.when, photo.locate({ photo: '/a' }, 'photo').url, scan.locate({ scan_url: '/b' }, 'scan').url]).toEqual(
    ['with', '/a', '/b'],
  )
  expect(others).toEqual({})
  expect(code).not.toContain('photo: Schema')
  expect(code).toContain('TODO: "pages" takes several files')
})

it('accepts what Django really sends for computed and JSON fields, also in a nested serializer', async () => {
  const loose = { computed: { ...string, readOnly: true }, settings: { type: 'object', additionalProperties: {} } }
  const row = object({ id, ...loose, lines: array(object({ ...loose, owner: { ...task, readOnly: true } })) })
  const paths = resource('/tasks/', row, { list: { operationId: 'tasks_list' }, itemPath: '/tasks/{id}/' })
  const { collections, code } = await generate(openApi(paths))
  const values = { computed: 3, settings: [1] }
  expect(isValid(collections.tasks, { ...values, lines: [{ ...values, owner: null }] })).toBe(true)
  expect(code).toContain("remote: django('/tasks/')")
})

it.for([true, false])("requires Django's writable booleans only if the form has a file: %s", async (hasFile) => {
  const flag = { type: 'boolean' }
  const flags = { urgent: flag, late: { ...flag, readOnly: true }, notify: { ...flag, writeOnly: true } }
  const row = object({ id, ...flags, photo: hasFile ? binary : string })
  const create = { requestBody: { content: { 'multipart/form-data': { schema: row } } } }
  const paths = resource('/tasks/', row, { list: { operationId: 'tasks_list' }, itemPath: '/tasks/{id}/', create })
  const { collections, code } = await generate(openApi(paths))
  expect([{}, { urgent: true }].map((each) => isValid(collections.tasks, each))).toEqual([!hasFile, true])
  expect(code.includes('Required, because in a create with a file')).toBe(hasFile)
  expect(code.includes('TODO: Give "notify" in every create')).toBe(hasFile)
})

it('reads Swagger 2, in which a field that is not required may be null', async () => {
  const row = { $ref: '#/definitions/Task' }
  const { collections, code } = await generate({
    swagger: '2.0',
    host: 'example.test',
    basePath: '/v2',
    schemes: ['http'],
    definitions: { Task: object({ id: integer, title: string, photo: string, owner: object({ name: string }) }) },
    parameters: { page: { name: 'page', in: 'query', type: 'integer', default: 0 } },
    paths: {
      '/tasks': {
        get: { parameters: [{ $ref: '#/parameters/page' }], responses: { 200: { schema: array(row) } } },
        post: { parameters: [{ name: 'body', in: 'body', schema: object({ title: string }, 'title') }] },
      },
      '/tasks/{id}': { put: { parameters: [{ name: 'photo', in: 'formData', type: 'file' }] } },
    },
  })
  const { tasks } = collections
  expect([{ title: 'a', owner: { name: null } }, { title: null }].map((each) => isValid(tasks, each))).toEqual([
    true,
    false,
  ])
  expect(tasks).toMatchObject({
    serverFields: ['id', 'owner'],
    files: { photo: { when: 'with' } },
    remote: { replacesRow: true },
  })
  expect(tasks.remote.request({ kind: 'list' }).query).toEqual({ page: 0 })
  expect(code).toContain('probe http://example.test/v2/tasks')
})
