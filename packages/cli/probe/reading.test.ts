import type { Request, Response } from 'express'
import { expect, it } from 'vitest'
import { clientFor, probe, reportOn } from './probe.suite.js'
import { serve, serveTasks, type Task } from './task-api.suite.js'

type ListRoute = (rows: Task[], query: Record<string, any>, response: Response) => unknown

const slice = (rows: Task[], start: unknown = 0, size: unknown = 3): Task[] =>
  rows.slice(Number(start), Number(start) + Math.min(Number(size), 3))

const serveList = (list: ListRoute, count = 8) =>
  serveTasks((app, { rows }) => {
    app.get('/tasks', ({ query }: Request, response) => response.json(list(rows, query, response)))
  }, count)

const PAGINGS: Record<string, ListRoute> = {
  "linkPaging({ sizeParam: 'per_page' })": (rows, { from = 0, per_page = 3 }, response) => {
    const page = slice(rows, from, per_page)
    const next = Number(from) + page.length
    if (next < rows.length) response.links({ next: `/tasks?from=${next}&per_page=${per_page}` })
    return page
  },
  "nextUrlPaging({ next: (body) => body['@odata.nextLink'] })": (rows, { from = 0 }) => ({
    value: slice(rows, from),
    '@odata.nextLink': Number(from) + 3 < rows.length ? `?from=${Number(from) + 3}` : undefined,
  }),
  "cursorPaging({ param: 'after', next: (body) => body.meta?.next_cursor, sizeParam: 'limit' })": (rows, query) => {
    const data = slice(rows, query.after?.slice(1), query.limit)
    return { data, meta: { next_cursor: data.at(-1) === rows.at(-1) ? null : `c${data.at(-1)!.id}` } }
  },
  "numberedPaging({ param: 'page' })": (rows, { page = 1 }) => ({ data: { tasks: slice(rows, (page - 1) * 3) } }),
  "numberedPaging({ param: 'page', first: 0, sizeParam: 'size' })": (rows, { page = 0, size = 3 }) => ({
    content: slice(rows, page * Math.min(size, 3), size),
  }),
  "offsetPaging({ param: 'skip', sizeParam: 'limit' })": (rows, { skip, limit }) => slice(rows, skip, limit),
  // This server refuses the size that a pull asks for.
  "offsetPaging({ param: 'offset' })": (rows, { offset, limit }, response) =>
    limit > 50 ? response.status(400) && {} : slice(rows, offset, limit),
}

it.for(Object.keys(PAGINGS))('finds %s, with which a client pulls every row', async (paging) => {
  const server = await serveList(PAGINGS[paging]!)
  const run = await reportOn(server.url)
  expect(run.report).toContain('ok Paging A second page was reached')
  expect(run.code).toContain(`paging: ${paging},`)
  const { tasks, titles } = clientFor(run)
  await tasks.pull()
  expect(await titles()).toEqual(server.titles())
})

it('only reads without --write, and claims nothing about writes', async () => {
  const server = await serveTasks((app) => {
    app.set('etag', 'strong')
  })
  const { report, code, stderr } = await reportOn(server.url, '--origin', 'http://localhost:5173')
  expect(new Set(server.requests.map(({ method }) => method))).toEqual(new Set(['GET', 'OPTIONS']))
  expect(report).toContain('not tested Versions A row has a strong ETag')
  expect(report).toContain('not tested Paging No second page was found')
  expect(report).toContain('not tested 2. Nothing is overwritten unasked')
  expect(code).toContain("rest('/tasks', {\n  version: readBeforeWrite(),\n})")
  expect(stderr).toContain('Reading the list')
})

it.for<[string, ListRoute]>([
  ['The list has more rows than its first answer', (rows) => ({ items: slice(rows), total: 8 })],
  ['The list has more rows than its first answer', (rows, { limit = 3 }) => rows.slice(0, limit)],
  ['did not bring the next rows', (rows) => ({ items: slice(rows), next: '?page=2' })],
  ['It is malformed', (rows, _, response) => response.set('Link', '?page=2; rel="next"') && slice(rows)],
  ['far past the end still has rows', (rows, { page = 1 }) => slice(rows, Math.min(page - 1, 1) * 3)],
])('warns of paging with which a pull would go wrong: %s', async ([text, list]) => {
  expect((await reportOn((await serveList(list)).url)).report).toMatch(new RegExp(`warning Paging .*${text}`))
})

