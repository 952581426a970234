import { randomUUID } from 'node:crypto'
import type { Transaction } from 'holdfast/server'
import type { Tag } from '../../model.js'
import { nextNumber } from './counters.js'

/** A deleted tag stays in the table, so that the API can tell it from one that never existed. */
export interface StoredTag extends Tag {
  id: string
  deleted: boolean
  position: number
}

export async function createTagsTable(tx: Transaction): Promise<void> {
  await tx.query(`CREATE TABLE IF NOT EXISTS tags (
    id TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    name TEXT NOT NULL,
    deleted BOOLEAN NOT NULL,
    position INTEGER NOT NULL,
    UNIQUE (account, position)
  )`)
}

export async function addTag(tx: Transaction, account: string, { name }: Tag): Promise<StoredTag> {
  const id = randomUUID()
  const position = await nextNumber(tx, `tags:${account}`)
  await tx.query('INSERT INTO tags (id, account, name, deleted, position) VALUES ($1, $2, $3, FALSE, $4)', [
    id,
    account,
    name,
    position,
  ])
  return { id, name, deleted: false, position }
}

/** All of the account's tags in the order created, including the deleted ones. */
export async function tagsOf(tx: Transaction, account: string): Promise<StoredTag[]> {
  const rows = await tx.query<StoredTag>(
    'SELECT id, name, deleted, position FROM tags WHERE account = $1 ORDER BY position',
    [account],
  )
  // SQLite returns a boolean as 0 or 1.
  return rows.map((row) => ({ ...row, deleted: Boolean(row.deleted) }))
}

export async function findTag(tx: Transaction, account: string, id: string): Promise<StoredTag | undefined> {
  return (await tagsOf(tx, account)).find((tag) => tag.id === id && !tag.deleted)
}

export async function markTagDeleted(tx: Transaction, id: string): Promise<void> {
  await tx.query('UPDATE tags SET deleted = TRUE WHERE id = $1', [id])
}
