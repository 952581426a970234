/*
 * SQLite before 3.51.3, which includes libsql's, can lose commits when one process starts a checkpoint while another
 * writes. Its automatic checkpoints take no lock against writers, and the others go ahead without the lock once they
 * tire of waiting for it. So automatic checkpoints are off, and every commit and checkpoint holds `write.lock`.
 *
 * SQLite also checkpoints as the last connection to a file closes. That is safe, because it first locks the whole file.
 */
import { statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { CHECKPOINT } from '../batch.js'
import type { Database, OpenDatabase } from './libsql.js'

/** No transaction outlives a call, so another process holds a lock only for a moment. */
export const WAIT_FOR_LOCKS = 'PRAGMA busy_timeout = 10000'
/** A checkpoint holds up every writer while it waits for readers, so it gives up soon. */
const WAIT_FOR_READERS = 'PRAGMA busy_timeout = 250'
/** The log starts over once it is longer than this. */
const MAX_LOG_BYTES = 4 * 1024 * 1024
/** After a checkpoint that a long reader held up, the log may grow by this much before the next attempt. */
const RETRY_AFTER_BYTES = 1024 * 1024

/** Runs the commits of one connection, and its checkpoints, in turn with those of every other process. */
export class WriteAheadLog {
  readonly #database: Database
  readonly #logPath: string
  /** An empty database. An exclusive transaction on it is the lock, which the system frees if the process dies. */
  readonly #lock: Database
  #checkpointAbove = MAX_LOG_BYTES

  constructor(open: OpenDatabase, database: Database, path: string) {
    // SQLite cuts the file back to the size limit when the log starts over, so a longer file means a longer log.
    database.exec(`PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = ${MAX_LOG_BYTES}`)
    this.#database = database
    this.#logPath = `${path}-wal`
    this.#lock = open(join(dirname(path), 'write.lock'))
    this.#lock.exec(WAIT_FOR_LOCKS)
  }

  /** Runs `commit`, and then checkpoints if the log has grown too long. */
  write<T>(commit: () => T): T {
    return this.#whileLocked(() => {
      const result = commit()
      this.#limitLength()
      return result
    })
  }

  /** Empties the log if it can, and lets go of the lock file. */
  close(): void {
    try {
      this.#whileLocked(() => this.#database.exec(CHECKPOINT))
    } catch {
      // The disk is full or damaged, or another process is still writing. The log is safe as it is.
    }
    this.#lock.close()
  }

  #whileLocked<T>(task: () => T): T {
    // Setting the journal mode can wait for the lock too, so it is done here, and opening never waits for a writer.
    this.#lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE')
    try {
      return task()
    } finally {
      this.#lock.exec('ROLLBACK')
    }
  }

  #limitLength(): void {
    try {
      const { size } = statSync(this.#logPath)
      if (size <= MAX_LOG_BYTES) this.#checkpointAbove = MAX_LOG_BYTES
      if (size <= this.#checkpointAbove) return
      this.#checkpointAbove = size + RETRY_AFTER_BYTES
      if (this.#restart()) this.#checkpointAbove = MAX_LOG_BYTES
    } catch {
      // The commit is already safe in the log, so it must not fail because the checkpoint has.
    }
  }

  /** Copies the log into the database, and tells whether the next commit can write it from the start. */
  #restart(): boolean {
    this.#database.exec(WAIT_FOR_READERS)
    try {
      const [isBusy] = this.#database.prepare('PRAGMA wal_checkpoint(RESTART)').pluck().all()
      return !isBusy
    } finally {
      this.#database.exec(WAIT_FOR_LOCKS)
    }
  }
}
