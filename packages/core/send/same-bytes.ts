import { dequal } from 'dequal/lite'
import type { LastStep } from '../http/index.js'
import { encodeBody, fingerprint, newId } from '../model/index.js'
import { withOperation } from '../replica/index.js'
import type { FrozenRequest, WireForm } from '../storage/index.js'
import { type Job, type LeaderContext, withClaimed } from './leader-context.js'

const STREAM_ENCODINGS = ['gzip', 'deflate']

/**
 * Makes each retry of a request with an idempotency key send the same bytes as the attempt that may have been applied.
 * A server refuses a reused key with different bytes, and a plugin may compress the body on one attempt but not on the
 * next.
 */
export class SameBytes {
  /**
   * True unless this attempt is known to have the earlier one's bytes. If they may differ, a refusal does not show
   * whether the earlier attempt was applied.
   */
  mayDiffer = true
  readonly #leader: LeaderContext
  readonly #job: Job
  /** The body as it was frozen. */
  readonly #text: string | undefined
  #form: WireForm | undefined
  #isPinned: boolean

  constructor(leader: LeaderContext, job: Job, request: FrozenRequest) {
    this.#leader = leader
    this.#job = job
    this.#text = encodeBody(request.http, request.bigIntegers)
    this.#form = request.wire
    this.#isPinned = !!job.operation.progress.maybeApplied
  }

  readonly lastStep: LastStep = async (init, send) => {
    const final = this.#isPinned ? await this.#asBefore(init) : await this.#recorded(init)
    const response = await send(final)
    // A 415 means that the server cannot decode these bytes, so it did not apply the earlier attempt either.
    if (response.status === 415 && !this.mayDiffer) this.#isPinned = false
    return response
  }

  /** Stores the body's `WireForm` before the request is sent, because the app may be killed before the response. */
  async #recorded(init: RequestInit): Promise<RequestInit> {
    const wire = await this.#formOf(init)
    if (!dequal(wire, this.#form)) {
      await withClaimed(this.#leader, this.#job, (draft, { row, operation }) => {
        const request = { ...(operation.progress.request as FrozenRequest), wire }
        draft.put(withOperation(row, { ...operation, progress: { ...operation.progress, request } }))
      })
    }
    this.#form = wire
    this.mayDiffer = false
    return init
  }

  /**
   * Restores the earlier attempt's content encoding. Other changes by a plugin are kept, since it may have signed them.
   */
  async #asBefore(init: RequestInit): Promise<RequestInit> {
    const encoding = typeof this.#form === 'object' ? this.#form.encoding : undefined
    const candidate = encodingOf(init) === encoding ? init : await this.#encoded(init, encoding)
    this.mayDiffer = !dequal(await this.#formOf(candidate), this.#form)
    return this.mayDiffer ? init : candidate
  }

  async #encoded(init: RequestInit, encoding: string | undefined): Promise<RequestInit> {
    const headers = new Headers(init.headers)
    headers.delete('content-encoding')
    if (!encoding || !STREAM_ENCODINGS.includes(encoding)) return { ...init, headers, body: this.#text }
    headers.set('content-encoding', encoding)
    const stream = new Blob([this.#text ?? ''])
      .stream()
      .pipeThrough(new CompressionStream(encoding as CompressionFormat))
    return { ...init, headers, body: new Uint8Array(await new Response(stream).arrayBuffer()) }
  }

  async #formOf(init: RequestInit): Promise<WireForm> {
    const encoding = encodingOf(init)
    if (!encoding && init.body === this.#text) return 'as-frozen'
    // Reading a stream would use it up.
    const body = init.body instanceof ReadableStream ? newId() : init.body
    const bytes = fingerprint(new Uint8Array(await new Response(body).arrayBuffer()))
    if (encoding) return { encoding, body: bytes }
    return bytes === fingerprint(new TextEncoder().encode(this.#text)) ? 'as-frozen' : { body: bytes }
  }
}

function encodingOf({ headers }: RequestInit): string | undefined {
  return new Headers(headers).get('content-encoding')?.toLowerCase()
}
