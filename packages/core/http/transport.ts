import { type $Fetch, createFetch } from 'ofetch'
import { abortable } from '../abortable.js'
import type { Limits } from '../limits.js'
import type { RemoteResponse } from '../ports/remote.js'
import type { Receipt } from '../ports/scheduler.js'
import { type Body, readBody } from './body.js'
import type { HttpRequest } from './encode.js'

/** The shape of the global `fetch`. */
export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>

export type Answer = RemoteResponse & Body

export interface Silence {
  failure: 'network' | 'timeout' | 'aborted'
  /** The platform says that the request did not leave this device. */
  neverLeft?: boolean
}

/** A read must see the server as it is now. A write that is redirected has not been confirmed. */
const MODES = {
  read: { cache: 'no-cache' },
  probe: { cache: 'no-store' },
  write: { redirect: 'manual' },
} as const

export type Purpose = keyof typeof MODES

const NEVER_LEFT = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT']

export interface TransportOptions {
  fetch: Fetch
  credentials?: RequestCredentials
  timeoutMs: number
  limits: Limits
}

/** Makes one attempt, and never rejects. */
export class Transport {
  readonly #fetch: $Fetch
  readonly #options: TransportOptions

  constructor(options: TransportOptions) {
    this.#fetch = createFetch({ fetch: options.fetch })
    this.#options = options
  }

  get credentials(): RequestCredentials | undefined {
    return this.#options.credentials
  }

  /** Reads a stored answer as if it had just come. */
  async revive({ status, headers, body }: NonNullable<Receipt['answer']>, url: string): Promise<Answer> {
    const response = new Response(body, { headers })
    return {
      status,
      url,
      headers: response.headers,
      ...(await readBody(response, url, this.#options.limits, new AbortController().signal)),
    }
  }

  async send(
    { url, ...request }: HttpRequest,
    purpose: Purpose,
    isOwnOrigin: boolean,
    abort: AbortSignal,
  ): Promise<Answer | Silence> {
    if (abort.aborted) return { failure: 'aborted', neverLeft: true }
    const { timeoutMs, credentials, limits } = this.#options
    // ofetch ignores its own timeout when given a signal, and never times out a body.
    const controller = new AbortController()
    const { signal } = controller
    const stop = (): void => controller.abort()
    const timer = setTimeout(stop, timeoutMs)
    abort.addEventListener('abort', stop)

    try {
      const sent = this.#fetch.raw(url, {
        ...request,
        ...MODES[purpose],
        credentials: isOwnOrigin ? credentials : 'omit',
        signal,
        retry: false,
        ignoreResponseError: true,
        responseType: 'stream',
      })
      const response = await abortable(sent, signal)
      const head = { status: response.status, headers: response.headers, url: response.url || url }
      if (purpose !== 'probe') return { ...head, ...(await readBody(response, head.url, limits, signal)) }
      response.body?.cancel().catch(() => {})
      return { ...head, body: undefined, isPage: /^text\/html/i.test(head.headers.get('content-type') ?? '') }
    } catch (error) {
      if (signal.aborted) return { failure: abort.aborted ? 'aborted' : 'timeout' }
      return { failure: 'network', neverLeft: hasCode(error, NEVER_LEFT) }
    } finally {
      clearTimeout(timer)
      abort.removeEventListener('abort', stop)
    }
  }
}

function hasCode(error: unknown, codes: string[]): boolean {
  if (!(error instanceof Error)) return false
  return codes.includes(Object(error).code) || hasCode(error.cause, codes)
}
