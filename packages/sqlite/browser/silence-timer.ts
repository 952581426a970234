const TICK_MS = 1000
/** Ticks are counted, and not time, so that a tab that was itself suspended does not blame the leader. */
const BLOCKED_AFTER_TICKS = 3

/** Notices when the tab that holds the lead stops answering. A living one answers pings even during a slow call. */
export class SilenceTimer {
  readonly #ping: () => void
  readonly #report: (isBlocked: boolean) => void
  #timer: ReturnType<typeof setInterval> | undefined
  #silentTicks = 0

  constructor(ping: () => void, report: (isBlocked: boolean) => void) {
    this.#ping = ping
    this.#report = report
  }

  /** The timer runs only while a call waits for another tab. */
  setWaiting(isWaiting: boolean): void {
    if (isWaiting) {
      this.#timer ??= setInterval(() => this.#tick(), TICK_MS)
      return
    }
    clearInterval(this.#timer)
    this.#timer = undefined
    this.reset()
  }

  /** Call this whenever the leader is heard from. */
  reset(): void {
    const wasBlocked = this.#silentTicks >= BLOCKED_AFTER_TICKS
    this.#silentTicks = 0
    if (wasBlocked) this.#report(false)
  }

  #tick(): void {
    this.#silentTicks++
    this.#ping()
    if (this.#silentTicks === BLOCKED_AFTER_TICKS) this.#report(true)
  }
}
