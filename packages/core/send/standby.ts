import { backoffMs } from 'holdfast/machines'
import type { Alarm, Connection } from '../model/index.js'
import type { SendContext } from './leader-context.js'

type StandbyContext = Pick<SendContext, 'scheduler' | 'account' | 'lifetime' | 'now'>

/** How long this tab tries to become the leader again. If another tab is the leader, that tab does the work. */
const CLAIM_MS = 3_000

/** A hidden tab stops being the leader while its drain is idle. This class asks to lead again when a retry is due. */
export class Standby {
  readonly #services: StandbyContext
  readonly #connection: Connection
  #alarm: Alarm | undefined
  #timer: ReturnType<typeof setTimeout> | undefined
  #wakesInARow = 0

  constructor(services: StandbyContext, connection: Connection) {
    this.#services = services
    this.#connection = connection
    services.lifetime.addEventListener('abort', () => this.stop())
  }

  /** Call it when this tab has stopped leading. `dueAt` is when there is more to do, if there is. */
  start(dueAt: number | undefined): void {
    const { scheduler, account, lifetime, now } = this.#services
    this.#wakesInARow = dueAt === undefined ? 0 : this.#wakesInARow + 1
    if (dueAt === undefined || !this.#connection.setBusy || lifetime.aborted) return
    this.#alarm = scheduler.start(() => this.#wake(), { account, job: 'send' })
    // A new leader restarts its backoff, and each change of leader reopens the database, so the wake-ups back off too.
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
