import { MAX_BACKOFF_MS } from 'holdfast/machines'
import {
  abortable,
  type BigInteger,
  type Emit,
  encodeRequest,
  type HttpRequest,
  type Intent,
  type Model,
  type Receipt,
  type RemoteRequest,
  threwMessage,
} from '../model/index.js'
import { type FrozenRequest, HOLD, type Hold, holdEnd, type Journal } from '../storage/index.js'
import type { Authenticator } from './authenticator.js'
import { isNotFoundPage, verifyNotFoundPage } from './error-pages.js'
import { isReplayed, type Reply, replyTo, replyToSilence } from './failure-table.js'
import type { LastStep, UploadBody } from './network.js'
import { resendTarget, seeOtherId } from './redirects.js'
import { retryAfterMs } from './retry-after.js'
import { withServerMessages } from './server-messages.js'
import type { Answer, Purpose, Transport } from './transport.js'

interface Call {
  request: RemoteRequest
  intent: Intent
  purpose: Purpose
  /** Absent if the answer is not about the rows of one collection, so that no `classify` applies. */
  model?: Model
  lastStep?: LastStep
  /** Sent in place of the request's body. */
  upload?: UploadBody
  /** No credentials are sent, even to the API's origin. */
  isAnonymous?: boolean
  isBatch?: boolean
  /** The strings in the body that must be sent as JSON numbers. */
  bigIntegers?: BigInteger[]
}

interface GatewayOptions {
  baseUrl: URL
  transport: Transport
  authenticator: Authenticator
  journal: Journal
  hold: Hold | undefined
  now(): number
  emit: Emit
}

const SIGNED_OUT: Reply = { verdict: 'auth', error: { category: 'auth', message: 'This account is not signed in.' } }
const MAX_REDIRECTS = 5

export const ASKED_TO_WAIT = { category: 'rate-limited', message: 'The server has asked us to wait.' } as const

function noCredentials(source: string): Reply {
  const message = `Getting the credentials failed: ${source} threw or did not finish in time.`
  return { verdict: 'retry', error: { category: 'auth', message } }
}

function meansGone({ remote, report }: Model, answer: Answer, intent: Intent): boolean {
  try {
    return !!remote.isGone?.(answer, intent)
  } catch (thrown) {
    report(thrown, 'isGone')
    return false
  }
}

/** When a stored answer was given, by its Date header. Without one, its Retry-After counts from now. */
function answeredAt({ answer }: Reply, now: number): number {
  return Math.min(Date.parse(answer?.headers.get('date') ?? '') || now, now)
}

/** Sends all of holdfast's own requests. It adds credentials, obeys Retry-After and gives each response a verdict. */
export class Gateway {
  readonly #options: GatewayOptions
  #hold: Hold | undefined

  constructor(options: GatewayOptions) {
    this.#options = options
    this.#hold = options.hold
    options.journal.signals$('held').subscribe(({ hold }) => this.#extendHold(hold))
  }

  /** The time until which the server has asked not to be called, or `undefined` if it may be called now. */
  heldUntil(): number | undefined {
    return holdEnd(this.#hold, this.#options.now())
  }

  /** Sends a request. A network or server failure is returned as a `Reply`, never thrown. */
  async send(call: Call, signal: AbortSignal): Promise<Reply> {
    const { model, intent } = call
    const reply = await this.#sendSigned(call, signal)
    if (!model || !isNotFoundPage(reply)) return reply
    return verifyNotFoundPage(reply, model.remote, intent, (read) =>
      this.#sendSigned({ request: model.remote.request(read), intent: read, purpose: 'read', model }, signal),
    )
  }

  async #sendSigned(call: Call, signal: AbortSignal): Promise<Reply> {
    const { baseUrl, authenticator } = this.#options
    const request = encodeRequest(baseUrl, call.request, call.bigIntegers)
    if (call.isAnonymous || new URL(request.url).origin !== baseUrl.origin)
      return this.#attempt(request, call, false, signal)

    for (let isLastTry = call.purpose === 'probe'; ; isLastTry = true) {
      const retryAt = this.heldUntil()
      if (retryAt) return { verdict: 'retry', retryAt, error: ASKED_TO_WAIT }
      const { generation } = authenticator
      const credentials = await abortable(authenticator.headers(), signal).catch(() => null)
      if (!credentials) return credentials === null ? noCredentials('auth.headers') : SIGNED_OUT

      const reply = await this.#attempt(
        { ...request, headers: { ...request.headers, ...credentials } },
        call,
        true,
        signal,
      )
      if (reply.verdict !== 'auth' || isLastTry) return this.heed(reply)
      const refreshed = await abortable(authenticator.refresh(generation), signal).catch(() => null)
      if (!refreshed) return refreshed === null ? noCredentials('auth.refresh') : reply
    }
  }

