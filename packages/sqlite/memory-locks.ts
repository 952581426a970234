/** Named locks within one thread, granted in the order asked. */
export class MemoryLocks {
  /** For each lock that is held, those who wait for it. */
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
