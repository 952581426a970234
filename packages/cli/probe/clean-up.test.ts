import { spawn } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { expect, it, onTestFinished } from 'vitest'
import { probe, reportOn, writing } from './probe.suite.js'
import { serveTasks } from './task-api.suite.js'

const changesIn = (requests: { method: string }[]) => requests.filter(({ method }) => !['GET', 'POST'].includes(method))

it('leaves a row alone that the server returns in answer to a create', async () => {
  const server = await serveTasks((app, { rows }) =>
    app.post('/tasks', (_, response) => response.status(201).json(rows[0])),
  )
  const { exitCode, stderr } = await probe(server.url, ...writing())
  expect(stderr).toContain("invalid-response: The answer to a create does not lead to a row with the probe's mark")
  expect([exitCode, changesIn(server.requests), server.rows]).toEqual([1, [], server.original])
})

it.for([true, false])('names, and does not delete, a row that a create overwrites (listed: %s)', async (isListed) => {
  const server = await serveTasks((app, { rows }) => {
    app.get('/tasks', (_, response) => response.json(isListed ? rows : rows.slice(0, 4)))
    app.post('/tasks', ({ body }, response) => response.status(201).json(Object.assign(rows[4]!, body)))
  })
  const { stderr } = await probe(server.url, ...writing())
  expect(stderr).toMatch(/rows-left: A create has overwritten a row.*\/tasks\/5, .* It may have existed before/s)
  expect(changesIn(server.requests)).toEqual([])
})

it('sends no create if the sample has the email address of a row that exists', async () => {
  const server = await serveTasks()
  server.rows[3]!.email = 'ada@example.com'
  const { stderr } = await probe(server.url, ...writing({ title: 'Test', email: 'Ada@example.com' }))
  expect(stderr).toContain("invalid-input: A row that exists has the same 'email'")
  expect(server.requests.filter(({ method }) => method !== 'GET')).toEqual([])
})

const DAYS = [1, 2, 3, 4, 5].map((day) => `2027-01-0${day}`)

/** Serves five tasks. Each entry of `columns` gives a further field, with its value in each of them. */
async function serveColumns(columns: Record<string, unknown[]>, mount?: Parameters<typeof serveTasks>[0]) {
  const server = await serveTasks(mount)
  for (const [name, values] of Object.entries(columns)) {
    for (const [index, row] of server.rows.entries()) row[name] = values[index]
  }
  return server
}

it.for<[object, Record<string, unknown[]>, string]>([
  [{ day: '2027-01-04', body: 'Old' }, { day: DAYS }, "Change 'day' in --body"],
  [{ day: '2027-01-04' }, { day: DAYS.map((day) => `${day}T00:00:00.000Z`) }, "Change 'day'"],
  [{ employee: 0 }, { employee: ['0.0', '1.0', null, null, null] }, "Change 'employee'"],
  [{ owner_id: 4 }, { owner: [1, 2, 3, 4, 5].map((id) => ({ id })) }, "Change 'owner_id'"],
  [{ room: 1, slot: 2 }, { room: [1, 1, 2, 2, 3], slot: [1, 2, 1, 2, 1] }, "the same 'room', 'slot' as --body"],
])('sends no create if %j could be the key of a listed row', async ([fields, columns, message]) => {
  const server = await serveColumns(columns)
  expect((await probe(server.url, ...writing({ title: 'Test', ...fields }))).stderr).toContain(message)
  expect(server.requests.filter(({ method }) => method !== 'GET')).toEqual([])
})

it.for<[object, Record<string, unknown[]>]>([
  [
    { done: false, note: '' },
    { done: [false, true], note: ['', 'a', 'b', 'c', 'd'] },
  ],
  [
    { project: 2, done: false },
    { project: [1, 1, 1, 1, 2], done: [false, false, false, true, false] },
  ],
  [
    { room: 3, slot: 2 },
    { room: [1, 1, 2, 2, 3], slot: [1, 2, 1, 2, 1] },
  ],
])('accepts %j, which is the key of no listed row', async ([fields, columns]) => {
  const server = await serveColumns(columns)
  await reportOn(server.url, ...writing({ title: 'Test', ...fields }))
  expect(server.rows).toHaveLength(5)
})

it('names a row that a create has replaced by a field that the list does not show', async () => {
  const server = await serveColumns({ day: DAYS }, (app, { rows }) => {
    app.get('/tasks', (_, response) => response.json(rows.map(({ day, ...row }) => row)))
    app.post('/tasks', ({ body }, _, next) => {
      rows.splice(0, rows.length, ...rows.filter(({ day }) => day !== body.day))
      next()
    })
  })
  const { stderr } = await probe(server.url, ...writing({ title: 'Test', day: '2027-01-04' }))
  expect(stderr).toMatch(/rows-left: A create has overwritten.* are gone.*\n {2}\/tasks\/4\nThese were not removed/s)
  expect(stderr).not.toContain('/tasks/6')
})

it('names a row that has vanished although every check has ended well', async () => {
  const server = await serveTasks((app, { rows }) =>
    app.post('/tasks', (_request, _response, next) => {
      if (rows.length === 6) rows.shift()
      next()
    }),
  )
  const { exitCode, stderr } = await probe(server.url, ...writing())
  expect(stderr).toMatch(/rows-lost: These rows were listed before .*\n {2}\/tasks\/1\n$/)
  expect(exitCode).toBe(1)
})

