import { Schema } from 'holdfast/schema'
import { checkIfMatch, problem, type Transaction } from 'holdfast/server'
import { type Context, Hono } from 'hono'
import { type Positioned, Task } from '../../model.js'
import { authenticate } from '../authenticate.js'
import type { Services } from '../context.js'
import type { Env } from '../env.js'
import { Cursor, FeedQuery, ID, Limit, readBody, readUrl, refuse, requireKnownCursor } from '../input.js'
import { changesAfter, findTask, lastRevision, lockTasks, type StoredTask, tasksAfter } from '../tables/tasks.js'
import { attachableTags } from '../tagging.js'
import { writesTo } from '../write.js'

const ListQuery = Schema.Struct({ after: Schema.optional(Cursor), limit: Limit })

/** An app from before there were tags may still repeat a create that has none. */
const NewTask = Schema.Struct({ ...Task.fields, tags: Schema.optionalWith(Task.fields.tags, { default: () => [] }) })

export const TaskChange = Schema.partialWith(Task, { exact: true })

export function taskRoutes(services: Services): Hono<Env> {
  const { store } = services
  const write = writesTo('tasks', services)
  const app = new Hono<Env>().use(authenticate(services))

  app.get('/', async (c) => {
    const { after = 0, limit } = await readUrl(c, ListQuery)
    const found = await store.transaction((tx) => tasksAfter(tx, c.var.account, after, limit + 1))
    const page = found.slice(0, limit)
    if (found.length > limit)
      c.header('Link', `<${c.req.path}?after=${page.at(-1)?.position}&limit=${limit}>; rel="next"`)
    return c.json(page.map(toItem))
  })

  app.get('/changes', async (c) => {
    const { cursor = 0, limit } = await readUrl(c, FeedQuery)
    const found = await store.transaction(async (tx) => {
      requireKnownCursor(cursor, await lastRevision(tx, c.var.account))
      return changesAfter(tx, c.var.account, cursor, limit + 1)
    })
    const page = found.slice(0, limit)
    return c.json({
      items: page.filter(({ deleted }) => !deleted).map(toItem),
      deleted: page.filter(({ deleted }) => deleted).map(({ id }) => id),
      cursor: String(page.at(-1)?.revision ?? cursor),
      more: found.length > limit,
    })
  })

  app.get(`/${ID}`, async (c) => {
    const task = await store.transaction((tx) => findTask(tx, c.var.account, c.req.param('id')))
    return task ? taskResponse(task) : noSuchTask()
  })

  app.post('/', (c) =>
    write(c, async (tx) => {
      const task = await readBody(c, NewTask)
      const tasks = await lockTasks(tx, c.var.account)
      const tags = await attachableTags(tx, c.var.account, task.tags)
      return taskResponse(await tasks.create({ ...task, tags }), 201)
    }),
  )

  app.patch(`/${ID}`, (c) =>
    write(c, async (tx) => taskResponse(await changeIfMatch(tx, c, c.req.param('id'), await readBody(c, TaskChange)))),
  )

  app.delete(`/${ID}`, async (c) => {
    const response = await write(c, async (tx) => {
      await changeIfMatch(tx, c, c.req.param('id'), { deleted: true })
      return new Response(null, { status: 204 })
    })
    // The task's photos are gone too.
    services.doorbell.ring('photos', c.var.account)
    return response
  })

  return app
}

async function changeIfMatch(
  tx: Transaction,
  c: Context<Env>,
  id: string,
  change: Partial<StoredTask>,
): Promise<StoredTask> {
  const tasks = await lockTasks(tx, c.var.account)
  const task = (await tasks.find(id)) ?? refuse(noSuchTask())
  const refusal = checkIfMatch(c.req.raw, toItem(task).etag, { required: true })
  if (refusal) refuse(refusal)
  return tasks.save({ ...task, ...change, tags: await attachableTags(tx, c.var.account, change.tags ?? task.tags) })
}

/** The ETag is in the body too, because a list has no header for each item. */
function toItem({
  id,
  title,
  notes,
  done,
  tags,
  position,
  revision,
}: StoredTask): Task & Positioned & { id: string; etag: string } {
  return { id, title, notes, done, tags, position, etag: `"${revision}"` }
}

export function taskResponse(task: StoredTask, status = 200): Response {
  const item = toItem(task)
  return Response.json(item, { status, headers: { ETag: item.etag } })
}

export function noSuchTask(): Response {
  return problem(404, 'not-found', 'There is no such task.')
}
