type Task = (stop: AbortSignal) => Promise<void>

/** Runs a connection's leader tasks once for each of its terms as leader. */
export class Leadership {
  readonly #tasks: Task[] = []
  readonly #running = new Set<Promise<unknown>>()
  #term: AbortController | undefined
  #retired = false

  add(task: Task): void {
    this.#tasks.push(task)
    if (this.#term) this.#run(task, this.#term.signal)
  }

  begin(): void {
    if (this.#retired) return
    const term = new AbortController()
    this.#term = term
    for (const task of [...this.#tasks]) this.#run(task, term.signal)
  }

  /** Asks the tasks to stop, at once, and resolves when they have. */
  async end(): Promise<void> {
    const term = this.#term
    this.#term = undefined
    term?.abort()
    await Promise.all(this.#running)
  }

  /** Ends this term, and begins no other. */
  retire(): Promise<void> {
    this.#retired = true
    return this.end()
  }

  #run(task: Task, stop: AbortSignal): void {
    // A task reports its own failures. To the store, one that failed has finished.
    const finished: Promise<unknown> = new Promise((resolve) => resolve(task(stop)))
      .catch(() => {})
      .then(() => this.#running.delete(finished))
    this.#running.add(finished)
  }
}
