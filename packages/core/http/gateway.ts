import { MAX_BACKOFF_MS } from 'holdfast/machines'
import { abortable } from '../abortable.js'
import type { Emit } from '../events.js'
import type { Intent, Remote, RemoteRequest, Verdict } from '../ports/remote.js'
import type { Receipt } from '../ports/scheduler.js'
import { HOLD } from '../storage/documents.js'
import type { Journal } from '../storage/journal.js'
import type { Hold } from '../storage/notice.js'
import { encodeRequest, type HttpRequest } from './encode.js'
import { type Reply, replyTo, replyToSilence } from './failure-table.js'
import { retryAfterMs } from './retry-after.js'
import type { Session } from './session.js'
import type { Answer, Purpose, Transport } from './transport.js'

export interface Call {
  request: RemoteRequest
  intent: Intent
  purpose: Purpose
  /** Absent if the answer is not about one of its rows, so that its `classify` does not apply. */
  remote?: Remote
}

interface GatewayOptions {
  baseUrl: URL
  transport: Transport
  session: Session
  journal: Journal
  hold: Hold | undefined
  now(): number
  emit: Emit
}

const SIGNED_OUT: Reply = { verdict: 'auth', error: { category: 'auth', message: 'This account is not signed in.' } }
const NO_CREDENTIALS: Reply = {
  verdict: 'retry',
  error: { category: 'auth', message: 'The credentials could not be got or refreshed.' },
}

/** Every request of the engine goes through here, for its credentials, its verdict and the server's Retry-After. */
export class Gateway {
  readonly #options: GatewayOptions
  #hold: Hold | undefined

  constructor(options: GatewayOptions) {
    this.#options = options
    this.#hold = options.hold
    options.journal.signals$('held').subscribe(({ hold }) => this.#extendHold(hold))
  }

  /** Until when the server has asked not to be called. */
  heldUntil(): number | undefined {
    const now = this.#options.now()
    return this.#hold && now >= this.#hold.from && now < this.#hold.until ? this.#hold.until : undefined
  }

  /** Never rejects for the network's or the server's fault. */
  async send(call: Call, signal: AbortSignal): Promise<Reply> {
    const { baseUrl, session } = this.#options
    const request = encodeRequest(baseUrl, call.request)
    if (new URL(request.url).origin !== baseUrl.origin) return this.#attempt(request, call, false, signal)

    for (let isLastTry = call.purpose === 'probe'; ; isLastTry = true) {
      const retryAt = this.heldUntil()
      if (retryAt)
        return {
          verdict: 'retry',
          retryAt,
          error: { category: 'rate-limited', message: 'The server has asked us to wait.' },
        }
      const { generation } = session
      const credentials = await abortable(session.headers(), signal).catch(() => null)
      if (!credentials) return credentials === null ? NO_CREDENTIALS : SIGNED_OUT

      const reply = await this.#attempt(
        { ...request, headers: { ...request.headers, ...credentials } },
        call,
        true,
        signal,
      )
      if (reply.verdict !== 'auth' || isLastTry) return this.heed(reply)
      const refreshed = await abortable(session.refresh(generation), signal).catch(() => null)
      if (!refreshed) return refreshed === null ? NO_CREDENTIALS : reply
    }
  }

  /** The request as someone else is to send it. */
  encode(request: RemoteRequest): HttpRequest & { credentials?: RequestCredentials } {
    return { ...encodeRequest(this.#options.baseUrl, request), credentials: this.#options.transport.credentials }
  }

  /** Judges an answer that someone else has received. */
  async replay(stored: NonNullable<Receipt['answer']>, call: Pick<Call, 'remote' | 'intent'>): Promise<Reply> {
    const { baseUrl, transport } = this.#options
    const reply = this.judge(await transport.revive(stored, baseUrl.href), call)
    // It had no way to refresh the credentials, so the refusal is not final.
    return reply.verdict === 'auth' ? { ...reply, verdict: 'retry' } : reply
  }

  judge(answer: Answer, { remote, intent }: Pick<Call, 'remote' | 'intent'>): Reply {
    let override: Verdict | undefined
    try {
      override = remote?.classify(answer, intent)
    } catch {
      // A classifier that expects the API's JSON may meet a proxy's error page. The table can judge that.
    }
    return replyTo(answer, intent.kind, override)
  }

  /** A Retry-After holds for the whole origin, in every tab, and across restarts. */
  heed(reply: Reply): Reply {
    if ((reply.verdict !== 'retry' && reply.verdict !== 'unknown') || !reply.answer) return reply
    const from = this.#options.now()
    const waitMs = retryAfterMs(reply.answer.headers, from)
    if (waitMs === undefined) return reply
    // Only a hold can keep a write back for longer than its own backoff could.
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
    const isLonger = hold.until > (this.heldUntil() ?? 0)
    if (isLonger) this.#hold = hold
    return isLonger
  }

  async #attempt(request: HttpRequest, call: Call, isOwnOrigin: boolean, signal: AbortSignal): Promise<Reply> {
    const startedAt = performance.now()
    const result = await this.#options.transport.send(request, call.purpose, isOwnOrigin, signal)
    const reply = 'failure' in result ? replyToSilence(result) : this.judge(result, call)
    this.#options.emit({
      type: 'request-finished',
      kind: call.purpose === 'write' && !call.remote ? 'batch' : call.intent.kind,
      durationMs: performance.now() - startedAt,
      httpStatus: reply.answer?.status,
      category: 'error' in reply ? reply.error.category : undefined,
      replayed: reply.answer?.headers.get('idempotent-replayed')?.toLowerCase() === 'true',
    })
    return reply
  }
}