it('keeps the link of a list that has only one page so far, and says that it was not followed', async () => {
  const { report, code } = await reportOn((await serveList((results) => ({ next: null, results }))).url)
  expect(report).toContain('not tested Paging The list seems to be paged by the URL in body.next')
  expect(code).toContain('paging: nextUrlPaging({ next: (body) => body.next })')
})

it('finds the fields that a list leaves out or shortens', async () => {
  const server = await serveList((rows) => rows.map(({ id, title }) => ({ id, title: title.slice(0, 4) })))
  const { report, code } = await reportOn(server.url)
  expect(report).toContain("The list leaves out 'body'")
  expect(report).toContain("The list has other values for 'title'")
  expect(code).toContain("detailFields: ['body']")
})

it('takes the field that leads to the same row for the id, although another leads to a row too', async () => {
  const rows = [1, 2, 3].map((number) => ({ id: number + 1, number, title: `Task ${number}` }))
  const { origin } = await serve((app) => {
    app.get('/api/tasks', (_, response) => response.json(rows))
    app.get('/api/tasks/:number', ({ params }, response) => response.json({ task: rows[Number(params.number) - 1] }))
  })
  const run = await reportOn(`${origin}/api/tasks`, '--base-url', `${origin}/api/`)
  expect(run.code).toContain("rest('/tasks', {\n  idField: 'number'")
  expect(await clientFor(run).tasks.pullRow({ id: 2 })).toMatchObject({ id: 2, data: { title: 'Task 2' } })

  for (const row of rows) row.id = row.number
  expect((await probe(`${origin}/api/tasks`)).stderr).toContain("'id' and 'number' are equal in every row")
})

it('reads JSON with a byte-order mark, the media type of HTML and an id beyond 2^53', async () => {
  const row = '{"ID":9007199254740993,"title":"12345678901234567890"}'
  const { origin } = await serve((app) => {
    app.get('/tasks', (_, response) => response.send(`\uFEFF[${row}]\r\n`))
    app.get('/tasks/9007199254740993', (_, response) => response.send(row))
  })
  expect((await reportOn(`${origin}/tasks`)).report).toContain("ok Ids 'ID' is a string, and GET /tasks/<id> returns")
})

it('says what it could not test on an empty list, and on rows that cannot be read alone', async () => {
  expect((await reportOn((await serveTasks(undefined, 0)).url)).report).toContain('not tested Ids The list is empty')
  const { url } = await serveTasks((app) => app.get('/tasks/:id', (_, response) => response.sendStatus(405)))
  const { report, code } = await reportOn(url)
  expect(report).toContain('at risk 3. The user sees their own changes')
  expect(code).toContain("rest('/tasks')")
})

it("keeps the server's names as text in the printed code", async () => {
  const name = "a']);throw new Error('ran')//\\\n\u2028\u001b[2J\u202e*/`"
  const server = await serveTasks((app, table) => {
    app.get('/tasks', (_, response) => response.json({ [name]: table.rows }))
    app.get('/tasks/:id', (request, response) => response.json({ ...table.find(request), [name]: 1 }))
  })
  const run = await reportOn(`${server.url}?${encodeURIComponent(name)}=1`)
  const { tasks, titles } = clientFor(run)
  await tasks.pull()
  expect(await titles()).toEqual(server.titles())
  expect(run.stdout).toMatch(/^[\n -~]*$/)
})

it('warns of a cache that serves old answers', async () => {
  const { url } = await serveList((rows, _, response) => response.set('Age', '120') && rows)
  expect((await reportOn(url)).report).toContain('at risk 4. Old answers do no harm')
})

it('warns if the link to the next page drops a filter', async () => {
  const { url } = await serveList((rows, { from = 0 }) => ({ results: slice(rows, from), next: '?from=3' }))
  expect((await reportOn(`${url}?state=all`)).report).toContain("The link to the next page drops 'state'")
})
