/** The two kinds of work that compete for connections. A read that a write needs counts as part of that write. */
type RequestKind = 'read' | 'write'

/**
 * Limits how many of the client's requests are in flight. When reads and writes are both waiting they take turns, so
 * that neither starves the other. If there is more than one slot, reads also leave one free, so that slow pulls do not
 * delay a user's write.
 */
export class RequestLimiter {
  readonly #slots: number
  readonly #running: Record<RequestKind, number> = { read: 0, write: 0 }
  /** A Set keeps the order of arrival, and lets an aborted task leave from the middle. */
  readonly #waiting: Record<RequestKind, Set<() => void>> = { read: new Set(), write: new Set() }
  #lastStarted: RequestKind = 'read'

  constructor(concurrency: number) {
    this.#slots = concurrency
  }

  /** Runs `task` once a slot is free. The task may make several requests, one after the other. */
  async run<T>(kind: RequestKind, task: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    await this.#acquire(kind, signal)
    try {
      return await task()
    } finally {
      this.#running[kind]--
      this.#startNext()
    }
  }

  #acquire(kind: RequestKind, signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted()
      const start = (): void => {
        signal?.removeEventListener('abort', leave)
        resolve()
      }
      const leave = (): void => {
        this.#waiting[kind].delete(start)
        reject(signal?.reason)
      }
      signal?.addEventListener('abort', leave, { once: true })
      this.#waiting[kind].add(start)
      this.#startNext()
    })
  }

  #startNext(): void {
    const { read, write } = this.#running
    if (read + write >= this.#slots) return
    const mayRead = this.#waiting.read.size > 0 && read < Math.max(this.#slots - 1, 1)
    const kind = mayRead && (this.#lastStarted === 'write' || this.#waiting.write.size === 0) ? 'read' : 'write'
    const [start] = this.#waiting[kind]
    if (!start) return
    this.#waiting[kind].delete(start)
    this.#running[kind]++
    this.#lastStarted = kind
    start()
  }
}
