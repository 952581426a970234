import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import express, { type Express, type Request, type Response } from 'express'
import { onTestFinished } from 'vitest'

export type Task = { id: number | string; title: string; [field: string]: unknown }

export interface Table {
  rows: Task[]
  add(fields: object): Task
  find(request: Request): Task | undefined
}

/** Serves an Express app on loopback for the length of a test, and logs its requests. */
export async function serve(mount: (app: Express) => void) {
  const requests: Request[] = []
  const app = express().set('etag', false)
  app.use(express.json({ type: ['json', '+json'] }), (request, _, next) => {
    requests.push(request)
    next()
  })
  mount(app)
  const server = app.listen(0, '127.0.0.1')
  await once(server, 'listening')
  const stop = (): void => server.close().closeAllConnections()
  onTestFinished(stop)
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, stop }
}

/**
 * A plain API at /tasks, with no pages, versions or keys. `mount` adds routes that come before the plain ones, which is
 * how a test gives the server a feature or a fault.
 */
export async function serveTasks(mount: (app: Express, table: Table) => void = () => {}, count = 5) {
  let lastId = 0
  const table: Table = {
    rows: [],
    add: (fields) => table.rows[table.rows.push({ ...fields, id: ++lastId } as Task) - 1]!,
    find: ({ path }) => table.rows.find(({ id }) => `/tasks/${id}` === path),
  }
  for (let task = 1; task <= count; task++) table.add({ title: `Task ${task}`, body: 'Old' })

  const server = await serve((app) => {
    mount(app, table)
    const withRow = (handle: (row: Task, request: Request, response: Response) => void) => {
      return (request: Request, response: Response) => {
        const row = table.find(request)
        return row ? handle(row, request, response) : void response.sendStatus(404)
      }
    }
    app.get('/tasks', (_, response) => response.json(table.rows))
    app.post('/tasks', ({ body }, response) => response.status(201).json(table.add(body)))
    app.get(
      '/tasks/:id',
      withRow((row, _, response) => response.json(row)),
    )
    app.patch(
      '/tasks/:id',
      withRow((row, { body }, response) => response.json(Object.assign(row, body))),
    )
    app.put(
      '/tasks/:id',
      withRow((row, { body }, response) => response.json(replace(row, body))),
    )
    app.delete(
      '/tasks/:id',
      withRow((row, _, response) => {
        table.rows.splice(table.rows.indexOf(row), 1)
        response.sendStatus(204)
      }),
    )
  })
  const titles = (): string[] => table.rows.map(({ title }) => title).sort()
  return { ...server, ...table, url: `${server.origin}/tasks`, original: structuredClone(table.rows), titles }
}

export function replace(row: Task, fields: object): Task {
  for (const name of Object.keys(row)) if (name !== 'id') delete row[name]
  return Object.assign(row, fields, { id: row.id })
}
