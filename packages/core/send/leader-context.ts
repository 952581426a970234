import type { Authenticator, Failure, Gateway, Reply, RequestLimiter, RowReading } from '../http/index.js'
import type {
  Courier,
  DownloadContext,
  Emit,
  FileStore,
  Handover,
  HandoverOutbox,
  Item,
  JsonObject,
  Key,
  LocalFile,
  Model,
  Models,
  RunningMachine,
  Scheduler,
  ServerId,
} from '../model/index.js'
import { findOperation, type OperationContext } from '../replica/index.js'
import {
  type Address,
  type Candidate,
  type Draft,
  type DraftChange,
  type FrozenRequest,
  type Journal,
  type ScanOptions,
  type ServerCopy,
  type Sql,
  type StoredOperation,
  type StoredRow,
  selectCandidates,
} from '../storage/index.js'

/** What sending needs from the client. */
export interface SendContext {
  account: string
  models: Models
  journal: Journal
  gateway: Gateway
  limiter: RequestLimiter
  authenticator: Pick<Authenticator, 'needsIdentity' | 'isOurs'>
  scheduler: Scheduler
  concurrency: number
  /** Aborts when the client closes. */
  lifetime: AbortSignal
  now(): number
  emit: Emit
  showMachine(running: RunningMachine): void
  /** How long a tombstone is kept, if the app has said. */
  tombstoneMs?: number
  /** Absent unless a collection declares files. */
  uploads?: Uploads
  fileStore: FileStore
  downloading: Omit<DownloadContext, 'signal'>
  /** Connects the outbox to the scheduler's courier, if it has one. */
  connectHandover(outbox: HandoverOutbox, courier: Courier | undefined): Handover
}

/** The context of the one tab that sends. */
export interface LeaderContext extends SendContext {
  /** Like `journal.write`, but rejects once another tab has become the leader. */
  write<T>(change: DraftChange<T>, reads?: Address[]): Promise<T>
}

/** Reads one row, within the drain's limit on requests. `written` is as in `readRow`. */
export type RowReader = (model: Model, id: ServerId, written?: JsonObject) => Promise<RowReading>

/** An operation as it was claimed. */
export interface Job {
  model: Model
  key: Key
  operation: StoredOperation
}

/**
 * Runs `change` on a claimed operation in a commit. Does nothing if the operation has left its claimed state, for
 * example because a pull has confirmed it.
 */
export function withClaimed<T>(
  leader: LeaderContext,
  job: Job,
  change: (draft: Draft, context: OperationContext) => T | Promise<T>,
  reads: Address[] = [],
): Promise<T | undefined> {
  return leader.write(
    async (draft) => {
      const context = await findOperation(draft, leader.models, job.key, job.operation.id)
      // A create that a pull has confirmed goes on as an update if it has files left, and that may be claimed already.
      const isSameClaim =
        context?.operation.state === job.operation.state && context.operation.kind === job.operation.kind
      return isSameClaim ? change(draft, context) : undefined
    },
    [job.key, ...reads],
  )
}

/** Lists the stored operations that meet `where`, without loading their rows or guarding the commit. */
export async function peekCandidates(
  draft: Draft,
  { models }: Pick<SendContext, 'models'>,
  where: Sql,
  limit: number,
  options?: ScanOptions,
): Promise<Candidate[]> {
  const [rows] = await draft.peek(selectCandidates(where, [...models.keys()], limit, options))
  return JSON.parse(String(rows?.[0]?.candidates))
}

/**
 * Loads a candidate's operation. Scans read the database and not the draft, so this returns `undefined` if the draft
 * has changed the operation. The draft's commit then triggers another scan.
 */
export async function operationOfCandidate(
  draft: Draft,
  { models }: Pick<SendContext, 'models'>,
  { key, seq, revision }: Candidate,
): Promise<OperationContext | undefined> {
  const operation = (await draft.row(key))?.operations.find((other) => other.seq === seq && other.revision === revision)
  return operation && findOperation(draft, models, key, operation.id)
}

export interface ReadTools {
  signal: AbortSignal
  /** Tells the drain how a request went. */
  note(reply: Reply | undefined): void
}

type NamedFiles = [string, LocalFile][]

/** Whether the server's row has the files that an operation has sent, and those of earlier operations that it replaces. */
export interface FileComparison {
  hasSent?: boolean | Failure
  hasEarlier?: boolean | Failure
}

/** How many more operations with files may be claimed, and what a scan has to ask of its candidates for that. */
export interface UploadRoom {
  uploadSlots: number
  conditions: Sql[]
}

/** The parts of sending that only files need. `uploads.ts` lists the functions, and each is explained where it stands. */
export interface Uploads {
  roomForUploads(draft: Draft, leader: LeaderContext): Promise<UploadRoom>
  uploadFirst(leader: LeaderContext, job: Job, files: NamedFiles, tools: ReadTools): Promise<void>
  sendWithFiles(
    leader: LeaderContext,
    job: Job,
    frozen: FrozenRequest,
    attached: NonNullable<FrozenRequest['attached']>,
    signal: AbortSignal,
  ): Promise<Reply>
  compareFiles(leader: LeaderContext, job: Job, item: Item, signal: AbortSignal): Promise<FileComparison>
  withFoundFilesNamed(context: OperationContext, found: Partial<FileComparison>): StoredRow
  hasSentValues(model: Model, operation: StoredOperation, copy: ServerCopy): boolean
  showsReplacedFile(leader: LeaderContext, job: Job, item: Item): Promise<boolean>
}
