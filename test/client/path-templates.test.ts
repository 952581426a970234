import { collection } from 'holdfast'
import { type RestOptions, rest } from 'holdfast/rest'
import { testDevice } from 'holdfast/testing'
import { describe, expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'

const NESTED = '/projects/{projectId}/tasks'
type Task = { id: number; projectId: unknown; title?: string }

/** An API whose tasks are found only under their own project, or under '/tasks'. It answers updates with 204. */
function nestedApi() {
  const rows = new Map<number, Task>()
  const asked: string[] = []
  let lastId = 0
  async function fetch(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
    const request = new Request(input, init)
    const { pathname, search } = new URL(request.url)
    // The client checks that the server can be reached by listing a collection that needs no params.
    if (request.method === 'GET' && pathname === '/projects') return Response.json([])
    asked.push(`${request.method} ${pathname}${search}`)
    const body = request.body ? await request.json() : undefined
    if (pathname === '/projects') return Response.json({ ...body, id: ++lastId }, { status: 201 })
    const [, project, id] = /^(?:\/projects\/([^/]+))?\/tasks(?:\/(\d+))?/.exec(pathname) ?? []
    const found = [...rows.values()].filter((row) => !project || String(row.projectId) === decodeURIComponent(project))
    if (!id && request.method === 'GET') return Response.json(found)
    if (!id) {
      rows.set(++lastId, { ...body, id: lastId })
      return new Response(null, { status: 201, headers: { location: `/tasks/${lastId}.json` } })
    }
    const row = found.find((each) => each.id === Number(id))
    if (!row) return Response.json({}, { status: 404 })
    if (request.method === 'GET') return Response.json(row)
    if (request.method === 'DELETE') rows.delete(row.id)
    else Object.assign(row, body)
    return new Response(null, { status: 204 })
  }
  return { rows, asked, fetch }
}

function setUp(options: RestOptions = {}, { path = NESTED, hasRef = true } = {}) {
  const api = nestedApi()
  const network = { losesNextPatch: false }
  const fetch: typeof api.fetch = async (input, init) => {
    const response = await api.fetch(input, init)
    if (network.losesNextPatch && response.status === 204) {
      network.losesNextPatch = false
      throw new TypeError('Failed to fetch')
    }
    const location = response.headers.get('location')
    if (location && !options.itemPath?.endsWith('.json')) response.headers.set('location', location.slice(0, -5))
    return response
  }
  const device = testDevice({
    collections: {
      projects: collection({ schema: z.object({}), remote: rest('/projects') }),
      tasks: collection<any, any>({
        schema: z.object({ projectId: z.any().optional(), title: z.string().optional() }),
        remote: rest(path, options),
        refs: hasRef ? { projectId: 'projects' } : {},
        actions: {
          touch: {
            apply: (task: any) => task,
            request: ({ id }: any) => ({ method: 'POST', path: `${path}/${id}/t` }),
          },
        },
      }),
    },
    http: { baseUrl: 'https://api.test', fetch },
  })
  onTestFinished(device.close)
  const { client } = device
  /** Sends the outbox, and returns the requests since the last call. */
  const sent = async (): Promise<string[]> => {
    await client.sync()
    return api.asked.splice(0)
  }
  return {
    ...api,
    network,
    client,
    sent,
    projects: client.collections.projects,
    tasks: client.collections.tasks as any,
  }
}

/** Projects 1 and 2, and task 3 in the first, all made offline and then sent. */
async function withTask(options?: RestOptions) {
  const app = setUp(options)
  const first = (await app.projects.create({})).key
  await app.sent()
  const second = (await app.projects.create({})).key
  await app.sent()
  const { key } = await app.tasks.create({ projectId: first, title: 'A' })
  await app.sent()
  return { ...app, first, second, key }
}

describe('a nested route', () => {
  it('finds a row at its new address when the answer to its move was lost', async () => {
    const { tasks, key, second, network, sent, client } = await withTask()
    await tasks.update(key, { projectId: second })
    network.losesNextPatch = true
    await sent()
    await sent()
    expect([await client.outbox.list(), (await tasks.get(key)).data.projectId]).toEqual([[], second])
  })

  it("holds the server's id of a parent that was made offline, in every request", async () => {
    const { projects, tasks, sent, asked, client } = setUp()
    const projectId = (await projects.create({})).key
    const { key } = await tasks.create({ projectId, title: 'A' })
    await tasks.pull({ params: { projectId } })
    expect(await sent()).toEqual(['POST /projects', 'POST /projects/1/tasks', 'GET /projects/1/tasks/2'])

    await tasks.update(key, { title: 'B' })
    expect(await sent()).toEqual(['PATCH /projects/1/tasks/2', 'GET /projects/1/tasks/2'])
    await tasks.run('touch', key)
    expect(await sent()).toEqual(['POST /projects/1/tasks/2/t', 'GET /projects/1/tasks/2'])

    await tasks.pullRow({ id: 2 })
    await tasks.pull({ params: { projectId, title: 'B' } })
    const pager = tasks.pager({ params: { projectId } })
    await pager.refresh()
    pager.close()
    expect([...new Set(asked.splice(0))]).toEqual([
      'GET /projects/1/tasks/2',
      'GET /projects/1/tasks?title=B',
      'GET /projects/1/tasks',
    ])

    await tasks.delete(key)
    expect(await sent()).toEqual(['DELETE /projects/1/tasks/2'])
    expect(await client.outbox.list()).toEqual([])
  })

  it('moves a row at its old address, and then uses the new one', async () => {
    const { tasks, key, second, sent } = await withTask()
    await tasks.update(key, { projectId: second })
    expect(await sent()).toEqual(['PATCH /projects/1/tasks/3', 'GET /projects/2/tasks/3'])
    await tasks.delete(key)
    expect(await sent()).toEqual(['DELETE /projects/2/tasks/3'])
  })

  it('finds a row that a colleague has moved, under its new parent', async () => {
    const { tasks, rows, first, second } = await withTask()
    rows.set(9, { id: 9, projectId: 1 })
    await tasks.pull({ params: { projectId: first } })
    rows.set(9, { id: 9, projectId: 2 })
    await tasks.pull({ params: { projectId: first } })
    await tasks.pull({ params: { projectId: second } })
    expect((await tasks.get({ id: 9 })).data.projectId).toBe(second)
  })

  it('is filled in the path of a feed too, which is not followed without params', async () => {
    const { tasks, first, sent } = await withTask({
      changes: {
        request: (since, params) => ({ method: 'GET', path: NESTED, query: { ...params, since } }),
        read: (items) => ({ items, cursor: 'c' }),
      },
    })
    expect(await sent()).toEqual([])
    await tasks.pull({ params: { projectId: first } })
    expect([...new Set(await sent())]).toEqual(['GET /projects/1/tasks', 'GET /projects/1/tasks?since=c'])
  })

  it('leaves a placeholder that has no value to the request option', async () => {
    const request: RestOptions['request'] = (given) => ({ ...given, path: given.path.replace('{mine}', '5') })
    const { tasks, sent } = setUp({ request }, { path: '/projects/{mine}/tasks' })
    await tasks.pull()
    await tasks.create({ projectId: null })
    expect((await sent()).slice(0, 2)).toEqual(['GET /projects/5/tasks', 'POST /projects/5/tasks'])
  })
})

it.each(['/tasks/{id}', '/tasks/{id}.json'])('uses the shallow route %s for one row', async (itemPath) => {
  const { tasks, key, second, sent, rows } = await withTask({ itemPath })
  const pathOf = (id: number): string => itemPath.replace('{id}', String(id))
  await tasks.update(key, { projectId: second })
  expect(await sent()).toEqual([`PATCH ${pathOf(3)}`, `GET ${pathOf(3)}`])
  rows.set(9, { id: 9, projectId: 1 })
  await tasks.pullRow({ id: 9 })
  await tasks.delete(key)
  expect(await sent()).toEqual([`GET ${pathOf(9)}`, `DELETE ${pathOf(3)}`])
})

describe('a value in a path', () => {
  it.each([
    ['a/../b', 'a%2F..%2Fb'],
    ['a\\b', 'a%5Cb'],
    ['?x#y', '%3Fx%23y'],
    ['%2e%2e', '%252e%252e'],
    ['{projectId} $& 😀', '%7BprojectId%7D%20%24%26%20%F0%9F%98%80'],
    [0, '0'],
  ])('stays one segment if it is %j', async (projectId, segment) => {
    const { tasks, sent } = setUp({}, { hasRef: false })
    await tasks.pull({ params: { projectId } })
    await tasks.create({ projectId })
    const path = `/projects/${segment}/tasks`
    expect(await sent()).toEqual([`GET ${path}`, `POST ${path}`, `GET ${path}/1`])
  })

  it.each([['..'], ['.'], [''], ['\ud83d'], [['a']], [{ a: 1 }], [null], [undefined]])(
    'is refused by name if it is %j',
    async (projectId) => {
      const { tasks, sent, client } = setUp({}, { hasRef: false })
      const message = expect.stringMatching(/^tasks: the path needs \{projectId\}, but projectId /)
      await expect(tasks.pull({ params: { projectId } })).rejects.toMatchObject({ code: 'invalid-config', message })
      await expect(tasks.create({ projectId })).rejects.toMatchObject({ code: 'invalid-data', message })
      expect([await sent(), await client.outbox.list()]).toEqual([[], []])
    },
  )

  it('is missing for a row that was never stored', async () => {
    await expect(setUp().tasks.pullRow({ id: 9 })).rejects.toThrow(/needs \{projectId\}/)
  })
})

it.each<[string, string | undefined]>([
  ['/p/{', undefined],
  ['/p/a}', undefined],
  ['/p/{}', undefined],
  ['/p/{{a}}', undefined],
  ['/p/{a.b}', undefined],
  ['/p/{ a }', undefined],
  ['/p', '/p/{id'],
  ['/p', '/p/:id'],
  ['/p', '/p?id={id}'],
  ['/p', 'https://other.test/{id}'],
])('refuses the path %j with the itemPath %j at start-up', (path, itemPath) => {
  expect(() => rest(path, { itemPath })).toThrow(expect.objectContaining({ code: 'invalid-config' }))
})