  /** Encodes a frozen request for a courier, such as a service worker, to send. */
  encode({ http, bigIntegers }: FrozenRequest): HttpRequest & { credentials?: RequestCredentials } {
    return {
      ...encodeRequest(this.#options.baseUrl, http, bigIntegers),
      credentials: this.#options.transport.credentials,
    }
  }

  /** Turns a response that a courier has received and stored into a reply. */
  async replay(stored: NonNullable<Receipt['answer']>, call: Pick<Call, 'model' | 'intent'>): Promise<Reply> {
    const reply = await this.judgeStored(stored, call)
    // The courier could not refresh the credentials, so an authentication failure is retried.
    return reply.verdict === 'auth'
      ? { ...reply, verdict: 'retry' }
      : this.heed(reply, answeredAt(reply, this.#options.now()))
  }

  /** As `judge`, for a response whose body is still bytes. */
  async judgeStored(stored: NonNullable<Receipt['answer']>, call: Pick<Call, 'model' | 'intent'>): Promise<Reply> {
    const { baseUrl, transport } = this.#options
    return this.judge(await transport.revive(stored, baseUrl.href), call)
  }

  judge(answer: Answer, { model, intent }: Pick<Call, 'model' | 'intent'>): Reply {
    return model
      ? withServerMessages(this.#classify(answer, model, intent), model, intent)
      : replyTo(answer, intent.kind)
  }

  #classify(answer: Answer, model: Model, intent: Intent): Reply {
    if (meansGone(model, answer, intent)) return replyTo({ ...answer, meansGone: true }, intent.kind)
    try {
      const override = model.remote.classify(answer, intent)
      const redirectedTo = override ? undefined : seeOtherId(answer, model.remote, intent, this.#options.baseUrl)
      if (redirectedTo === undefined) return replyTo(answer, intent.kind, override)
      return { verdict: 'confirmed', answer: { ...answer, body: undefined, fault: undefined, redirectedTo } }
    } catch (thrown) {
      // A `classify` that expects the API's JSON may throw on a proxy's error page. Fall back to the verdict by status.
      model.report(thrown, 'classify')
      const reply = replyTo(answer, intent.kind)
      if (reply.verdict === 'confirmed') return reply
      return { ...reply, error: { ...reply.error, message: `${reply.error.message} ${threwMessage('classify')}` } }
    }
  }

  /**
   * Adds `retryAt` to a reply that has a Retry-After. For a 'retry' verdict it also stores a hold, which pauses all
   * requests to the API's origin, in every tab and across restarts.
   */
  heed(reply: Reply, from: number = this.#options.now()): Reply {
    if ((reply.verdict !== 'retry' && reply.verdict !== 'unknown') || !reply.answer) return reply
    const waitMs = retryAfterMs(reply.answer.headers, from)
    if (waitMs === undefined) return reply
    // An 'unknown' verdict sets no hold, and without a hold an operation cannot wait longer than `MAX_BACKOFF_MS`.
    const retryAt = from + (reply.verdict === 'retry' ? waitMs : Math.min(waitMs, MAX_BACKOFF_MS))
    if (reply.verdict === 'retry' && this.#extendHold({ from, until: retryAt })) {
      const hold = this.#hold as Hold
      const stored = this.#options.journal.write((draft) => {
        draft.putDocument(HOLD, hold)
        draft.signal({ type: 'held', hold })
      })
      // The journal reports the failure, and the hold still stands in this tab.
      stored.catch(() => {})
    }
    return { ...reply, retryAt }
  }

  #extendHold(hold: Hold): boolean {
    const isLonger = hold.until > (this.heldUntil() ?? this.#options.now())
    if (isLonger) this.#hold = hold
    return isLonger
  }

  async #attempt(request: HttpRequest, call: Call, isOwnOrigin: boolean, signal: AbortSignal): Promise<Reply> {
    const startedAt = performance.now()
    const { baseUrl, transport } = this.#options
    let result = await transport.send(request, call, isOwnOrigin, signal)
    for (let redirects = 0; redirects < MAX_REDIRECTS && 'status' in result; redirects++) {
      const url = !call.isAnonymous && resendTarget(result, baseUrl)
      if (!url) break
      result = await transport.send({ ...request, url }, call, isOwnOrigin, signal)
    }
    const reply = 'failure' in result ? replyToSilence(result) : this.judge(result, call)
    this.#options.emit({
      type: 'request-finished',
      kind: call.isBatch ? 'batch' : call.intent.kind,
      durationMs: performance.now() - startedAt,
      httpStatus: reply.answer?.status,
      category: 'error' in reply ? reply.error.category : undefined,
      replayed: isReplayed(reply.answer),
    })
    return reply
  }
}
