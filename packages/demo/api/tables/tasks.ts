import { randomUUID } from 'node:crypto'
import type { Transaction } from 'holdfast/server'
import type { Task } from '../../model.js'
import { lastNumber, nextNumber } from './counters.js'
import { deletePhotosOfTask } from './photos.js'
import { setTaskTags } from './task-tags.js'

/** A deleted task stays in the table, so that the change feed can report it. */
export interface StoredTask extends Task {
  id: string
  deleted: boolean
  /** The account's revision when the task was created, which is its place in the list. */
  position: number
  /** The account's revision when the task last changed, which is both its ETag and its place in the feed. */
  revision: number
}

/** The only way to write an account's tasks. No other transaction can, so what it finds stays current. */
export interface TaskWriter {
  find(id: string): Promise<StoredTask | undefined>
  create(task: Task): Promise<StoredTask>
  save(task: StoredTask): Promise<StoredTask>
}

export async function createTasksTable(tx: Transaction): Promise<void> {
  await tx.query(`CREATE TABLE IF NOT EXISTS tasks (
    id TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    title TEXT NOT NULL,
    notes TEXT NOT NULL,
    done BOOLEAN NOT NULL,
    deleted BOOLEAN NOT NULL,
    position INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    UNIQUE (account, position),
    UNIQUE (account, revision)
  )`)
}

/** Locks the account's tasks for one write, by taking the revision that the write will have. */
export async function lockTasks(tx: Transaction, account: string): Promise<TaskWriter> {
  const revision = await nextNumber(tx, counterOf(account))

  async function save(task: Omit<StoredTask, 'revision'>): Promise<StoredTask> {
    await tx.query(
      `INSERT INTO tasks (id, account, title, notes, done, deleted, position, revision)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
       ON CONFLICT (id) DO UPDATE SET title = $3, notes = $4, done = $5, deleted = $6, revision = $8`,
      [task.id, account, task.title, task.notes, task.done, task.deleted, task.position, revision],
    )
    await setTaskTags(tx, task.id, task.deleted ? [] : task.tags)
    if (task.deleted) await deletePhotosOfTask(tx, task.id)
    return { ...task, revision }
  }

  return {
    find: (id) => findTask(tx, account, id),
    create: (task) => save({ ...task, id: randomUUID(), deleted: false, position: revision }),
    save,
  }
}

export async function findTask(tx: Transaction, account: string, id: string): Promise<StoredTask | undefined> {
  const [task] = await select(tx, 'id = $2 AND NOT deleted', [account, id])
  return task
}

export function tasksAfter(tx: Transaction, account: string, position: number, limit: number): Promise<StoredTask[]> {
  return select(tx, 'position > $2 AND NOT deleted ORDER BY position LIMIT $3', [account, position, limit])
}

export function changesAfter(tx: Transaction, account: string, revision: number, limit: number): Promise<StoredTask[]> {
  return select(tx, 'revision > $2 ORDER BY revision LIMIT $3', [account, revision, limit])
}

export function lastRevision(tx: Transaction, account: string): Promise<number> {
  return lastNumber(tx, counterOf(account))
}

function counterOf(account: string): string {
  return `tasks:${account}`
}

async function select(tx: Transaction, clauses: string, params: [string, ...unknown[]]): Promise<StoredTask[]> {
  // One statement reads a task and its tags, so the tags always belong to the revision that is returned.
  const rows = await tx.query<Omit<StoredTask, 'tags'> & { tags: string | null }>(
    `SELECT id, title, notes, done, deleted, position, revision,
       (SELECT string_agg(tag_id, ' ' ORDER BY task_tags.position) FROM task_tags WHERE task_id = tasks.id) AS tags
     FROM tasks WHERE account = $1 AND ${clauses}`,
    params,
  )
  // SQLite returns a boolean as 0 or 1.
  return rows.map((row) => ({
    ...row,
    done: Boolean(row.done),
    deleted: Boolean(row.deleted),
    tags: row.tags?.split(' ') ?? [],
  }))
}
