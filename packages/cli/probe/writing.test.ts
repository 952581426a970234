import { createHash } from 'node:crypto'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Express } from 'express'
import { expect, it, onTestFinished } from 'vitest'
import { setUp, task } from '../../demo/api/caller.suite.js'
import { clientFor, expectWritesToWork, headerArguments, reportOn, writing } from './probe.suite.js'
import { replace, serveTasks, type Table, type Task } from './task-api.suite.js'

type Mount = (app: Express, table: Table) => void

/** Probes with `--write`, and checks that the rows are as before and that a client can write with the options. */
async function probeWrites(mount?: Mount, args = writing(), count = 5) {
  const server = await serveTasks(mount, count)
  const run = await reportOn(server.url, ...args)
  expect(server.rows).toEqual(server.original)
  await expectWritesToWork(clientFor(run), () => server.rows)
  return run
}

const hashOf = (row: Task): string => createHash('sha1').update(JSON.stringify(row)).digest('hex')

/** Gives each row an ETag, and refuses these methods with `status` unless their If-Match is current. */
function etags({
  prefix = '',
  methods = ['PATCH', 'DELETE'],
  status = 412,
  tagOf = hashOf,
  isRequired = false,
}): Mount {
  return (app, table) =>
    app.all('/tasks/:id', (request, response, next) => {
      const row = table.find(request)
      const given = request.get('If-Match')
      if (!row) return next()
      if (request.method === 'GET') response.set('ETag', `${prefix}"${tagOf(row)}"`)
      if (!methods.includes(request.method)) return next()
      if (given === undefined) return isRequired ? response.sendStatus(428) : next()
      return given === `"${tagOf(row)}"` ? next() : response.sendStatus(status)
    })
}

it('promises only a part on a server with no versions, keys or client ids, even if its list is empty', async () => {
  const { report, code } = await probeWrites(undefined, writing(), 0)
  expect(report).toContain("ok Update PATCH merges: it has kept 'body'.")
  expect(report).toContain('with the same Idempotency-Key made a second row')
  expect(report).toContain('gets another id from the server')
  expect(report).toContain("not tested Errors An empty 'title' gets 200")
  expect(report).toContain('holds in part 2. Nothing happens twice')
  expect(report).toContain('holds in part 2. Nothing is overwritten unasked')
  expect(code).toContain("rest('/tasks', {\n  version: readBeforeWrite(),\n})")
})

it.for<[string, string, Parameters<typeof etags>[0]]>([
  ['holds 2. Nothing is overwritten', 'etag()', {}],
  ['holds 2. Nothing is overwritten', 'etag()', { isRequired: true }],
  ['holds 2. Nothing is overwritten', 'etag({ weakenedByProxy: true })', { prefix: 'W/' }],
  ['is refused with 409', 'etag(),\n  classify:', { status: 409 }],
  ['holds in part 2. Nothing is overwritten unasked. Updates are safe', 'etag()', { methods: ['PATCH'] }],
  ['The server ignores If-Match: a stale update was applied', 'readBeforeWrite()', { methods: [] }],
  ['stays the same after an edit', 'readBeforeWrite()', { tagOf: () => 'constant' }],
  ['gets 500, and not 409 or 412', 'readBeforeWrite()', { status: 500 }],
])('reports "%s" and prints %j for ETags with %j', async ([text, version, options]) => {
  const { report, code } = await probeWrites(etags(options))
  expect(report).toContain(text)
  expect(code).toContain(`version: ${version}`)
})

it('does not trust a server that refuses every If-Match', async () => {
  const { report, code } = await probeWrites((app) => {
    app
      .set('etag', 'strong')
      .use((request, response, next) => (request.get('If-Match') ? response.sendStatus(412) : next()))
  })
  expect(report).toContain('Even a current update with If-Match fails (412)')
  expect(code).toContain('version: readBeforeWrite()')
})

