import { abortable, type Connection, newId } from '../model/index.js'
import { DrainRunner } from './drain-runner.js'
import type { SendContext } from './leader-context.js'
import { Standby } from './standby.js'
import { resumeWaiting } from './sweep.js'

/**
 * How often a tab that is not the leader reads the commit log during `flush`. The timer also keeps a Node process
 * alive.
 */
const LOOK_EVERY_MS = 1_000

/**
 * Gives every tab access to the drain. The leader runs the drain itself, and other tabs ask it through the commit log.
 */
export class Sender {
  readonly #services: SendContext
  readonly #connection: Connection
  readonly #standby: Standby
  /** This tab's calls of `flush`, by id. */
  readonly #waiting = new Map<string, { resolve(): void; reject(error: unknown): void }>()
  /** The ids of the `flush` calls, from any tab, that the current `DrainRunner` has yet to answer. */
  readonly #owed = new Set<string>()
  #runner: DrainRunner | undefined
  #running: Promise<void> = Promise.resolve()

  constructor(services: SendContext, connection: Connection) {
    const { journal } = services
    this.#services = services
    this.#connection = connection
    this.#standby = new Standby(services, connection)
    journal.signals$('sync-asked').subscribe(({ id }) => this.#owe(id))
    journal.signals$('sync-done').subscribe(({ id }) => this.#waiting.get(id)?.resolve())
    journal.commits$.subscribe(({ signals = [], missed }) => {
      if (!missed && !signals.some(({ type }) => type === 'took-lead')) return
      for (const id of this.#waiting.keys()) if (!this.#owed.has(id)) this.#ask(id)
    })
    connection.lead((stop) => {
      if (!services.lifetime.aborted) this.#running = this.#lead(stop)
      return this.#running
    })
  }

  /** Resolves when everything that can be sent now has been sent. */
  async flush(signal?: AbortSignal): Promise<void> {
    const id = newId()
    const done = new Promise<void>((resolve, reject) => this.#waiting.set(id, { resolve, reject }))
    const look = (): void => void (this.#runner ?? this.#services.journal.catchUp().catch(() => {}))
    const timer = setInterval(look, LOOK_EVERY_MS)
    this.#ask(id)
    try {
      await abortable(abortable(done, this.#services.lifetime), signal)
    } finally {
      clearInterval(timer)
      this.#waiting.delete(id)
      if (this.#owed.delete(id) && this.#owed.size === 0) this.#runner?.cancel()
    }
  }

  async resumeAuth(): Promise<void> {
    const { journal } = this.#services
    await journal.signal({ type: 'auth-resumed' })
    await resumeWaiting({ ...this.#services, write: (change, reads) => journal.write(change, reads) })
  }

  /**
   * Call this after `lifetime` has aborted. It resolves when the drain has stopped and its last request has settled.
   */
  stopped(): Promise<void> {
    return this.#running
  }

  async #lead(stop: AbortSignal): Promise<void> {
    const runner = new DrainRunner(this.#services, () => this.#answer())
    this.#runner = runner
    this.#standby.stop()
    this.#connection.setBusy?.(false)
    this.#services.emit({ type: 'lead-changed', leading: true })
    await runner.run(stop, (isBusy) => this.#runner === runner && this.#connection.setBusy?.(isBusy))
    if (this.#runner !== runner) return
    this.#runner = undefined
    this.#standby.start(runner.dueAt)
    this.#services.emit({ type: 'lead-changed', leading: false })
    // Pass this tab's unanswered `flush` calls on to the next leader.
    const unanswered = [...this.#owed].filter((id) => this.#waiting.has(id))
    this.#owed.clear()
    if (!this.#services.lifetime.aborted) for (const id of unanswered) this.#ask(id)
  }

  #ask(id: string): void {
    if (this.#runner) this.#owe(id)
    else
      this.#services.journal.signal({ type: 'sync-asked', id }).catch((error) => this.#waiting.get(id)?.reject(error))
  }

  #owe(id: string): void {
    if (!this.#runner || this.#owed.has(id)) return
    this.#owed.add(id)
    this.#runner.send({ type: 'sync' })
  }

  #answer(): void {
    for (const id of this.#owed) {
      const own = this.#waiting.get(id)
      if (own) own.resolve()
      // If the signal cannot be stored, the tab that asked waits until the next leader answers or its `AbortSignal`
      // fires.
      else this.#services.journal.signal({ type: 'sync-done', id }).catch(() => {})
    }
    this.#owed.clear()
  }
}
