import type { Transaction } from 'holdfast/server'

/** Joins tasks and tags. `position` is the tag's place in the task's list. */
export async function createTaskTagsTable(tx: Transaction): Promise<void> {
  await tx.query(`CREATE TABLE IF NOT EXISTS task_tags (
    task_id TEXT NOT NULL,
    tag_id TEXT NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (task_id, tag_id)
  )`)
  await tx.query('CREATE INDEX IF NOT EXISTS task_tags_by_tag ON task_tags (tag_id)')
}

export async function setTaskTags(tx: Transaction, taskId: string, tagIds: readonly string[]): Promise<void> {
  await tx.query('DELETE FROM task_tags WHERE task_id = $1', [taskId])
  for (const [position, tagId] of tagIds.entries()) {
    await tx.query('INSERT INTO task_tags (task_id, tag_id, position) VALUES ($1, $2, $3)', [taskId, tagId, position])
  }
}

export async function taskIdsWithTag(tx: Transaction, tagId: string): Promise<string[]> {
  const rows = await tx.query<{ task_id: string }>('SELECT task_id FROM task_tags WHERE tag_id = $1', [tagId])
  return rows.map(({ task_id }) => task_id)
}
