import type { Alarm } from '../model/index.js'
import type { PullContext } from './pull-context.js'

interface Timer {
  dueAt: number
  delayMs: number
  task(): unknown
}

/** The scheduler gives pulls a single alarm. This runs several named timers on it. */
export class PullTimers {
  readonly #alarm: Alarm
  readonly #now: () => number
  readonly #timers = new Map<string, Timer>()
  /**
   * The time that the alarm is set for. When it fires, every task up to this time is due, even if the clock is behind.
   */
  #setFor = 0

  /** `onHint` is called when the device seems to be online again, or the app becomes visible. */
  constructor({ scheduler, account, now }: Pick<PullContext, 'scheduler' | 'account' | 'now'>, onHint: () => void) {
    this.#now = now
    this.#alarm = scheduler.start((reason) => (reason === 'due' ? this.#runDue() : onHint()), { account, job: 'pull' })
  }

  has(name: string): boolean {
    return this.#timers.has(name)
  }

  /** Runs `task` after the delay, in place of any task of that name. Without a delay, it only removes that task. */
  set(name: string, delayMs: number | undefined, task: () => Promise<unknown>): void {
    // A failed pull shows in the client's status, so the rejection is ignored here.
    const quietly = (): unknown => task().catch(() => {})
    if (delayMs === undefined) this.#timers.delete(name)
    else this.#timers.set(name, { dueAt: this.#now() + delayMs, delayMs, task: quietly })
    this.#setAlarm()
  }

  stop(): void {
    this.#alarm.stop()
  }

  #runDue(): void {
    const due = [...this.#timers].filter(([, { dueAt }]) => dueAt <= Math.max(this.#setFor, this.#now()))
    for (const [name] of due) this.#timers.delete(name)
    this.#setAlarm()
    for (const [, { task }] of due) task()
  }

  #setAlarm(): void {
    const [next] = [...this.#timers.values()].sort((one, other) => one.dueAt - other.dueAt)
    this.#setFor = next?.dueAt ?? 0
    // If the clock has gone back, the wait is still no longer than was asked for.
    this.#alarm.set(next && Math.min(Math.max(next.dueAt - this.#now(), 0), next.delayMs))
  }
}
