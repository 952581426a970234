/** Named locks within one thread. Each is granted in the order in which it was requested. */
export class MemoryLocks {
  /** Has an entry for each lock that is held. The entry has a callback for each caller that waits for that lock. */
  readonly #waiting = new Map<string, Set<() => void>>()

  /** Resolves to the function that frees the lock, or rejects if `signal` aborts first. */
  acquire(name: string, signal: AbortSignal): Promise<() => void> {
    return new Promise((resolve, reject) => {
      const waiting = this.#waiting.get(name)
      const giveUp = (): void => {
        waiting?.delete(grant)
        reject(signal.reason)
      }
      const grant = (): void => {
        waiting?.delete(grant)
        signal.removeEventListener('abort', giveUp)
        resolve(() => this.#free(name))
      }
      if (waiting) {
        waiting.add(grant)
        signal.addEventListener('abort', giveUp)
      } else {
        this.#waiting.set(name, new Set())
        grant()
      }
    })
  }

  #free(name: string): void {
    const [next] = this.#waiting.get(name) ?? []
    if (next) next()
    else this.#waiting.delete(name)
  }
}
