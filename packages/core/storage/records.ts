import type { OutboxItem } from 'holdfast/machines'
import type {
  BigInteger,
  Intent,
  Json,
  JsonObject,
  Key,
  LocalFile,
  Part,
  RemoteRequest,
  ServerId,
  WriteMode,
} from '../model/index.js'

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
  /** The stamp of the commit that last stored news from the server about this row. */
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
  /**
   * The keys that the server's copy has in references with `onDelete`. They are indexed, to find the rows that a
   * deletion affects. They stay when that deletion is applied, so that the row is read again if its target comes back.
   */
  refs?: Key[]
  /** What the collated texts in `data` sort by. It is made anew for each commit of the row, and is never read back. */
  sortKeys?: Record<string, string>
  /** The files in the store that belong to this row. A file that no row lists is removed. */
  files?: HeldFile[]
}

/** A file in the store. Its `id` is its name there. */
export interface HeldFile {
  /** The row's hidden field that names the file. */
  field: string
  id: string
  size: number
  /** Set if the server has the file too: the value of that field. Such a file may be evicted. */
  version?: string
  /** It was uploaded, and `version` is from a later read. Someone else may have replaced the file before that read. */
  isUnproved?: true
  name?: string
  type?: string
}

export interface ServerCopy {
  /** As it came, with the fields that the schema does not know, unless the collection drops those. */
  raw: unknown
  /** The item that was read just now, in order to build a request. It is never stored. */
  item?: { raw: unknown; bigIntegers?: BigInteger[] }
  /** As the schema reads it, with keys in place of ids. */
  data: JsonObject
  version?: string | number
  notes?: CopyNotes
}

/**
 * What this device knows about a copy, beyond what the server sent. If a note is lost, the client only asks more often.
 */
export interface CopyNotes {
  /** It came in an answer about this row alone. A list may leave fields out. */
  isWhole?: boolean
  /** A list has brought newer fields, and the `detailFields` are still from an earlier read. */
  hasOldDetails?: boolean
  /** When the row was last read because a complete listing lacked it. */
  checkedAt?: number
  bigIntegers?: BigInteger[]
  /** Its data is what a confirmed write should have made of the row. `raw` is still from before that write. */
  isGuess?: boolean
  /** Values that this device has sent, and has not yet seen in a copy. */
  sent?: { values: JsonObject; by: 'set' | 'effect' }[]
  lastWrite?: LastWrite
  /** The history of each field that this device has changed. */
  history?: [field: string, FieldHistory][]
  /**
   * For fields with a merge rule: fingerprints of the parts that someone else changed last, or 'all' if there are too
   * many to list.
   */
  foreignParts?: string[] | 'all'
}

/** The row's latest confirmed write, by which a read that lags behind it can be recognised. */
export interface LastWrite {
  at: number
  /** Fingerprints of the copies that this write and the writes just before it replaced. */
  replaced: CopyFingerprint[]
  /** The write's own result, once a read that may lag has replaced it. The next write adds it to `replaced`. */
  displaced?: CopyFingerprint
  /** When the row took an id that a deleted row had. A feed that lags may still report that deletion. */
  reusedIdAt?: number
  /** A create that the server has accepted with 202, and may not have carried out yet. */
  isUnmade?: boolean
}

export interface CopyFingerprint {
  /** The fingerprint of the fields that a user can edit. */
  data: string
  /**
   * `raw`, `form` and `serverData` are fingerprints of the raw item, its field names and its `serverFields`. They are
   * absent if the copy was a guess.
   */
  raw?: string
  form?: string
  serverData?: string
  /** The hidden fields of uploaded files that a guess had under their local names. `data` leaves them out. */
  unnamed?: string[]
  version?: string | number
}

/** Who last changed a field. A write from an open form uses this to tell its own earlier saves from other people's. */
export interface FieldHistory {
  /**
   * `set`: this device set the value. `effect`: it followed from a write of this device, as from an action.
   * `dropped`: this device showed other values for a while, in writes that were discarded. `other`: someone else.
   */
  by: 'set' | 'effect' | 'dropped' | 'other'
  /** Fingerprints of the latest values that this device replaced. */
  replaced: string[]
  /** `replaced` is incomplete, or the change only probably followed from this device's write. */
  isUnsure?: boolean
  /** For `other`: the value that this device had left. */
  last?: Json
  /**
   * A counter, shared by the row's fields, that rises when someone else overwrites a value that this device set. This
   * is its value when this field was overwritten. See `StampedRow`.
   */
  overwrittenAt?: number
}

/** A field, and the fingerprint of a value that it had. */
export type ReplacedValue = [field: string, value: string]

