import type { Calls } from './calls.js'
import { isHidden } from './visibility.js'
import { holdLock } from './web-lock.js'

export interface LeadDemandOptions {
  path: string
  calls: Calls
  /** What the connection last passed to `setBusy`. */
  isBusy(): boolean
  /** Runs when `isWanted` changes for a reason that only this class knows of. */
  changed(): void
  gone: AbortSignal
}

/**
 * Decides whether a tab should lead, or queue to. A hidden tab can be suspended with no event, and then keeps its locks
 * and is granted the ones that it queued for. So it wants the lead only while it has a use for it.
 */
export class LeadDemand {
  readonly #options: LeadDemandOptions
  #isTermDue = true
  #watchingLeader = new AbortController()

  constructor(options: LeadDemandOptions) {
    this.#options = options
    options.gone.addEventListener('abort', () => this.#watchingLeader.abort())
  }

  get isWanted(): boolean {
    return !isHidden() || this.#isTermDue || this.#options.isBusy() || this.#options.calls.isWaiting
  }

  /** Holds a lock until this tab is gone, from which the other tabs learn that it is. */
  async showAlive(tab: string): Promise<void> {
    // Without Web Locks there is no election either, and that reports the fault.
    await holdLock(this.#aliveLockOf(tab), this.#options.gone).catch(() => {})
  }

  /** Wants the lead until some tab begins a term, because there may be work that no tab is doing. */
  requireTerm(): void {
    this.#isTermDue = true
    this.#options.changed()
  }

  /** A term has begun, or this tab has tried to begin one and failed. */
  dropTerm(): void {
    this.#watchingLeader.abort()
    this.#isTermDue = false
  }

  /**
   * Another tab has begun a term. If that tab is closed or crashes, it may leave writes unsent, so a term is due again.
   * A tab of release 0.1.0 gives no id and holds no such lock, so behind it a term is always due.
   */
  follow(tab = ''): void {
    this.dropTerm()
    this.#watchingLeader = new AbortController()
    const { signal } = this.#watchingLeader
    // The lock is shared, so a tab that is suspended when it is granted holds up nobody.
    navigator.locks
      .request(this.#aliveLockOf(tab), { mode: 'shared', signal }, () => this.requireTerm())
      .catch(() => {})
  }

  #aliveLockOf(tab: string): string {
    return `${this.#options.path}/alive/${tab}`
  }
}
