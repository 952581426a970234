import { type DemoClient, openClient } from './client.js'
import { removeStoredTokens } from './session.js'
import { encryptedStore, isLocked } from './store.js'
import { onReopen, reopenOtherTabs, whenOpenable, withOtherTabsClosed } from './tabs.js'

/** What a tab shows of an account. */
export type AccountView = { account: string } & (
  | { phase: 'opening' | 'encrypting' | 'locked' }
  | { phase: 'plain' | 'unlocked'; client: DemoClient }
)

/** Opens, locks and unlocks the account that this tab shows. Closing a client keeps its unsent changes. */
export class CurrentAccount {
  readonly #render: (view: AccountView) => void
  #account = ''
  #client: DemoClient | undefined
  /** Aborts at the next `#close`, so that work which began before then does not show its result. */
  #superseded = new AbortController()

  /** `render` must be synchronous. A client that closed while on screen would show its queries as failed. */
  constructor(render: (view: AccountView) => void) {
    this.#render = render
    onReopen((account) => account === this.#account && void this.open(account))
  }

  /** The demo does not record which accounts are protected. It learns that when the plain store refuses to open. */
  async open(account: string): Promise<void> {
    const superseded = this.#close({ account, phase: 'opening' })
    await whenOpenable(account)
    if (superseded.aborted) return
    const client = openClient(account)
    this.#client = client
    // The page itself reports any other failure of the storage.
    const isProtected = await client.ready().then(() => false, isLocked)
    if (superseded.aborted) return
    if (isProtected) this.#close({ account, phase: 'locked' })
    else this.#render({ account, phase: 'plain', client })
  }

  /** Rejects if the passphrase is wrong. */
  async unlock(passphrase: string): Promise<void> {
    const account = this.#account
    const superseded = this.#superseded.signal
    const client = openClient(account, passphrase)
    this.#client = client
    try {
      await client.ready()
    } catch (error) {
      void client.close()
      if (!superseded.aborted) throw error
    }
    if (superseded.aborted) return
    removeStoredTokens(account)
    this.#render({ account, phase: 'unlocked', client })
  }

  /** Takes the account off the screen and ends its requests, before the page reloads. */
  async leave(): Promise<void> {
    const client = this.#client
    this.#close({ account: this.#account, phase: 'opening' })
    await client?.close()
  }

  /** Locks every tab of the account. */
  lock(): Promise<void> {
    reopenOtherTabs(this.#account)
    return this.open(this.#account)
  }

  /** Converts the plain database, which no tab may have open meanwhile. If that fails, the account stays plain. */
  async protect(passphrase: string): Promise<void> {
    const account = this.#account
    const superseded = this.#close({ account, phase: 'encrypting' })
    try {
      await withOtherTabsClosed(account, async () => {
        if (superseded.aborted) return
        removeStoredTokens(account)
        await this.unlock(passphrase)
      })
    } catch (error) {
      await this.open(account)
      throw error
    }
  }

  /** Erases the account's data on this device. It then opens as a plain account, and is pulled again. */
  async erase(): Promise<void> {
    const account = this.#account
    await withOtherTabsClosed(account, () => encryptedStore().erase(account))
    if (account === this.#account) await this.open(account)
  }

  /**
   * Shows `view` in place of the client's data, closes the client, and returns a signal that aborts at the next
   * close.
   */
  #close(view: AccountView): AbortSignal {
    this.#superseded.abort()
    this.#superseded = new AbortController()
    this.#account = view.account
    this.#render(view)
    void this.#client?.close()
    this.#client = undefined
    return this.#superseded.signal
  }
}
