import { randomUUID } from 'node:crypto'
import type { Transaction } from 'holdfast/server'
import type { Photo } from '../../model.js'
import { nextNumber } from './counters.js'

export interface StoredPhoto extends Photo {
  id: string
  position: number
}

/** A photo's file. */
interface Image {
  type: string
  bytes: Uint8Array
}

/** The bytes are in the database, so that they commit together with the idempotency key. */
export async function createPhotosTable(tx: Transaction): Promise<void> {
  await tx.query(`CREATE TABLE IF NOT EXISTS photos (
    id TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    task_id TEXT NOT NULL,
    name TEXT NOT NULL,
    position INTEGER NOT NULL,
    type TEXT NOT NULL,
    bytes BYTEA NOT NULL,
    UNIQUE (account, position)
  )`)
  await tx.query('CREATE INDEX IF NOT EXISTS photos_by_task ON photos (task_id)')
}

export async function addPhoto(tx: Transaction, account: string, photo: Photo, image: Image): Promise<StoredPhoto> {
  const id = randomUUID()
  const position = await nextNumber(tx, `photos:${account}`)
  await tx.query(
    'INSERT INTO photos (id, account, task_id, name, position, type, bytes) VALUES ($1, $2, $3, $4, $5, $6, $7)',
    [id, account, photo.taskId, photo.name, position, image.type, image.bytes],
  )
  return { ...photo, id, position }
}

const SELECT = 'SELECT id, task_id AS "taskId", name, position FROM photos WHERE account = $1'

/** All of the account's photos in the order created. */
export function photosOf(tx: Transaction, account: string): Promise<StoredPhoto[]> {
  return tx.query<StoredPhoto>(`${SELECT} ORDER BY position`, [account])
}

export async function findPhoto(tx: Transaction, account: string, id: string): Promise<StoredPhoto | undefined> {
  const [photo] = await tx.query<StoredPhoto>(`${SELECT} AND id = $2`, [account, id])
  return photo
}

export async function findImage(tx: Transaction, account: string, id: string): Promise<Image | undefined> {
  const [image] = await tx.query<Image>('SELECT type, bytes FROM photos WHERE account = $1 AND id = $2', [account, id])
  return image
}

/** Returns whether the account had such a photo. */
export async function deletePhoto(tx: Transaction, account: string, id: string): Promise<boolean> {
  const deleted = await tx.query('DELETE FROM photos WHERE account = $1 AND id = $2 RETURNING id', [account, id])
  return deleted.length > 0
}

/** This is the behaviour that the app declares as `onDelete: 'cascade'`. */
export async function deletePhotosOfTask(tx: Transaction, taskId: string): Promise<void> {
  await tx.query('DELETE FROM photos WHERE task_id = $1', [taskId])
}
