import type { PendingCalls } from './pending-calls.js'
import { isHidden } from './tab-visibility.js'
import { holdLock } from './web-lock.js'

interface LeaderCandidacyOptions {
  path: string
  calls: PendingCalls
  /** Returns the value that was last passed to the connection's `setBusy`. */
  isBusy(): boolean
  /** Called when `markLeaderNeeded` may have changed `wantsToLead`. The caller already knows of the other causes. */
  changed(): void
  /** Aborted when the tab's `TabCoordinator` is disposed. */
  disposed: AbortSignal
}

/**
 * Decides whether this tab should be the leader, or queue for the leader lock.
 *
 * A browser can suspend a hidden tab without any event. The suspended tab keeps its locks, and is still granted the
 * locks that it queued for, which blocks the other tabs. So a hidden tab wants to lead only while it has work.
 */
export class LeaderCandidacy {
  readonly #options: LeaderCandidacyOptions
  #isLeaderNeeded = true
  #watchingLeader = new AbortController()

  constructor(options: LeaderCandidacyOptions) {
    this.#options = options
    options.disposed.addEventListener('abort', () => this.#watchingLeader.abort())
  }

  get wantsToLead(): boolean {
    return !isHidden() || this.#isLeaderNeeded || this.#options.isBusy() || this.#options.calls.isWaiting
  }

  /** Holds a lock until this tab is disposed, closed or crashes. Other tabs wait for the lock to detect that. */
  async holdAliveLock(tab: string): Promise<void> {
    // Ignore a failure. Without Web Locks the leader election fails too, and it reports the error.
    await holdLock(this.#aliveLockOf(tab), this.#options.disposed).catch(() => {})
  }

  /** Makes this tab want to lead until some tab becomes the leader, because there may be work that no tab is doing. */
  markLeaderNeeded(): void {
    this.#isLeaderNeeded = true
    this.#options.changed()
  }

  /** Call this when some tab has become the leader, or when this tab has tried to and failed. */
  clearLeaderNeeded(): void {
    this.#watchingLeader.abort()
    this.#isLeaderNeeded = false
  }

  /**
   * Call this when another tab has become the leader. If that tab closes or crashes, it may leave writes unsent, so
   * `markLeaderNeeded` is called as soon as its alive lock is free.
   *
   * A leader that runs release 0.1.0 sends no `tab` id and holds no alive lock. The lock is then granted immediately,
   * so this tab always stays in the queue behind such a leader.
   */
  watchLeader(tab = ''): void {
    this.clearLeaderNeeded()
    this.#watchingLeader = new AbortController()
    const { signal } = this.#watchingLeader
    // Request the lock in shared mode, so that a suspended tab that is granted it blocks no other tab.
    navigator.locks
      .request(this.#aliveLockOf(tab), { mode: 'shared', signal }, () => this.markLeaderNeeded())
      .catch(() => {})
  }

  #aliveLockOf(tab: string): string {
    return `${this.#options.path}/alive/${tab}`
  }
}
