import type { Task } from '../tasks.js'
import type { Trial } from '../workload.js'

/** Requests in flight at once: holdfast's default, and a browser's limit for one HTTP/1.1 host. */
export const CONCURRENCY = 6
/** Writes in one request to the batch endpoint. */
export const BATCH_SIZE = 100

/** Stores writes while offline. */
export interface Outbox {
  /** Resolves once the write is stored, as far as the peer can tell. */
  write(task: Task): Promise<unknown>
  /** The writes that are in storage and not yet confirmed. */
  queued(): Promise<number>
}

/** An outbox with a call for many writes at once. */
export interface BulkOutbox extends Outbox {
  writeAll(tasks: Task[]): Promise<unknown>
}

/** An outbox that sends. */
export interface SendingOutbox extends Outbox {
  /** Called on coming online. Resolves once everything is sent, and storage says so. */
  drain(): Promise<unknown>
}

/** A local copy of the server's list, indexed by rank, and by project and rank. */
export interface Replica {
  /** Fetches and stores the whole list. */
  pull(): Promise<unknown>
  /** The first rows by rank. */
  first(limit: number): Promise<Task[]>
  count(): Promise<number>
}

/** Loads a peer's module. `isBatched` asks for the batch endpoint. */
export type OutboxPeer<Kind = Outbox> = () => Promise<{ openOutbox(trial: Trial, isBatched?: boolean): Promise<Kind> }>

/** Loads a peer's module. Nothing is opened before `openReplica` is called. */
export type ReplicaPeer = () => Promise<{ openReplica(trial: Trial): Promise<Replica> }>
