import { holdLock } from './web-lock.js'

/**
 * Tells the other tabs whether this tab is visible. Browsers throttle a hidden page's timers, so a visible tab should
 * be the leader.
 *
 * Each visible tab holds a Web Lock. Unlike a message, a lock can be queried at any later time, and the browser
 * releases it when the tab closes.
 */
export class TabVisibility {
  readonly #prefix: string
  readonly #ownLock: string
  readonly #changed: () => void
  readonly #disposed: AbortSignal
  #lockController = new AbortController()
  #canLead = true

  /** `changed` is called after each change in this tab, as soon as the other tabs can see that change. */
  constructor(path: string, changed: () => void, disposed: AbortSignal) {
    this.#prefix = `${path}/visible/`
    this.#ownLock = this.#prefix + crypto.randomUUID()
    this.#changed = changed
    this.#disposed = disposed
    globalThis.document?.addEventListener('visibilitychange', () => void this.#updateLock(), { signal: disposed })
    disposed.addEventListener('abort', () => this.#lockController.abort())
    void this.#updateLock()
  }

  get canLead(): boolean {
    return this.#canLead
  }

  /**
   * Pass false if this tab could not open the database. It then holds no visibility lock, so a hidden leader that can
   * open the database does not resign in its favour.
   */
  setCanLead(canLead: boolean): void {
    if (canLead === this.#canLead) return
    this.#canLead = canLead
    void this.#updateLock()
  }

  /** Whether this tab is hidden while another is visible. */
  async shouldYield(): Promise<boolean> {
    if (!isHidden()) return false
    const { held = [] } = await navigator.locks.query()
    return held.some(({ name }) => name !== this.#ownLock && name?.startsWith(this.#prefix))
  }

  async #updateLock(): Promise<void> {
    this.#lockController.abort()
    if (this.#disposed.aborted) return
    this.#lockController = new AbortController()
    // Ignore a failure. Without Web Locks the leader election fails too, and it reports the error.
    if (this.#canLead && !isHidden()) await holdLock(this.#ownLock, this.#lockController.signal).catch(() => {})
    this.#changed()
  }
}

export function isHidden(): boolean {
  return globalThis.document?.visibilityState === 'hidden'
}
