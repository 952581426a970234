import { expect, it } from 'vitest'
import { setUp } from './http.suite.js'

function withFive(options) {
  const context = setUp({ pageSize: 2, ...options })
  for (const rank of [30, 10, 20, 10, 5]) context.tasks.create({ rank })
  const get = async (path, query = {}) => (await context.call(`GET ${path}?${new URLSearchParams(query)}`)).body
  return { ...context, get }
}

const ids = (items) => items.map(({ id }) => id)

it.each([
  [false, {}, [1, 2, 3, 4, 5]],
  [false, { rank: 10 }, [2, 4]],
  [false, { sort: '-rank' }, [1, 3, 4, 2, 5]],
  ['numbered', { page: 2 }, [3, 4]],
  ['numbered', { page: 4 }, []],
  ['offset', { offset: 1, limit: 1 }, [2]],
  ['offset', { offset: 1, limit: 50 }, [2, 3]],
])('lists with paging %s and %j', async (paging, query, expected) => {
  expect(ids(await withFive({ paging }).get('/tasks', query))).toEqual(expected)
})

it('links the pages of a list, keeping its query', async () => {
  const { call } = withFive({ paging: 'link' })
  expect((await call('GET /tasks?sort=rank')).headers.link).toBe('</tasks?sort=rank&page=2>; rel="next"')
  const last = await call('GET /tasks?sort=rank&page=3')
  expect([ids(last.body), last.headers.link]).toEqual([[1], '</tasks?sort=rank&page=2>; rel="prev"'])
})

it('pages forwards by cursor, although the row at the cursor is deleted', async () => {
  const { get, tasks } = withFive({ paging: 'cursor' })
  const first = await get('/tasks', { sort: 'rank' })
  tasks.delete(2)
  const second = await get('/tasks', { sort: 'rank', after: first.next })
  const third = await get('/tasks', { sort: 'rank', after: second.next })
  expect([first, second, third].map(({ items }) => ids(items))).toEqual([[5, 2], [4, 3], [1]])
  expect([first.previous, third.next]).toEqual([null, null])
})

it('pages backwards from the end, or from a row', async () => {
  const { get } = withFive({ paging: 'cursor' })
  const last = await get('/tasks', { from: 'end' })
  const middle = await get('/tasks', { from: 'end', before: last.previous })
  const first = await get('/tasks', { before: middle.previous })
  expect([first, middle, last].map(({ items }) => ids(items))).toEqual([[1], [2, 3], [4, 5]])
  expect([first.previous, last.next]).toEqual([null, null])
  expect(await get('/tasks', { from: 2 })).toEqual(middle)
})

it('feeds the latest state of each changed row, deletions included', async () => {
  const { get, tasks } = withFive({ pageSize: 3 })
  const first = await get('/tasks/_changes')
  tasks.update(1, { rank: 0 })
  tasks.delete(4)
  const second = await get('/tasks/_changes', { cursor: first.cursor })
  expect([ids(first.items), first.more]).toEqual([[1, 2, 3], true])
  expect(second).toMatchObject({ items: [{ id: 5 }, { id: 1, rank: 0 }], deleted: [4], more: false })
  expect(await get('/tasks/_changes', { cursor: second.cursor })).toEqual({ ...second, items: [], deleted: [] })
})

it('answers 410 to an expired cursor, and goes on with a new one', async () => {
  const { server, get } = withFive({ paging: 'cursor' })
  const [{ cursor }, { next }] = [await get('/tasks/_changes'), await get('/tasks')]
  server.expireCursors()
  expect((await get('/tasks/_changes', { cursor })).status).toBe(410)
  expect((await get('/tasks', { after: next })).status).toBe(410)
  expect(ids((await get('/tasks', { after: (await get('/tasks')).next })).items)).toEqual([3, 4])
})

it.each([{ limit: 0 }, { page: 'x' }, { after: '7' }, { from: 99 }])('refuses a list with %j', async (query) => {
  expect((await withFive({ paging: 'cursor' }).get('/tasks', query)).status).toBe(400)
})

it('has no feed when it is turned off', async () => {
  expect((await withFive({ changes: false }).get('/tasks/_changes')).status).toBe(404)
})
