import { type $Fetch, createFetch } from 'ofetch'
import {
  abortable,
  Digest,
  type HttpRequest,
  type Intent,
  type Limits,
  MAX_TIMER_MS,
  type Receipt,
  type RemoteResponse,
  type ServerId,
} from '../model/index.js'
import { type Body, type OnBody, readBody } from './body.js'
import { causesOf, type LastStep, type Network, TRACE, type Trace, type UploadBody } from './network.js'

/** A response from the server, with its body read. */
export interface Answer extends RemoteResponse, Body {
  /** The row that a 303 points to. */
  redirectedTo?: ServerId
  /** The remote's `isGone` takes this answer to mean what a 404 does. */
  meansGone?: boolean
  /** Set for a page of a list or a feed. */
  digest?: Digest
}

/** A request that got no response. */
export interface Silence {
  failure: 'network' | 'timeout' | 'aborted'
  /** The request is known not to have left this device. */
  neverLeft?: boolean
  /** Set if a plugin threw: the message that names it. */
  pluginFault?: string
}

/**
 * The fetch options for each purpose, as the plugins see them. Reads bypass the cache to get current data. Writes do
 * not follow redirects, because fetch would turn them into a GET.
 */
const MODES = {
  read: { cache: 'no-cache' },
  probe: { cache: 'no-store' },
  write: { redirect: 'manual' },
} as const

export type Purpose = keyof typeof MODES

/** Marks the options of a request that carries files, so that a plugin does not read its body into memory. */
const IS_UPLOAD = Symbol.for('holdfast.upload')

/** The slowest upload speed that is allowed for, where progress cannot be measured. */
const SLOWEST_BYTES_PER_MS = 10

/** Node's error codes for a connection that was never made, so that the request cannot have reached the server. */
const NEVER_LEFT = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT']

interface TransportOptions {
  network: Network
  credentials?: RequestCredentials
  timeoutMs: number
  limits: Limits
  onResponse?: OnBody
}

/** Sends one attempt of a request. A failure is returned as a `Silence`, never thrown. */
export class Transport {
  readonly #fetch: $Fetch
  readonly #options: TransportOptions

  constructor(options: TransportOptions) {
    this.#fetch = createFetch({ fetch: options.network.fetch })
    this.#options = options
  }

  get credentials(): RequestCredentials | undefined {
    return this.#options.credentials
  }

  /** Turns a response that a courier has stored into an `Answer`. */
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
    {
      purpose,
      intent,
      lastStep,
      upload,
    }: { purpose: Purpose; intent: Intent; lastStep?: LastStep; upload?: UploadBody },
    isOwnOrigin: boolean,
    abort: AbortSignal,
  ): Promise<Answer | Silence> {
    if (abort.aborted) return { failure: 'aborted', neverLeft: true }
    const { network, timeoutMs, credentials, limits, onResponse } = this.#options
    const { untracedRequests } = network
    // ofetch ignores its own timeout when given a signal, and never times out a body.
    const controller = new AbortController()
    const { signal } = controller
    const stop = (): void => controller.abort()
    // An upload times out when it has made no progress for `timeoutMs`. Not every fetch reports progress, so until the
    // first report it gets extra time according to its size.
    let timer = setTimeout(stop, Math.min(timeoutMs + (upload?.blob.size ?? 0) / SLOWEST_BYTES_PER_MS, MAX_TIMER_MS))
    let isOver = false
    const onProgress = (sentBytes: number): void => {
      if (isOver) return
      clearTimeout(timer)
      timer = setTimeout(stop, timeoutMs)
      upload?.onProgress(sentBytes)
    }
    const trace: Trace = { lastStep, upload: upload && { ...upload, onProgress } }
    abort.addEventListener('abort', stop)

    try {
      const send = (): Promise<Response> =>
        this.#fetch.raw(url, {
          ...request,
          ...MODES[purpose],
          ...{ [TRACE]: trace },
          ...(upload && { body: upload.blob, [IS_UPLOAD]: true }),
          credentials: isOwnOrigin ? credentials : 'omit',
          signal,
          retry: false,
          ignoreResponseError: true,
          responseType: 'stream',
        })
      const response = await network.tracing(intent.idempotencyKey, trace, () => abortable(send(), signal))
      const head = { status: response.status, headers: response.headers, url: response.url || url }
      // A probe needs the body only to tell a web page from JSON that is labelled as one.
      const needsBody = purpose !== 'probe' || /^text\/html/i.test(head.headers.get('content-type') ?? '')
      const digest = intent.kind === 'list' || intent.kind === 'changes' ? new Digest() : undefined
      if (needsBody) {
        const body = await readBody(response, head.url, limits, signal, { onBody: onResponse, digest })
        return digest ? { ...head, ...body, digest } : { ...head, ...body }
      }
      response.body?.cancel().catch(() => {})
      return { ...head, body: undefined }
    } catch (error) {
      if (signal.aborted) return { failure: abort.aborted ? 'aborted' : 'timeout' }
      const causes = causesOf(error)
      const pluginFault = network.blame(error)
      // A plugin may send the request without calling `next`. If the error is one that fetch throws, it may have been
      // sent.
      const mayBeNetwork = causes.slice(1).some((cause) => cause instanceof TypeError || cause instanceof DOMException)
      const wasHeldBack = !trace.hasLeft && network.untracedRequests === untracedRequests && !mayBeNetwork
      const wasRefused = !pluginFault && causes.some((cause) => NEVER_LEFT.includes(Object(cause).code))
      return { failure: 'network', neverLeft: wasHeldBack || wasRefused, pluginFault }
    } finally {
      isOver = true
      clearTimeout(timer)
      abort.removeEventListener('abort', stop)
    }
  }
}
