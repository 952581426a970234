import type { Answer } from './answer.js'
import type { Transaction } from './store.js'

/** What a key stands for: the request that used it, and the answer that it got. */
export interface KeyRecord {
  fingerprint: string
  answer: Answer
}

/** Creates the table if it is missing. Every statement in this module runs on both SQLite and PostgreSQL. */
export async function createKeysTable(tx: Transaction): Promise<void> {
  await tx.query(`CREATE TABLE IF NOT EXISTS holdfast_keys (
    id TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    status INTEGER NOT NULL,
    headers TEXT NOT NULL,
    body_base64 TEXT NOT NULL,
    expires_at BIGINT NOT NULL
  )`)
  await tx.query('CREATE INDEX IF NOT EXISTS holdfast_keys_by_expiry ON holdfast_keys (expires_at)')
}

/** The record of a key that has not expired. */
export async function findKey(tx: Transaction, id: string, now: number): Promise<KeyRecord | undefined> {
  const [row] = await tx.query<{ fingerprint: string; status: number; headers: string; body_base64: string }>(
    'SELECT fingerprint, status, headers, body_base64 FROM holdfast_keys WHERE id = $1 AND expires_at > $2',
    [id, now],
  )
  if (!row) return undefined
  const answer = { status: row.status, headers: JSON.parse(row.headers), body: Buffer.from(row.body_base64, 'base64') }
  return { fingerprint: row.fingerprint, answer }
}

/** Stores a key in place of its expired namesake, if there is one. */
export async function saveKey(
  tx: Transaction,
  id: string,
  { fingerprint, answer }: KeyRecord,
  { now, keptForMs }: { now: number; keptForMs: number },
): Promise<void> {
  const withoutCredentials = answer.headers.filter(([name]) => name !== 'set-cookie' && name !== 'authorization')
  await tx.query('DELETE FROM holdfast_keys WHERE id = $1 AND expires_at <= $2', [id, now])
  // Not an upsert: at any isolation level, a second effect under a live key fails here and rolls back.
  await tx.query(
    `INSERT INTO holdfast_keys (id, fingerprint, status, headers, body_base64, expires_at)
     VALUES ($1, $2, $3, $4, $5, $6)`,
    [
      id,
      fingerprint,
      answer.status,
      JSON.stringify(withoutCredentials),
      answer.body.toString('base64'),
      now + keptForMs,
    ],
  )
}

/** Deletes the expired keys, unless another server instance is already doing so. */
export async function sweepKeys(tx: Transaction, now: number): Promise<void> {
  if (await tx.tryLock('holdfast:sweep')) await tx.query('DELETE FROM holdfast_keys WHERE expires_at <= $1', [now])
}