it('sends no create if it could not find the row again', async () => {
  const server = await serveTasks((app) => app.get('/tasks/:id', (_, response) => response.sendStatus(404)))
  expect((await probe(server.url, ...writing())).stderr).toContain('Nothing was written')
  expect(server.requests.filter(({ method }) => method !== 'GET')).toEqual([])
})

it("does not delete someone else's row that has taken the id of a test row", async () => {
  const server = await serveTasks((app, table) =>
    app.patch('/tasks/:id', (request, response) =>
      response.json(Object.assign(table.find(request)!, { title: 'Theirs' })),
    ),
  )
  expect((await probe(server.url, ...writing())).stderr).toContain('has lost its mark')
  expect(server.titles()).toContain('Theirs')
})

it("gives the server's reason for refusing the sample", async () => {
  const { url } = await serveTasks((app) => app.post('/tasks', (_, to) => to.status(400).json({ due: ['Required'] })))
  expect((await probe(url, ...writing())).stderr).toContain(
    'request-failed: A create was answered with 400 "due: Required"',
  )
})

it('works on a server that refuses a second row with the same value', async () => {
  const server = await serveTasks((app, { rows }) =>
    app.post('/tasks', ({ body }, to, next) =>
      rows.some((row) => row.body === body.body) ? to.sendStatus(409) : next(),
    ),
  )
  expect((await reportOn(server.url, ...writing())).report).toContain('ok Update PATCH merges')
  expect(server.rows).toEqual(server.original)
})

it('removes its rows whichever write loses its answer', async () => {
  for (let lost = 1, exitCode = 1; exitCode !== 0; lost++) {
    let writes = 0
    const server = await serveTasks((app) =>
      app.use((request, response, next) => {
        if (request.method !== 'GET' && ++writes === lost) response.end = () => request.socket.destroy() as never
        next()
      }),
    )
    const run = await probe(server.url, ...writing())
    exitCode = run.exitCode
    expect(server.rows, run.stderr).toEqual(server.original)
    expect(run.stderr.includes('holdfast: request-failed')).toBe(writes >= lost)
  }
})

it('removes a row whose create was answered with 500', async () => {
  const server = await serveTasks((app, table) =>
    app.post('/tasks', ({ body }, to) => table.add(body) && to.sendStatus(500)),
  )
  expect((await probe(server.url, ...writing())).stderr).toContain('request-failed: A create was answered with 500')
  expect(server.rows).toEqual(server.original)
})

it('names the mark of a create that got no answer, since it may still make a row', async () => {
  const server = await serveTasks((app) => app.post('/tasks', (request) => request.socket.destroy()))
  const { stderr } = await probe(server.url, ...writing())
  const mark = server.requests.find(({ method }) => method === 'POST')!.body.title.replace('-Test', '')
  expect(stderr).toContain(`Perhaps a row with '${mark}' in 'title'`)
})

it.for([403, 204])('names the rows that stay after a DELETE gets %i, and makes no more', async (status) => {
  const server = await serveTasks((app) => app.delete('/tasks/:id', (_, response) => response.sendStatus(status)))
  const { exitCode, stderr } = await probe(server.url, ...writing())
  expect(stderr).toMatch(/rows-left: .*These were not removed:\n {2}\/tasks\/6, .*\n {2}\/tasks\/7, /s)
  expect([exitCode, server.rows.length]).toEqual([1, 7])
})

it('names the rows that the server only flags as deleted', async () => {
  const server = await serveTasks((app, table) =>
    app.delete('/tasks/:id', (request, response) =>
      response.json(Object.assign(table.find(request)!, { deleted: true })),
    ),
  )
  const { report } = await reportOn(server.url, ...writing())
  const ids = server.rows.slice(5).map(({ id }) => `'${id}'`)
  expect(report).toContain(
    `DELETE only sets 'deleted', so set isGone. These test rows remain, with that flag: ${ids.join(', ')}.`,
  )
})

/** Runs the command in a process of its own, which can be sent signals. */
function startProbe(url: string) {
  const bin = fileURLToPath(new URL('../bin.ts', import.meta.url))
  const child = spawn(process.execPath, ['--import', 'tsx', bin, 'probe', url, ...writing()])
  onTestFinished(() => void child.kill('SIGKILL'))
  const chunks: string[] = []
  child.stderr.on('data', (chunk) => chunks.push(String(chunk)))
  return { child, stderr: () => chunks.join(''), closed: once(child, 'close') }
}

it('removes the row of a create that is on its way at Ctrl-C', async () => {
  const server = await serveTasks((app) =>
    app.post('/tasks', async (_request, _response, next) => {
      child.kill('SIGINT')
      while (!stderr().includes('Stopping')) await once(child.stderr, 'data')
      next()
    }),
  )
  const { child, stderr, closed } = startProbe(server.url)
  expect(await closed).toEqual([1, null])
  expect(stderr()).toContain('holdfast: interrupted')
  expect(changesIn(server.requests)).toMatchObject([{ method: 'DELETE', originalUrl: '/tasks/6' }])
  expect(server.rows).toEqual(server.original)
})

it('names its rows if the user keeps pressing Ctrl-C while a DELETE hangs', async () => {
  const deletes = new EventEmitter()
  const server = await serveTasks((app) => app.delete('/tasks/:id', () => void deletes.emit('arrived')))
  const { child, stderr, closed } = startProbe(server.url)
  await once(deletes, 'arrived')
  await expect.poll(() => child.kill('SIGINT')).toBe(false)
  expect(await closed).toEqual([1, null])
  expect(stderr()).toMatch(/rows-left: The probe was stopped.*\/tasks\/6, .*\/tasks\/7, /s)
})
