import type { FakeServer } from 'holdfast/testing'
import type { Change, Effect, ServerItem } from '../api.js'
import type { World } from '../world.js'
import { refsIn } from './declarations.js'

/** Adds a project with a task, a task below that one, and two labels. */
export function seedRelations(world: World): void {
  const { api } = world
  const seed = (collection: string) => api.seed('ann', collection, world.newItem())
  const [projectId, labelId] = [seed('projects'), seed('labels'), seed('labels')]
  const task = () => ({ ...world.newItem(), watchers: [world.newMember()], prefs: { key0: world.newMember() } })
  const parentId = api.seed('ann', 'tasks', task(), { projectId, labelIds: [labelId] })
  const link = () => ({ text: world.newToken(), labelId })
  api.seed('ann', 'tasks', task(), { parentId, cover: link(), lines: [link()] })
}

/** The server refuses such a row, as a database with foreign keys does. */
export function hasDanglingRef(server: FakeServer, row: ServerItem): boolean {
  return refsIn(row).some(([collection, id]) => !server.collection(collection).get(id))
}

/** Deletes the tasks below a deleted project or task, and takes a deleted label out of every task. */
export function followDelete(
  server: FakeServer,
  { collection, row: { id } }: Effect,
  apply: (task: ServerItem, change: Change) => void,
): void {
  const tasks = server.collection('tasks')
  const cleared = <Link extends { labelId?: unknown }>(link: Link): Link =>
    link.labelId === id ? { ...link, labelId: null } : link
  for (const task of tasks.rows() as ServerItem[]) {
    // An earlier turn of this loop may have deleted the task.
    if (!tasks.get(task.id) || !refsIn(task).some(([to, target]) => to === collection && target === id)) continue
    const { labelIds, cover, lines } = task
    const withoutLabel = {
      ...(labelIds && { labelIds: labelIds.filter((each) => each !== id) }),
      ...(cover && { cover: cleared(cover) }),
      ...(lines && { lines: lines.map(cleared) }),
    }
    apply(task, collection === 'labels' ? withoutLabel : 'delete')
  }
}
