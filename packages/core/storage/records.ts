import type { OutboxItem } from 'holdfast/machines'
import type { WriteMode } from '../collections/definition.js'
import type { Key, ServerId } from '../identity.js'
import type { Json, JsonObject } from '../json.js'
import type { Intent, RemoteRequest } from '../ports/remote.js'

/** Where a row or an operation stands with the server. */
export type SyncStatus = 'pending' | 'confirmed' | 'waiting-auth' | 'conflict' | 'permanent-failure'

/**
 * A stamp is a commit's number. This one stands for the commit that is being built, and is later than all others
 * until the database replaces it.
 */
export const THIS_COMMIT = Number.MAX_SAFE_INTEGER

/** A row with its unconfirmed operations: the unit that is read, guarded and written. Never changed in place. */
export interface StoredRow {
  key: Key
  collection: string
  id?: ServerId
  copy?: ServerCopy
  /** What the app sees: the copy with the operations replayed on it. Absent if the row is hidden. */
  data?: JsonObject
  operations: StoredOperation[]
  /** When the server last told us about this row. */
  stamp: number
  /** When the server confirmed the create, if the row was made here. */
  createdStamp?: number
  /** Marks a tombstone. */
  deletedAt?: number
  /** The copy may be out of date, and is to be read again. */
  stale?: boolean
  /** Hidden while it may be the echo of a create of ours. */
  withheld?: boolean
  /** This key turned out to name the same row as another. */
  aliasOf?: Key
}

export interface ServerCopy {
  /** As it came, with the fields that the schema does not know. */
  raw: unknown
  /** As the schema reads it, with keys in place of ids. */
  data: JsonObject
  version?: string | number
}

/** Stored codes: a release may rename the machine's states, but never these. */
export const STATUS_OF_STATE = {
  ready: 'pending',
  blocked: 'pending',
  checking: 'pending',
  preparing: 'pending',
  sending: 'pending',
  'handed-over': 'pending',
  'backing-off': 'pending',
  'waiting-auth': 'waiting-auth',
  'version-conflict': 'conflict',
  'deleted-conflict': 'conflict',
  'business-conflict': 'conflict',
  'outcome-unknown': 'conflict',
  failed: 'permanent-failure',
  confirmed: 'confirmed',
  discarded: 'discarded',
} as const

export type OperationState = keyof typeof STATUS_OF_STATE
export type Outcome = Exclude<(typeof STATUS_OF_STATE)[OperationState], 'pending'>

export interface StoredOperation {
  id: string
  /** Its place in the outbox. The database assigns it; until then it is a draft's own. */
  seq: number
  revision: number
  kind: string
  state: OperationState
  createdAt: number
  /** Operations with the same lane go one at a time. */
  lane?: string
  /** The rows that it refers to. */
  refs?: Key[]
  /** When its frozen request was first sent. */
  stamp?: number
  change: Change
  progress: Progress
}

/** What the user asked for. */
export interface Change {
  mode: WriteMode
  /** A create's row, or the fields that an update sets. */
  payload: JsonObject
  removed?: string[]
  /** An action's input. */
  input?: Json
  /** The row as the user saw it. */
  base?: JsonObject
  /** A later write refers to this row, so nothing may fold into this operation. */
  sealed?: boolean
  /** It was restated on someone else's copy. */
  merged?: boolean
  /** The server called this version stale. */
  rebuffed?: { version?: string | number }
}

/** The machine's context, less what follows from the collection's options. */
export interface Progress extends Omit<OutboxItem, 'repeat' | 'canLookUp' | 'maxAttempts' | 'request'> {
  request?: FrozenRequest
}

/** A request as it is repeated on every attempt. It holds no credentials. */
export interface FrozenRequest {
  http: RemoteRequest
  intent: Intent
  keyKeptForMs?: number
}

const BY_URGENCY: string[] = ['conflict', 'permanent-failure', 'waiting-auth', 'pending']

/** The latest of the operations whose status most needs attention. */
export function mostUrgent(operations: StoredOperation[]): StoredOperation | undefined {
  const rank = ({ state }: StoredOperation): number => BY_URGENCY.indexOf(STATUS_OF_STATE[state])
  return operations.reduce<StoredOperation | undefined>(
    (best, next) => (best && rank(best) < rank(next) ? best : next),
    undefined,
  )
}
