import type { Connection, SqlRow } from 'holdfast'
import type { Batch, BatchResult } from './batch.js'
import { closedError, storageError } from './errors.js'
import { Leadership } from './leadership.js'

/** What a platform supplies to make a connection. */
export interface Link {
  /** Runs batches in the order given. */
  run(batch: Batch): BatchResult | Promise<BatchResult>
  /** Waits for the named lock, or until `closed`, and resolves to the function that frees it. */
  acquire(name: string): Promise<() => void>
  persist(): Promise<boolean>
  /** Gives up the file and the lead. */
  release(): void | Promise<void>
}

/** The part of a connection that is the same everywhere: its listeners, its leader tasks and its orderly end. */
export class Session {
  readonly leadership: Leadership = new Leadership()
  readonly #listeners: (() => void)[] = []
  readonly #closing = new AbortController()
  /** Aborted, with a `closed` error, once the connection takes no more calls. */
  readonly closed: AbortSignal = this.#closing.signal

  /** Tells the listeners that another connection may have committed. */
  ring(): void {
    if (this.closed.aborted) return
    // Each runs on its own, so that one that throws disturbs neither the others nor the commit.
    for (const listener of this.#listeners) void Promise.resolve().then(listener)
  }

  /** Ends the connection at once, because its database is erased. The listeners find that out by reading. */
  revoke(): void {
    this.ring()
    this.#closing.abort(closedError())
    void this.leadership.retire()
  }

  connect(link: Link): Connection {
    const inFlight = new Set<Promise<unknown>>()
    let closing: Promise<void> | undefined

    const run = async (batch: Batch): Promise<BatchResult> => {
      this.closed.throwIfAborted()
      const result = new Promise<BatchResult>((resolve) => resolve(link.run(batch)))
      inFlight.add(result)
      try {
        return await result
      } catch (error) {
        throw storageError(error)
      } finally {
        inFlight.delete(result)
      }
    }

    const close = async (): Promise<void> => {
      // Calls are still taken meanwhile, because the leader's task commits as it stops.
      await this.leadership.retire()
      this.#closing.abort(closedError())
      await Promise.allSettled(inFlight)
      await link.release()
    }

    return {
      read: (statements) => run({ mode: 'read', statements }) as Promise<SqlRow[][]>,
      commit: (statements) => run({ mode: 'commit', statements }),
      watch: (listener) => void this.#listeners.push(listener),
      lead: (task) => this.leadership.add(task),
      lock: async (name, task) => {
        this.closed.throwIfAborted()
        const free = await link.acquire(name).catch((error: unknown) => {
          throw storageError(this.closed.reason ?? error)
        })
        try {
          this.closed.throwIfAborted()
          return await task()
        } finally {
          free()
        }
      },
      persist: () => link.persist().catch(() => false),
      close: () => (closing ??= close()),
    }
  }
}
