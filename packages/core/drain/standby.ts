import { backoffMs } from 'holdfast/machines'
import type { Engine } from '../client/engine.js'
import type { Alarm } from '../ports/scheduler.js'
import type { Connection } from '../ports/store.js'

/** How long the store gets to take the lead back. If another tab has it, that tab does the work. */
const CLAIM_MS = 3_000

/** A hidden tab lets go of the lead while it rests. This asks for it back when a retry is due. */
export class Standby {
  readonly #engine: Engine
  readonly #connection: Connection
  #alarm: Alarm | undefined
  #timer: ReturnType<typeof setTimeout> | undefined
  #wakesInARow = 0

  constructor(engine: Engine, connection: Connection) {
    this.#engine = engine
    this.#connection = connection
    engine.lifetime.addEventListener('abort', () => this.stop())
  }

  /** Call it when this tab has stopped leading. `dueAt` is when there is more to do, if there is. */
  start(dueAt: number | undefined): void {
    const { scheduler, account, lifetime, now } = this.#engine
    this.#wakesInARow = dueAt === undefined ? 0 : this.#wakesInARow + 1
    if (dueAt === undefined || !this.#connection.setBusy || lifetime.aborted) return
    this.#alarm = scheduler.start(() => this.#wake(), { account, job: 'send' })
    // Each new leader's backoff starts from its first step, and each change of leader opens the database again.
    this.#alarm.set(Math.max(dueAt - now(), backoffMs(this.#wakesInARow, 1)))
  }

  stop(): void {
    this.#alarm?.stop()
    clearTimeout(this.#timer)
  }

  #wake(): void {
    this.stop()
    this.#timer = setTimeout(() => this.#connection.setBusy?.(false), CLAIM_MS)
    this.#connection.setBusy?.(true)
  }
}
