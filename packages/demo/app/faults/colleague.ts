import type { Task } from '../../model.js'
import { api } from '../data/api.js'
import type { DemoClient } from '../data/client.js'

const DEADLINES = [' by Friday', ' before noon'] as const

/** Retitles a task on the server. */
export function editAsColleague(client: DemoClient): Promise<void> {
  const [first, second] = DEADLINES
  return changeTask(client, ({ title }) => ({
    title: title.endsWith(first) ? title.replace(first, second) : title.replace(second, '').slice(0, 180) + first,
  }))
}

/** Gives a task on the server a tag that it lacks. If it has them all, it loses the first. */
export async function tagAsColleague(client: DemoClient): Promise<void> {
  const ids = (await client.collections.tags.find()).flatMap(({ id }) => (id === undefined ? [] : [String(id)]))
  if (ids.length === 0) throw new Error('The server has no tags. Add one while online.')
  await changeTask(client, ({ tags }) => {
    const lacking = ids.find((id) => !tags.includes(id))
    return { tags: lacking ? [...tags, lacking] : tags.slice(1) }
  })
}

/** Picks a task with an unsent edit if there is one, since then the two changes have to be merged or decided. */
async function changeTask({ account, collections }: DemoClient, change: (task: Task) => Partial<Task>): Promise<void> {
  const known = (await collections.tasks.find()).filter(({ id }) => id !== undefined)
  const row = known.find(({ sync }) => sync.status === 'pending') ?? known.find(({ data }) => !data.done) ?? known[0]
  if (!row) throw new Error('The server has no task to edit. Add one while online.')

  const path = `/switches/${account}/tasks/${row.id}`
  await api(path, { method: 'PATCH', body: change(await api<Task>(path)) })
}
