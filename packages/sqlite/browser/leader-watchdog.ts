const TICK_MS = 1000
/**
 * Count timer ticks, and not elapsed time. Otherwise a tab that was itself suspended would report the leader as blocked
 * when it resumes.
 */
const BLOCKED_AFTER_TICKS = 3

/**
 * Detects that the tab that holds the leader lock has stopped responding. A working leader replies to every `hello`,
 * even while it runs a slow call.
 */
export class LeaderWatchdog {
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

  /** Call this whenever a message from the leader arrives. */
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
