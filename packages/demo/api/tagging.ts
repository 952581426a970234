import { problem, type Transaction } from 'holdfast/server'
import { refuse } from './input.js'
import { findTag, markTagDeleted, tagsOf } from './tables/tags.js'
import { taskIdsWithTag } from './tables/task-tags.js'
import { lockTasks } from './tables/tasks.js'

/**
 * The tags that a task gets when a request names these ids. A tag that has been deleted is left out, because a device
 * that was offline could not know of that. Call it while the account's tasks are locked.
 */
export async function attachableTags(tx: Transaction, account: string, ids: readonly string[]): Promise<string[]> {
  if (ids.length === 0) return []
  const tags = new Map((await tagsOf(tx, account)).map((tag) => [tag.id, tag]))
  return [...new Set(ids)].filter((id) => {
    const tag = tags.get(id) ?? refuse(problem(422, 'invalid-input', `tags: There is no tag with the id ${id}.`))
    return !tag.deleted
  })
}

/** Deletes a tag and takes it off its tasks. This is the behaviour that the app declares as `onDelete: 'clear'`. */
export async function deleteTag(tx: Transaction, account: string, id: string): Promise<void> {
  // The lock keeps other transactions from attaching the tag meanwhile.
  await lockTasks(tx, account)
  if (!(await findTag(tx, account, id))) refuse(noSuchTag())
  await markTagDeleted(tx, id)
  for (const taskId of await taskIdsWithTag(tx, id)) {
    // Each task takes a revision of its own, so that its ETag changes and the feed reports it.
    const tasks = await lockTasks(tx, account)
    const task = await tasks.find(taskId)
    if (task) await tasks.save({ ...task, tags: task.tags.filter((tagId) => tagId !== id) })
  }
}

export function noSuchTag(): Response {
  return problem(404, 'not-found', 'There is no such tag.')
}
