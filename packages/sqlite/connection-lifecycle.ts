import type { Connection, FileStore, SqlRow } from 'holdfast'
import { CHECKPOINT, type SqlBatch, type SqlBatchResult } from './batch.js'
import { closedError, storageError } from './errors.js'
import { LeaderTasks } from './leader-tasks.js'

/** The parts of a connection that differ between the browser, Node and the memory store. */
interface PlatformConnection {
  /** Runs batches in the order given. */
  run(batch: SqlBatch): SqlBatchResult | Promise<SqlBatchResult>
  /** Waits for the named lock, and resolves to the function that frees it. Rejects if the connection closes first. */
  acquire(name: string): Promise<() => void>
  files: FileStore
  persist(): Promise<boolean>
  /** Closes the database file and, if this connection is the leader, lets another connection become the leader. */
  release(): void | Promise<void>
}

/** The parts of a connection that all platforms share: its `watch` listeners, its leader tasks and how it closes. */
export class ConnectionLifecycle {
  readonly leaderTasks: LeaderTasks = new LeaderTasks()
  readonly #listeners: (() => void)[] = []
  readonly #closing = new AbortController()
  /** Aborted when the connection stops accepting calls. The reason is an error with the code `closed`. */
  readonly closed: AbortSignal = this.#closing.signal

  /** Tells the `watch` listeners that another connection may have committed. */
  notifyWatchers(): void {
    if (this.closed.aborted) return
    // Each listener runs in its own microtask, so one that throws affects neither the others nor the commit.
    for (const listener of this.#listeners) void Promise.resolve().then(listener)
  }

  /**
   * Closes the connection immediately, because its database was erased. The listeners are notified, and learn of the
   * erasure when their next read fails with `closed`.
   */
  closeAsErased(): void {
    this.notifyWatchers()
    this.#closing.abort(closedError())
    void this.leaderTasks.stopPermanently()
  }

  createConnection(platform: PlatformConnection): Connection {
    const inFlight = new Set<Promise<unknown>>()
    let closing: Promise<void> | undefined

    const call = async <T>(task: () => T | Promise<T>): Promise<T> => {
      this.closed.throwIfAborted()
      const result = new Promise<T>((resolve) => resolve(task()))
      inFlight.add(result)
      try {
        return await result
      } catch (error) {
        throw storageError(error)
      } finally {
        inFlight.delete(result)
      }
    }

    const run = (batch: SqlBatch): Promise<SqlBatchResult> => call(() => platform.run(batch))

    const close = async (): Promise<void> => {
      // Keep accepting calls until the leader tasks have stopped, because a task may commit while it stops.
      await this.leaderTasks.stopPermanently()
      this.#closing.abort(closedError())
      await Promise.allSettled(inFlight)
      await platform.release()
    }

    return {
      read: (statements) => run({ mode: 'read', statements }) as Promise<SqlRow[][]>,
      commit: (statements) => run({ mode: 'commit', statements }),
      watch: (listener) => void this.#listeners.push(listener),
      lead: (task) => this.leaderTasks.add(task),
      lock: async (name, task) => {
        this.closed.throwIfAborted()
        const free = await platform.acquire(name).catch((error: unknown) => {
          throw storageError(this.closed.reason ?? error)
        })
        try {
          this.closed.throwIfAborted()
          return await task()
        } finally {
          free()
        }
      },
      files: {
        write: (id, content) => call(() => platform.files.write(id, content)),
        read: (id) => call(() => platform.files.read(id)),
        remove: (id) => call(() => platform.files.remove(id)),
        list: () => call(() => platform.files.list()),
      },
      async purge() {
        // If the disk is full, the log stays as it is until a later checkpoint.
        await run({ mode: 'commit', statements: [{ sql: CHECKPOINT }] }).catch(() => {})
      },
      persist: () => platform.persist().catch(() => false),
      close: () => (closing ??= close()),
    }
  }
}