/** Stored codes: a release may rename the machine's states, but never these. */
export const STATUS_OF_STATE = {
  ready: 'pending',
  blocked: 'pending',
  checking: 'pending',
  preparing: 'pending',
  sending: 'pending',
  'handed-over': 'pending',
  'backing-off': 'pending',
  delayed: 'pending',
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
/** What `write.outcome()` resolves with: how the write has ended, or what it needs from the user. */
export type Outcome = Exclude<(typeof STATUS_OF_STATE)[OperationState], 'pending'>

export interface StoredOperation {
  id: string
  /**
   * The operation's position in the outbox. Until the database assigns it, it is a temporary number from `UNSAVED` up.
   */
  seq: number
  revision: number
  kind: string
  state: OperationState
  createdAt: number
  /** Operations with the same lane go one at a time. */
  lane?: string
  /** The rows that it refers to. For a delete: the rows with queued operations that the server will delete with it. */
  refs?: Key[]
  /** The stamp of the commit in which its frozen request was claimed for sending. */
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
  /** It was made on a Row, so its base is compared with the server's copy even if the server has no versions. */
  onRow?: boolean
  /**
   * Values that this write replaces besides those in `base`: the ones in the Row it was made on, and in folded edits.
   */
  replaced?: ReplacedValue[]
  /**
   * Set on a delete if only a 404 from a read says that the row is gone. The delete is still sent, under this version.
   */
  unproved?: { version?: string | number }
  /** Set on a create that was corrected after an attempt that may have made the row, with the older values. */
  correctedInDoubt?: boolean
  /** A later write refers to this row, so nothing may fold into this operation. */
  sealed?: boolean
  /** Set if the server has refused the operation because this version was out of date. */
  rebuffed?: { version?: string | number }
  /** How many later writes were folded into the operation. They are numbered from 1, and the first write is 0. */
  folds?: number
  /** For each field or part that a folded write has set: the number of the write whose value it has now. */
  writers?: Record<Part, number>
  /** Cancelled writes whose values a later write had replaced. If that one is cancelled too, they are skipped. */
  cancelled?: Fold[]
  /** The writes up to this number can no longer be cancelled, because they were sent or the user has decided on them. */
  settledFolds?: number
}

/** What it takes to cancel one of the writes in an operation. */
export interface Fold {
  number: number
  /** The values that its fields had before. */
  before: JsonObject
  /** For each field or part that it set: the number of the write that had set it before, or -1 if none had. */
  writers: Record<Part, number>
}

/** The context of `outboxItemMachine`, without the parts that come from the collection's options. */
export interface Progress extends Omit<OutboxItem, 'repeat' | 'canLookUp' | 'maxAttempts' | 'request'> {
  request?: FrozenRequest
  /** The server has answered this create with 202. `id` was in the answer, and may be a job's rather than the row's. */
  receipt?: { at: number; id?: ServerId }
  /** For each file that is sent before the row's write, by id: what resumes its upload, and then what it adds to the write. */
  uploads?: Record<string, { remembered?: string; fields?: JsonObject; wasRefused?: boolean }>
  /** How far the upload of the current attempt has come. */
  bytes?: { sentBytes: number; totalBytes: number }
}

/** A request as it is repeated on every attempt. It holds no credentials. */
export interface FrozenRequest {
  http: RemoteRequest
  intent: Intent
  keyKeptForMs?: number
  /** The fingerprint of the copy that the row had when the operation got its stamp, if that was not the operation's base. */
  sentOn?: string
  /** The strings in the body that are sent as numbers, because the server's copy had them so. */
  bigIntegers?: BigInteger[]
  /** For a request with a key: what the plugins made of its body on the attempt that may have been applied. */
  wire?: WireForm
  /** The hidden fields of the operation's files that later requests will send. */
  later?: string[]
  /** The files whose placeholders are in the body, and the boundary between the parts of a form. */
  attached?: { files: [field: string, file: LocalFile][]; boundary: string }
  /** Set if the request is not the row's own write, but is about one file. Its answer is not taken for the row. */
  separate?: { isRemoval: boolean; isHarmful: boolean }
}

export type WireForm = 'as-frozen' | { encoding?: string; body: string }

/** Whether a row simply shows its copy. */
export function isSettled({ operations, stale, withheld, deletedAt, aliasOf, data, copy }: StoredRow): boolean {
  return operations.length === 0 && !stale && !withheld && deletedAt === undefined && !aliasOf && data === copy?.data
}

/** Whether an operation waits for the user's decision. */
export function needsDecision({ state }: StoredOperation): boolean {
  return STATUS_OF_STATE[state] === 'conflict' || state === 'failed'
}

const BY_URGENCY: string[] = ['conflict', 'permanent-failure', 'waiting-auth', 'pending']

const RANK_OF_STATE = new Map(
  Object.entries(STATUS_OF_STATE).map(([state, status]) => [state, BY_URGENCY.indexOf(status)]),
)

/** The latest of the operations whose status most needs attention. */
export function mostUrgent(operations: StoredOperation[]): StoredOperation | undefined {
  let best: StoredOperation | undefined
  for (const next of operations) {
    const isAsUrgent =
      !best ||
      best.state === next.state ||
      Number(RANK_OF_STATE.get(next.state)) <= Number(RANK_OF_STATE.get(best.state))
    if (isAsUrgent) best = next
  }
  return best
}