it('does not trust a 412 for a write that was applied', async () => {
  const { code } = await probeWrites((app, table) => {
    app.patch('/tasks/:id', (request, response, next) => {
      const row = table.find(request)!
      const isStale = request.get('If-Match') && request.get('If-Match') !== `"${hashOf(row)}"`
      return isStale ? response.status(412).json(Object.assign(row, request.body)) : next()
    })
    etags({})(app, table)
  })
  expect(code).toContain('version: readBeforeWrite()')
})

it('finds a version field that the server checks', async () => {
  const { report, code } = await probeWrites((app, table) => {
    app.post('/tasks', ({ body }, response) => response.json(table.add({ ...body, version: 1 })))
    app.all('/tasks/:id', (request, response, next) => {
      const row = table.find(request)
      if (!row || request.method === 'GET') return next()
      if (Number(request.body?.version ?? request.query.version) !== row.version) return response.sendStatus(409)
      if (request.body) request.body.version++
      next()
    })
  })
  expect(report).toContain('holds 2. Nothing is overwritten')
  expect(code).toContain("version: versionField('version'),")
})

const replacing: Mount = (app, table) =>
  app.patch('/tasks/:id', (request, response) => response.json(replace(table.find(request)!, request.body)))

it.for<[string, string, Mount]>([
  ["PATCH replaces the row: it has lost 'body'. PUT works.", 'PUT', replacing],
  ['PATCH is refused with 405. PUT works.', 'PUT', (app) => app.patch('/tasks/:id', (_, to) => to.sendStatus(405))],
  ['at risk 1. A saved write is not lost', 'PUT', (app) => app.patch('/tasks/:id', (_, to) => to.sendStatus(204))],
  [
    'PATCH with the whole row works.',
    'PUT',
    (app, table) => {
      replacing(app, table)
      app.put('/tasks/:id', (_, response) => response.sendStatus(405))
    },
  ],
  [
    'PATCH as merge-patch+json merges',
    'MERGE-PATCH',
    (app) =>
      app.patch('/tasks/:id', (request, response, next) => (request.is('+json') ? next() : response.sendStatus(415))),
  ],
])('reports "%s"', async ([text, update, mount]) => {
  const { report, code } = await probeWrites(mount)
  expect(report).toContain(text)
  expect(code).toContain(`update: '${update}'`)
})

it('does not say that PATCH merges if the sample has no other field to lose', async () => {
  const { report } = await reportOn((await serveTasks(replacing)).url, ...writing({ title: 'Test', body: '' }))
  expect(report).toContain('not tested Update')
  expect(report).toContain('not tested 2. Nothing is overwritten')
})

it('finds keys under another header, and that they cover only creates', async () => {
  const made = new Map<unknown, Task>()
  const mount: Mount = (app, table) =>
    app.post('/tasks', ({ body, headers: { 'x-request-id': key } }, response) => {
      made.set(key, made.get(key) ?? table.add(body))
      response.status(201).json(made.get(key))
    })
  const { report, code } = await probeWrites(mount, [...writing(), '--key-header', 'X-Request-Id'])
  expect(report).toContain('holds in part 2. Nothing happens twice. Creates are safe.')
  expect(code).toContain("idempotency: { header: 'X-Request-Id' },")
})

it.for(['request', 'connection'])('finds workers that share no keys, if they take each %s in turn', async (unit) => {
  const stores = [new Map<unknown, Task>(), new Map<unknown, Task>()]
  const turns = new Map<object, number>()
  const { report, code } = await probeWrites((app, table) =>
    app.use((request, response, next) => {
      const taken = unit === 'request' ? request : request.socket
      if (!turns.has(taken)) turns.set(taken, turns.size)
      if (request.method !== 'POST') return next()
      const [made, key] = [stores[turns.get(taken)! % 2]!, request.get('Idempotency-Key') ?? {}]
      made.set(key, made.get(key) ?? table.add(request.body))
      response.status(201).json(made.get(key))
    }),
  )
  expect(report).toContain('with the same Idempotency-Key made a second row')
  expect(code).not.toContain('idempotency')
})

