import type { AttemptError } from 'holdfast/machines'
import type { Key, Ref, SqlRow } from '../model/index.js'
import type { Hold } from './notice.js'
import type { LastWrite } from './records.js'
import { raw, type Sql, sql } from './sql.js'

/** The address of a stored value of type `T`. */
export interface DocumentRef<T> {
  table: 'settings' | 'sync_state' | 'lists'
  name: string
  /** Never set. It exists only so that TypeScript can infer `T`. */
  type?: T
}

/** Every commit checks that the fence is unchanged, so that tabs with old code and signed-out tabs cannot write. */
export interface Fence {
  logouts?: number
  /** The last logout has kept the database. */
  isKept?: boolean
  /** The data version of each collection. One that is not named is at 0. */
  dataVersions?: Record<string, number>
  /** For each collection, the references that its stored rows hold keys in. */
  refs?: Record<string, Ref[]>
  /** For each collection, the result of `derivedOf`: the options on which all tabs have to agree, if it has any. */
  derived?: Record<string, string>
  /**
   * Only the release that wrote format 1 reads this, and its value stops that release from writing. See `format-2.ts`.
   */
  versions?: Record<string, number>
}

export const FENCE: DocumentRef<Fence> = { table: 'settings', name: 'fence' }
/** A counter that each new leader raises. A leader's commits check it, so a former leader cannot write. */
export const EPOCH: DocumentRef<number> = { table: 'settings', name: 'epoch' }
export const HOLD: DocumentRef<Hold> = { table: 'settings', name: 'hold' }
/** Why the last request did not reach the API, so that a probe goes first. `true` stands for a network failure. */
export const UNREACHABLE: DocumentRef<AttemptError | true> = { table: 'settings', name: 'unreachable' }

/**
 * The `LastWrite` of a row that this device has deleted. A tombstone has no copy to hold it, so it is a document, kept
 * for as long as the tombstone.
 */
export function ownDeletion(key: Key): DocumentRef<LastWrite> {
  return { table: 'settings', name: `deleted:${key}` }
}

/** The same for a row that someone else has deleted, if this device was writing to it at about that time. */
export function foreignDeletion(key: Key): DocumentRef<LastWrite> {
  return { table: 'settings', name: `deleted:other:${key}` }
}

/** Removes the documents of `ownDeletion` and `foreignDeletion` that are older than this time. */
export function forgetDeletions(before: number): Sql {
  return sql`DELETE FROM settings WHERE name GLOB 'deleted:*' AND value ->> 'at' < ${before}`
}

export function documentText({ table, name }: DocumentRef<unknown>): Sql {
  return sql`(SELECT value FROM ${raw(table)} WHERE name = ${name})`
}

export function selectDocument(document: DocumentRef<unknown>): Sql {
  return sql`SELECT ${documentText(document)} AS value`
}

export function selectDocuments(table: DocumentRef<unknown>['table']): Sql {
  return sql`SELECT name, value FROM ${raw(table)}`
}

export function textOf(rows: SqlRow[] | undefined): string | null {
  return (rows?.[0]?.value ?? null) as string | null
}

export function parseDocument<T>(_: DocumentRef<T>, text: string | null): T | undefined {
  return text === null ? undefined : JSON.parse(text)
}

export function writeDocument({ table, name }: DocumentRef<unknown>, value: unknown): Sql {
  return value === undefined
    ? sql`DELETE FROM ${raw(table)} WHERE name = ${name}`
    : sql`INSERT OR REPLACE INTO ${raw(table)} VALUES (${name}, ${JSON.stringify(value)})`
}

/**
 * Forgets all cursors and lists, and the settings with a ':' in their name, which hold facts about the account's rows.
 */
export const CLEAR_READ_STATE = [
  raw('DELETE FROM sync_state'),
  raw('DELETE FROM lists'),
  raw(`DELETE FROM settings WHERE name GLOB '*:*'`),
]
