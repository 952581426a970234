import type { JsonObject, Key } from '../model/index.js'
import type { Outcome, StoredOperation, StoredRow } from './records.js'

/** A pause that the server asked for with Retry-After. `from` is stored to detect that the clock has gone back. */
export interface Hold {
  from: number
  until: number
}

/** The time at which the hold ends, or `undefined` if it is not in force now. */
export function holdEnd(hold: Hold | undefined, now: number): number | undefined {
  return hold && now >= hold.from && now < hold.until ? hold.until : undefined
}

/** What the tabs of one account tell each other. */
export type Signal =
  | { type: 'took-lead' | 'auth-resumed' | 'cleaning-up' }
  | { type: 'sync-asked' | 'sync-done'; id: string }
  | { type: 'auth-refreshed'; ok: boolean }
  | { type: 'held'; hold: Hold }

export interface OutcomeNotice {
  operationId: string
  collection: string
  key: Key
  kind: string
  outcome: Outcome
}

/** What a commit changed. It is stored, so it holds no payloads. */
export interface Notice {
  topics: Topic[]
  outcomes?: OutcomeNotice[]
  signals?: Signal[]
}

/** `ids`: an id has passed from one key to another, or to none. */
export type Topic = 'everything' | 'ids' | 'outbox' | 'settings' | 'sync_state' | 'lists' | `rows:${string}`

/** A row's visible data before and after a commit. Each is absent if the row was not visible then. */
export interface RowChange extends Pick<StoredRow, 'key' | 'collection' | 'id'> {
  /** The row as the commit has left it, unless it was removed. */
  row?: StoredRow
  /** The row's place in the table, which breaks ties in an order. Absent if it is not known. */
  seq?: number
  before?: JsonObject
  after?: JsonObject
}

/** A commit as this tab learns of it. */
export interface Commit extends Notice {
  /** For a commit of our own: its number, and the rows whose visible state it changed. */
  number?: number
  rows?: RowChange[]
  /** For a commit of our own: the operations whose state it changed. */
  moved?: { row: StoredRow; operation: StoredOperation }[]
  /** For a commit of our own: it left a row whose copy is to be read again. */
  leftStale?: boolean
  /** Set if this tab has missed commits that were trimmed from the log, so anything may have changed. */
  missed?: boolean
}

/** Whether a commit may have changed any of the `wanted` topics. */
export function touches({ topics }: Notice, ...wanted: Topic[]): boolean {
  return topics.some((topic) => topic === 'everything' || wanted.includes(topic))
}
