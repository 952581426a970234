import { setTimeout as sleep } from 'node:timers/promises'
import type { RemoteRequest } from 'holdfast'
import { CommandError } from '../../command-error.js'
import { printNotice } from '../../terminal.js'
import type { ProbeOptions } from '../options/options.js'
import { type Answer, readAnswer } from './answer.js'
import { Redactor } from './redactor.js'

const MAX_RETRY_AFTER_SECONDS = 60

/** Sends the probe's requests. They go to one origin, and no redirect is followed. */
export class Api {
  readonly options: ProbeOptions
  readonly redactor: Redactor
  #interruption = new AbortController()

  constructor(options: ProbeOptions) {
    const { credentials, filters, apiOrigin, path } = options
    this.options = options
    this.redactor = new Redactor(credentials.secrets, Object.values(filters).flat(), apiOrigin + path)
  }

  /** Refuses further requests. One that is on its way may finish, because its answer may name a new row. */
  interrupt(): void {
    this.#interruption.abort()
  }

  /** Allows requests again, so that test rows can be removed. */
  resume(): void {
    this.#interruption = new AbortController()
  }

  throwIfInterrupted(): void {
    if (this.#interruption.signal.aborted) throw new CommandError('interrupted', 'The probe was stopped.')
  }

  /**
   * Sends a request with the credentials.
   * It throws on a 401 or 429, which a check could mistake for a missing feature.
   */
  async send(request: RemoteRequest): Promise<Answer> {
    let answer = await this.#exchange(request, this.options.credentials.headers)
    const seconds = Number(answer.headers.get('retry-after') ?? Number.NaN)
    if (answer.status === 429 && seconds >= 0 && seconds <= MAX_RETRY_AFTER_SECONDS) {
      printNotice(`The server limits the rate of requests. Waiting ${seconds} s…`)
      await sleep(seconds * 1000, undefined, { signal: this.#interruption.signal }).catch(() => {})
      answer = await this.#exchange(request, this.options.credentials.headers)
    }
    if (answer.status === 401)
      throw new AccessRefused(`${request.method} was answered with 401. ${this.credentialsAdvice()}`)
    if (answer.status === 429)
      throw new AccessRefused('The server answered 429, for too many requests. Try again later.')
    return answer
  }

  /** Sends a request without the user's headers, as a browser sends a preflight. */
  sendWithoutHeaders(request: RemoteRequest): Promise<Answer> {
    return this.#exchange(request, new Headers())
  }

  credentialsAdvice(): string {
    return this.options.credentials.secrets.length > 0
      ? 'Check that the credentials are right, have not expired, and allow this.'
      : 'Give credentials with --header "Authorization: Bearer …" or --header-env.'
  }

  /** Text to add to a sentence about a refused write. It is empty unless a missing CSRF token may be the cause. */
  csrfAdvice({ status }: Answer): string {
    if (![403, 419].includes(status) || !this.options.credentials.headers.has('cookie')) return ''
    return (
      ' Reads work with this Cookie header, so the write probably lacks a CSRF token. For Django, send the csrftoken' +
      ' cookie too, and its value with --header "X-CSRFToken: …". For Laravel, send the URL-decoded XSRF-TOKEN cookie' +
      ' as X-XSRF-TOKEN. Other servers often take X-CSRF-Token.'
    )
  }

  async #exchange(request: RemoteRequest, userHeaders: Headers): Promise<Answer> {
    this.throwIfInterrupted()
    const { apiOrigin, timeoutMs } = this.options
    const url = this.#urlOf(request)
    const headers = new Headers({ Accept: 'application/json' })
    if (request.body !== undefined) headers.set('Content-Type', 'application/json')
    // No two writes share a connection, so that a load balancer can send them to different workers.
    if (request.method !== 'GET') headers.set('Connection', 'close')
    for (const [name, value] of [...userHeaders, ...Object.entries(request.headers ?? {})]) headers.set(name, value)

    const signal = AbortSignal.timeout(timeoutMs)
    const body = JSON.stringify(request.body)
    try {
      const { method } = request
      return await readAnswer(
        await fetch(url, { method, headers, body, signal, redirect: 'manual', cache: 'no-store' }),
      )
    } catch (error) {
      if (error instanceof CommandError) throw error
      // Only the code of the cause is shown, because its message may quote the URL or a header.
      const code = (error as { cause?: { code?: string } }).cause?.code ?? 'fetch failed'
      const problem = signal.aborted
        ? `did not answer a ${request.method} within ${timeoutMs / 1000} s. --timeout allows more.`
        : `could not be reached, or broke off a ${request.method} (${code}). Check the URL and that the server runs.`
      throw new CommandError('request-failed', `${apiOrigin} ${problem}`)
    }
  }

  #urlOf({ url: link, path, query = {} }: RemoteRequest): URL {
    const { apiOrigin, credentials } = this.options
    const url = new URL(link ?? apiOrigin + path)
    if (url.origin !== apiOrigin)
      throw new CommandError('invalid-response', 'The server links to another origin. Correct its public URL.')
    url.username = ''
    url.password = ''
    for (const [name, values] of Object.entries(query)) {
      for (const value of [values ?? []].flat()) url.searchParams.append(name, String(value))
    }
    for (const [name, value] of credentials.query) url.searchParams.set(name, value)
    return url
  }
}

/** The server has answered 401 or 429, so the request has certainly had no effect. */
export class AccessRefused extends CommandError {
  constructor(message: string) {
    super('request-failed', message)
  }
}