it.for([
  ['PATCH', 'a stale update was applied (200). That was try 3 of 10'],
  ['DELETE', 'an edit that the user has not seen. That was try 3 of 10'],
])('does not trust a server that accepts every third stale %s', async ([method, text]) => {
  let count = 0
  const { report } = await probeWrites((app, table) => {
    app.all('/tasks/:id', (request, _, next) => {
      const given = request.method === method && request.get('If-Match')
      if (given && given !== `"${hashOf(table.find(request)!)}"` && ++count % 3 === 0)
        delete request.headers['if-match']
      next()
    })
    etags({})(app, table)
  })
  expect(report).toContain(text)
  expect(report).toContain('holds in part 2. Nothing is overwritten')
})

it('does not trust a PATCH that is sometimes lost', async () => {
  let count = 0
  const { report } = await probeWrites((app) =>
    app.patch('/tasks/:id', (_, response, next) => (++count % 4 === 0 ? response.sendStatus(204) : next())),
  )
  expect(report).toContain(
    'That was try 4 of 10, so the server is not consistent. PUT works. That held in all 10 tries.',
  )
  expect(report).toContain('at risk 1. A saved write is not lost')
})

it('finds that the example API keeps every promise', async () => {
  const { url, home } = await setUp()
  const { stdout, code } = await reportOn(
    `${url}/tasks`,
    ...headerArguments(home.headers),
    ...writing({ ...task(), notes: 'Kept' }),
  )
  expect(stdout.match(/^ {2}holds {2}/gm)).toHaveLength(7)
  expect(code).toContain("idempotency: true,\n  version: etag({ field: 'etag' }),")
})

it.for(['title', 'body'])('does not take a server that merges creates by %s for one with keys', async (field) => {
  const { report, code } = await probeWrites((app, { rows }) =>
    app.post('/tasks', ({ body }, response, next) => {
      const same = rows.find((row) => row[field] === body[field])
      return same ? response.json(same) : next()
    }),
  )
  expect(report).toContain('not tested Keys An equal create gets the same row with any key')
  expect(code).not.toContain('idempotency')
})

it.for([Infinity, 2, 0])('declares client ids only if every repeat is refused, where %d are', async (refusals) => {
  let count = 0
  const { code } = await probeWrites((app, table) =>
    app.post('/tasks', ({ body }, response, next) => {
      if (body.id === undefined) return next()
      if (table.rows.some(({ id }) => id === body.id) && count++ < refusals) return response.sendStatus(409)
      response.status(201).json(Object.assign(table.add(body), { id: body.id }))
    }),
  )
  expect(code.includes("ids: 'client'")).toBe(refusals === Infinity)
})

it.for<[number, unknown, string]>([
  [422, { errors: { title: ['Required'] } }, 'ok Errors An empty \'title\' gets 422 "title: Required". The app gets'],
  [400, { fault: 7 }, "Its body has the keys 'fault', and no message was found"],
  [500, {}, 'Holdfast does not take that as a refusal'],
])('describes the refusal %i %j', async ([status, error, text]) => {
  const { report } = await probeWrites((app) =>
    app.patch('/tasks/:id', ({ body }, response, next) => (body.title ? next() : response.status(status).json(error))),
  )
  expect(report).toContain(text)
})

it('keeps the key around a sample from a file, and unwraps the answer to a create', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'holdfast-probe-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  writeFileSync(join(folder, 'task.json'), '\uFEFF{"task":{"title":"Test","body":"Kept"}}\r\n')
  const mount: Mount = (app, table) => {
    app.post('/tasks', ({ body }, response) => response.json({ created: table.add(body.task) }))
    app.patch('/tasks/:id', (request, response) =>
      response.json(Object.assign(table.find(request)!, request.body.task)),
    )
  }
  const { code } = await probeWrites(mount, ['--write', '--body', `@${join(folder, 'task.json')}`])
  expect(code).toContain("kind === 'create' ? body.created : body")
})
