import { dequal } from 'dequal/lite'
import type { LastStep } from '../http/index.js'
import { fingerprint, newId } from '../model/index.js'
import { withOperation } from '../replica/index.js'
import type { FrozenRequest, WireForm } from '../storage/index.js'
import { type Job, type LeaderContext, withClaimed } from './leader-context.js'

const STREAM_ENCODINGS = ['gzip', 'deflate']

/**
 * Makes each repeat of a keyed request the same bytes as the attempt that may have been applied. A server refuses a key
 * that comes back with other bytes, and whether a plugin compresses a body can change from one attempt to the next.
 */
export class SameBytes {
  /** This attempt is not known to be the same as the earlier one, so its refusal says nothing of that one. */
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
    this.#text = leader.gateway.encode(request).body
    this.#form = request.wire
    this.#isPinned = !!job.operation.progress.maybeApplied
  }

  readonly lastStep: LastStep = async (init, send) => {
    const final = this.#isPinned ? await this.#asBefore(init) : await this.#recorded(init)
    const response = await send(final)
    // The server does not decode these bytes, so it has not applied them before either.
    if (response.status === 415 && !this.mayDiffer) this.#isPinned = false
    return response
  }

  /** The form is stored before the request leaves, since the app may die before the answer. */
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

  /** Only the encoding is put right. If a plugin has changed the content, it may have signed it too. */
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
