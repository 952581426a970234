import { randomUUID } from 'node:crypto'
import type { Transaction } from 'holdfast/server'
import type { Message } from '../../model.js'
import { lastNumber, nextNumber } from './counters.js'

/** Messages never change, and their sequence has no gaps: a range of numbers is a page. */
export type StoredMessage = Required<typeof Message.Encoded> & { id: string }

const COUNTER = 'messages'
const SELECT = 'SELECT id, sequence, author, text, sent_at AS "sentAt" FROM messages'

export async function createMessagesTable(tx: Transaction): Promise<void> {
  await tx.query(`CREATE TABLE IF NOT EXISTS messages (
    id TEXT PRIMARY KEY,
    sequence INTEGER NOT NULL UNIQUE,
    author TEXT NOT NULL,
    text TEXT NOT NULL,
    sent_at TEXT NOT NULL
  )`)
}

export async function addMessage(
  tx: Transaction,
  author: string,
  text: string,
  at = new Date(),
): Promise<StoredMessage> {
  const [id, sequence, sentAt] = [randomUUID(), await nextNumber(tx, COUNTER), at.toISOString()]
  const sql = 'INSERT INTO messages (id, sequence, author, text, sent_at) VALUES ($1, $2, $3, $4, $5)'
  await tx.query(sql, [id, sequence, author, text, sentAt])
  return { id, sequence, author, text, sentAt }
}

export async function findMessage(tx: Transaction, id: string): Promise<StoredMessage | undefined> {
  const [message] = await tx.query<StoredMessage>(`${SELECT} WHERE id = $1`, [id])
  return message
}

/** Both ends are included. */
export function messagesBetween(tx: Transaction, first: number, last: number): Promise<StoredMessage[]> {
  return tx.query(`${SELECT} WHERE sequence BETWEEN $1 AND $2 ORDER BY sequence`, [first, last])
}

export function lastSequence(tx: Transaction): Promise<number> {
  return lastNumber(tx, COUNTER)
}
