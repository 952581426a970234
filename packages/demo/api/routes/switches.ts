import { Schema } from 'holdfast/schema'
import { Hono } from 'hono'
import { Switches } from '../../model.js'
import type { Services } from '../context.js'
import type { Env } from '../env.js'
import { AccountParam, ID, readBody, readUrl, refuse } from '../input.js'
import { expireAccessTokens } from '../tables/sessions.js'
import { findTask, lockTasks, type StoredTask } from '../tables/tasks.js'
import { attachableTags, deleteTag } from '../tagging.js'
import { noSuchTask, TaskChange, taskResponse } from './tasks.js'

const SwitchChange = Schema.partialWith(Switches, { exact: true })

/** The demo's control panel, which a real API would not have. It works while offline, and without a token. */
export function switchRoutes({ store, doorbell, switchboard }: Services): Hono<Env> {
  const app = new Hono<Env>()

  app.get('/:account', async (c) => {
    const { account } = await readUrl(c, AccountParam)
    return c.json(switchboard.get(account))
  })

  app.patch('/:account', async (c) => {
    const { account } = await readUrl(c, AccountParam)
    return c.json(switchboard.set(account, await readBody(c, SwitchChange)))
  })

  app.post('/:account/expire-token', async (c) => {
    const { account } = await readUrl(c, AccountParam)
    await store.transaction((tx) => expireAccessTokens(tx, account))
    return c.body(null, 204)
  })

  // A colleague looks at the task.
  app.get(`/:account/tasks/${ID}`, async (c) => {
    const { account } = await readUrl(c, AccountParam)
    const task = await store.transaction((tx) => findTask(tx, account, c.req.param('id')))
    return task ? taskResponse(task) : noSuchTask()
  })

  async function changeAsColleague(account: string, id: string, change: Partial<StoredTask>): Promise<StoredTask> {
    const changed = await store.transaction(async (tx) => {
      const tasks = await lockTasks(tx, account)
      const task = (await tasks.find(id)) ?? refuse(noSuchTask())
      return tasks.save({ ...task, ...change, tags: await attachableTags(tx, account, change.tags ?? task.tags) })
    })
    doorbell.ring('tasks', account)
    return changed
  }

  app.patch(`/:account/tasks/${ID}`, async (c) => {
    const { account } = await readUrl(c, AccountParam)
    return taskResponse(await changeAsColleague(account, c.req.param('id'), await readBody(c, TaskChange)))
  })

  app.delete(`/:account/tasks/${ID}`, async (c) => {
    const { account } = await readUrl(c, AccountParam)
    await changeAsColleague(account, c.req.param('id'), { deleted: true })
    doorbell.ring('photos', account)
    return c.body(null, 204)
  })

  app.delete(`/:account/tags/${ID}`, async (c) => {
    const { account } = await readUrl(c, AccountParam)
    await store.transaction((tx) => deleteTag(tx, account, c.req.param('id')))
    for (const collection of ['tags', 'tasks'] as const) doorbell.ring(collection, account)
    return c.body(null, 204)
  })

  return app
}
