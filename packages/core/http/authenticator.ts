import { type Connection, type Emit, type OnError, withinMs } from '../model/index.js'
import type { Journal } from '../storage/index.js'

/** How requests are authenticated. Nothing that these functions return is stored or logged. */
export interface AuthOptions {
  /**
   * Returns the credentials for a request, just before it is sent. `undefined` means that the account is not signed in.
   */
  headers?(account: string): Record<string, string> | undefined | Promise<Record<string, string> | undefined>
  /**
   * Renews the credentials. Return true to retry the request, or false to wait for `resumeAuth()`. An exception counts
   * as a transient failure.
   */
  refresh?(account: string): Promise<boolean>
  /**
   * For cookie sessions: returns the account that is signed in now. It is called before each drain. If it returns
   * another account, the writes go to 'waiting-auth'.
   */
  whoami?(): Promise<string | undefined>
}

interface AuthenticatorOptions {
  account: string
  auth: AuthOptions
  journal: Journal
  connection: Connection
  emit: Emit
  onError: OnError
  timeoutMs: number
}

/** Provides the account's credentials. When they expire, all requests and tabs share a single refresh. */
export class Authenticator {
  readonly #options: AuthenticatorOptions
  #generation = 0
  #refused = false
  #refreshing: Promise<boolean> | undefined

  constructor(options: AuthenticatorOptions) {
    this.#options = options
    options.journal.signals$('auth-refreshed').subscribe(({ ok }) => this.#renew(ok))
    options.journal.signals$('auth-resumed').subscribe(() => this.#renew(true))
  }

  /** Grows whenever the credentials may have changed. */
  get generation(): number {
    return this.#generation
  }

  get isRefreshing(): boolean {
    return !!this.#refreshing
  }

  get needsIdentity(): boolean {
    return !!this.#options.auth.whoami
  }

  async headers(): Promise<Record<string, string> | undefined> {
    const { auth, account } = this.#options
    const headers = auth.headers ? await this.#inTime(this.#ask('headers', () => auth.headers?.(account))) : {}
    return headers && Object.fromEntries(new Headers(headers))
  }

  /** Whether `auth.whoami` names this account. If nobody is signed in, it refreshes once and asks again. */
  async isOurs(): Promise<boolean> {
    const { auth, account } = this.#options
    if (!auth.whoami) return true
    const generation = this.#generation
    const whoami = async (): Promise<unknown> => this.#inTime(this.#ask('whoami', () => auth.whoami?.()))
    const answer = await whoami()
    return (
      answer === account || (answer === undefined && (await this.refresh(generation)) && (await whoami()) === account)
    )
  }

  /**
   * Call this after a 401, with the `generation` of the refused credentials. It refreshes them unless that has already
   * happened, and returns whether there are newer ones to try.
   */
  async refresh(generation: number): Promise<boolean> {
    const { auth, connection } = this.#options
    if (generation !== this.#generation) return !this.#refused
    if (this.#refused || !auth.refresh) return false
    this.#refreshing ??= connection
      .lock('refresh', () => this.#refreshOnce(generation))
      .finally(() => {
        this.#refreshing = undefined
      })
    return this.#inTime(this.#refreshing)
  }

  async #refreshOnce(generation: number): Promise<boolean> {
    const { auth, account, journal, emit } = this.#options
    // A refresh token may be single-use, and another tab may have spent it while we waited for the lock.
    await journal.catchUp()
    if (generation !== this.#generation) return !this.#refused
    const ok = !!(await this.#ask('refresh', () => auth.refresh?.(account)))
    emit({ type: 'auth-refreshed', ok })
    await journal.signal({ type: 'auth-refreshed', ok }).catch(() => this.#renew(ok))
    return ok
  }

  /**
   * Calls one of the `auth` functions, and reports an exception to `onError`. A synchronous result stays synchronous.
   */
  #ask<T>(name: keyof AuthOptions, call: () => T | Promise<T>): T | Promise<T> {
    const fail = (error: unknown): never => {
      this.#options.onError(error, { source: `auth.${name}` })
      throw error
    }
    try {
      const result = call()
      return result instanceof Promise ? result.catch(fail) : result
    } catch (error) {
      return fail(error)
    }
  }

  /**
   * Rejects after `timeoutMs`, so that an `auth` function which hangs is a transient failure and does not stop all
   * sending.
   */
  #inTime<T>(result: T | Promise<T>): T | Promise<T> {
    return result instanceof Promise ? withinMs(result, this.#options.timeoutMs) : result
  }

  #renew(ok: boolean): void {
    this.#generation++
    this.#refused = !ok
  }
}
