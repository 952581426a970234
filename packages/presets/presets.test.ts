import type { Intent, Remote } from 'holdfast'
import { django, laravel, rails } from 'holdfast/presets'
import { numberedPaging, versionField } from 'holdfast/rest'
import { describe, expect, it } from 'vitest'

// The tests in test/backends run the presets against the real frameworks. These cover the app's own options, and the
// responses that a default project does not send.

const response = (body: unknown, status = 200) => ({
  status,
  body,
  headers: new Headers(),
  url: 'https://api.test/tasks',
})
const read = (remote: Remote, kind: Intent['kind'], body: unknown) => remote.read(response(body), { kind })
const verdictOf = (remote: Remote, status: number, body: unknown) =>
  remote.classify?.(response(body, status), { kind: 'update', id: 7 })

describe.for([django, rails, laravel])('every preset', (preset) => {
  it('reads before a write unless the app turns that off', () => {
    expect(preset('/tasks').versions).toBe('read-first')
    expect(preset('/tasks', { version: undefined }).versions).toBeUndefined()
  })

  it("uses the app's paging and unwrap in place of its own", () => {
    const remote = preset('/tasks', { paging: numberedPaging({ param: 'p' }), unwrap: (body) => body.rows })
    expect(remote.request({ kind: 'list' }).query).toEqual({ p: 1 })
    expect(read(remote, 'list', { rows: [{ id: 1 }], results: [], data: [] }).items).toEqual([{ id: 1 }])
  })

  it.for([[undefined], ['https://api.test/tasks'], ['/tasks?open=1']])('refuses the path %s at start-up', ([path]) => {
    expect(() => preset(path as string)).toThrow(expect.objectContaining({ code: 'invalid-config' }))
  })

  it('leaves a body of any other shape to the status', () => {
    const bodies = [undefined, null, '', 'Forbidden', 7, [], {}, { detail: '' }, { detail: ['a'] }, { error: 7 }]
    for (const status of [403, 422]) {
      expect(bodies.filter((body) => verdictOf(preset('/tasks'), status, body))).toEqual([])
    }
  })
})

describe('django', () => {
  it('ends nested routes in a slash too, and fills them on every page', () => {
    const remote = django('/projects/{project}/tasks', { itemPath: '/tasks/{id}' })
    expect(remote.request({ kind: 'get', id: 7 }).path).toBe('/tasks/7/')
    const { next } = read(remote, 'list', { next: 'http://internal/projects/3/tasks/?page=2', results: [] })
    const request = remote.request({ kind: 'list', cursor: next, params: { project: 3 } })
    expect(request).toMatchObject({ path: '/projects/3/tasks/', query: { page: '2' } })
  })

  it("asks the app's classify first, and decides what that leaves open", () => {
    const remote = django('/tasks', { classify: ({ body }) => ((body as any).isBusy ? 'retry' : undefined) })
    expect(verdictOf(remote, 403, { detail: 'Invalid token.', isBusy: true })).toBe('retry')
    expect(verdictOf(remote, 403, { detail: 'Invalid token.' })).toBe('auth')
  })

  it("knows a project's own message for a dead session by its code", () => {
    expect(verdictOf(django('/tasks'), 403, { detail: 'Who are you?', code: 'not_authenticated' })).toBe('auth')
    expect(verdictOf(django('/tasks'), 403, { detail: 'Staff only.', code: 'permission_denied' })).toBeUndefined()
  })

  it('does not take a page of another kind of paging for the whole list', () => {
    const page = { links: { next: '/tasks/?page=2' }, results: [{ id: 1 }] }
    expect(() => read(django('/tasks'), 'list', page)).toThrow('Set paging')
    expect(() => read(django('/tasks'), 'list', { next: 2, results: [] })).toThrow('Set paging')
  })

  it('goes back to a first page, whose link has no query', () => {
    const remote = django('/tasks')
    const { previous } = read(remote, 'list', { next: null, previous: 'http://internal/tasks/', results: [] })
    const request = remote.request({ kind: 'list', cursor: previous, backwards: true, params: { page: 2 } })
    expect(request).toEqual({ method: 'GET', path: '/tasks/', query: {} })
  })
})

describe('rails', () => {
  it("wraps what toServer and the version make, and then calls the app's request", () => {
    const remote = rails('/todos', {
      root: 'task',
      version: versionField('lock_version'),
      toServer: ({ tagIds }) => ({ tag_ids: tagIds }),
      request: (request) => ({ ...request, body: { ...(request.body as object), notify: true } }),
    })
    const { body } = remote.request({ kind: 'update', id: 7, data: { tagIds: [1] }, conditional: true, version: 3 })
    expect(body).toEqual({ task: { tag_ids: [1], lock_version: 3 }, notify: true })
  })

  it('takes a 404 for a deleted row, unless the update assigns ids that may be the ones missing', () => {
    const verdictFor = (data: object) => rails('/tasks').classify(response({}, 404), { kind: 'update', id: 7, data })
    expect(verdictFor({ title: 'Venue', tag_ids: [] })).toBeUndefined()
    expect(verdictFor({ tag_ids: [3] })).toBe('rejected')
  })

  it("does not wrap an action's body", () => {
    const action = { method: 'POST', path: '/tasks/7/close', body: { reason: 'Done' } }
    expect(rails('/tasks').request({ kind: 'action', id: 7, action })).toEqual(action)
  })

  it('takes the root from the last segment, and asks for one if that is not a name', () => {
    expect(rails('/v1/line-items/').request({ kind: 'create', data: {} }).body).toEqual({ line_item: {} })
    expect(() => rails('/{kind}')).toThrow('set root')
  })

  it('reads responses that have a root key, and keeps a column of that name', () => {
    const task = { id: 1, task: { note: 'A column' } }
    for (const body of [task, { task }]) expect(read(rails('/tasks'), 'get', body).items).toEqual([task])
    for (const body of [[task], [{ task }], { tasks: [task] }]) {
      expect(read(rails('/tasks'), 'list', body).items).toEqual([task])
    }
  })

  it('does not take a page of another kind of paging for the whole list', () => {
    expect(() => read(rails('/tasks'), 'list', { tasks: [], meta: { next_page: 2 } })).toThrow('unwrap')
  })
})

describe('laravel', () => {
  it('keeps a column that is called data', () => {
    const row = { uuid: 'a', data: { note: 'A column' } }
    const remote = laravel('/tasks', { idField: 'uuid' })
    for (const body of [row, { data: row }]) expect(read(remote, 'get', body).items).toEqual([row])
  })

  it('does not take a page without links for the whole list', () => {
    const page = { data: [{ id: 1 }], meta: { current_page: 1, last_page: 2 } }
    expect(() => read(laravel('/tasks'), 'list', page)).toThrow('Set paging')
  })
})
