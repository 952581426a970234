import { holdLock } from './web-lock.js'

/**
 * Browsers throttle a hidden page's timers, so a visible tab should lead. Each one says that it is visible by holding
 * a lock, which unlike a message is still true later, and ends with the tab.
 */
export class Visibility {
  readonly #prefix: string
  readonly #ownLock: string
  readonly #changed: () => void
  readonly #gone: AbortSignal
  #claim = new AbortController()
  #willing = true

  /** `changed` runs once the other tabs can see a change in this one. */
  constructor(path: string, changed: () => void, gone: AbortSignal) {
    this.#prefix = `${path}/visible/`
    this.#ownLock = this.#prefix + crypto.randomUUID()
    this.#changed = changed
    this.#gone = gone
    globalThis.document?.addEventListener('visibilitychange', () => void this.#publish(), { signal: gone })
    gone.addEventListener('abort', () => this.#claim.abort())
    void this.#publish()
  }

  get isWilling(): boolean {
    return this.#willing
  }

  /** A tab that could not open the database must not take the lead from a hidden one that can. */
  setWilling(willing: boolean): void {
    if (willing === this.#willing) return
    this.#willing = willing
    void this.#publish()
  }

  /** Whether this tab is hidden while another is visible. */
  async shouldGiveWay(): Promise<boolean> {
    if (!isHidden()) return false
    const { held = [] } = await navigator.locks.query()
    return held.some(({ name }) => name !== this.#ownLock && name?.startsWith(this.#prefix))
  }

  async #publish(): Promise<void> {
    this.#claim.abort()
    if (this.#gone.aborted) return
    this.#claim = new AbortController()
    // Without Web Locks there is no election either, and that reports the fault.
    if (this.#willing && !isHidden()) await holdLock(this.#ownLock, this.#claim.signal).catch(() => {})
    this.#changed()
  }
}

export function isHidden(): boolean {
  return globalThis.document?.visibilityState === 'hidden'
}
