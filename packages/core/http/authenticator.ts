import { type Connection, type Emit, type OnError, withinMs } from '../model/index.js'
import type { Journal } from '../storage/index.js'

/** How requests are signed. Nothing that these functions return is stored or logged. */
export interface AuthOptions {
  /** Called at send time; never stored. undefined: this account is not signed in. */
  headers?(account: string): Record<string, string> | undefined | Promise<Record<string, string> | undefined>
  /** true: try again. false: wait for resumeAuth(). A throw is a transient failure. */
  refresh?(account: string): Promise<boolean>
  /** For cookie sessions: who is signed in now. Asked before each drain; another answer means waiting-auth. */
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

/** The account's credentials, and their one refresh for all requests and tabs. */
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

  /** Whether the session's cookies are this account's. An expired session gets its one refresh. */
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

  /** After a 401 for credentials of that generation: whether there are newer ones to try. */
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

  /** Calls one of the app's functions, and reports what it throws. A result that needs no waiting gets none. */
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

  /** One of the app's functions that never ends is a transient failure, not the end of all sending. */
  #inTime<T>(result: T | Promise<T>): T | Promise<T> {
    return result instanceof Promise ? withinMs(result, this.#options.timeoutMs) : result
  }

  #renew(ok: boolean): void {
    this.#generation++
    this.#refused = !ok
  }
}
