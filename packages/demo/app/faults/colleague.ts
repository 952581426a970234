import type { Task } from '../../model.js'
import { api } from '../data/api.js'
import type { DemoClient } from '../data/client.js'

const DEADLINES = [' by Friday', ' before noon'] as const

/** Retitles a task on the server. It picks one with an unsent edit if it can, since that makes a conflict. */
export async function editAsColleague({ account, collections }: DemoClient): Promise<void> {
  const known = (await collections.tasks.find()).filter(({ id }) => id !== undefined)
  const row = known.find(({ sync }) => sync.status === 'pending') ?? known.find(({ data }) => !data.done) ?? known[0]
  if (!row) throw new Error('The server has no task to edit. Add one while online.')

  const path = `/switches/${account}/tasks/${row.id}`
  const { title } = await api<Task>(path)
  const [first, second] = DEADLINES
  const edited = title.endsWith(first) ? title.replace(first, second) : title.replace(second, '').slice(0, 180) + first
  await api(path, { method: 'PATCH', body: { title: edited } })
}
