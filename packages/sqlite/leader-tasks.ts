type LeaderTask = (signal: AbortSignal) => Promise<void>

/** The tasks that were passed to `Connection.lead`. They start again each time the connection becomes the leader. */
export class LeaderTasks {
  readonly #tasks: LeaderTask[] = []
  readonly #running = new Set<Promise<unknown>>()
  /** Set while the connection is the leader. Aborting it tells the running tasks to stop. */
  #controller: AbortController | undefined
  #isStoppedPermanently = false

  add(task: LeaderTask): void {
    this.#tasks.push(task)
    if (this.#controller) this.#run(task, this.#controller.signal)
  }

  start(): void {
    if (this.#isStoppedPermanently) return
    const controller = new AbortController()
    this.#controller = controller
    for (const task of [...this.#tasks]) this.#run(task, controller.signal)
  }

  /** Aborts the tasks' signal synchronously, and resolves when all of them have finished. */
  async stop(): Promise<void> {
    const controller = this.#controller
    this.#controller = undefined
    controller?.abort()
    await Promise.all(this.#running)
  }

  /** Like `stop`, but later calls to `start` do nothing. */
  stopPermanently(): Promise<void> {
    this.#isStoppedPermanently = true
    return this.stop()
  }

  #run(task: LeaderTask, signal: AbortSignal): void {
    // A task reports its own errors, so a task that fails is treated here like one that has finished.
    const finished: Promise<unknown> = new Promise((resolve) => resolve(task(signal)))
      .catch(() => {})
      .then(() => this.#running.delete(finished))
    this.#running.add(finished)
  }
}
