import type { DrainEvent } from 'holdfast/machines'
import type { Model } from '../collections/model.js'
import { isUnreachable, type Reply } from '../http/failure-table.js'
import type { Intent, RemoteRequest } from '../ports/remote.js'
import { UNREACHABLE } from '../storage/documents.js'
import type { Lead } from './lead.js'

/** These come from a gateway whose API is down, so they are no sign of life. */
const GATEWAY_FAILURES = [502, 503, 504]

/** Finds out whether the server can be reached and whose session it is, and tells the drain machine. */
export class Contact {
  /** The last request met a network failure. It is stored, so that after a restart a probe goes first too. */
  wasUnreachable = false
  readonly #lead: Lead
  readonly #send: (event: DrainEvent) => void
  #question = new AbortController()
  #failedProbes = 0

  constructor(lead: Lead, send: (event: DrainEvent) => void) {
    this.#lead = lead
    this.#send = send
  }

  /** Draws the conclusions from a reply. Returns the time, if it shows that the server is there. */
  note(reply: Reply | undefined): number | undefined {
    if (!reply) return undefined
    if (reply.verdict === 'auth') this.#send({ type: 'unauthorized' })
    if (!isUnreachable(reply)) return this.#heardAt(reply)
    this.#remember(true)
    this.#send({ type: 'unreachable' })
    return undefined
  }

  probe(): void {
    this.#ask(async (signal) => {
      const { model, request, intent } = this.#nextProbe()
      const reply = await this.#lead.gateway.send({ request, intent, purpose: 'probe' }, signal)
      // A route that only takes writes may well show a page to a read.
      const isOurs = !isUnreachable(reply) || (!!reply.answer && model?.write === 'send-only')
      const heardAt = isOurs ? this.#heardAt(reply) : undefined
      if (reply.verdict === 'auth' && !reply.answer) return { type: 'unauthorized' }
      // The claim that follows finds the Retry-After, and waits it out.
      if (heardAt !== undefined || this.#lead.gateway.heldUntil())
        return { type: 'reached', heardAt: heardAt ?? this.#lead.now() }
      this.#failedProbes++
      return { type: 'unreached', jitter: Math.random() }
    })
  }

  identify(): void {
    this.#ask(async () => ({ type: (await this.#lead.session.isOurs()) ? 'identified' : 'unauthorized' }))
  }

  stop(): void {
    this.#question.abort()
  }

  /** Only the latest question is answered. */
  #ask(question: (signal: AbortSignal) => Promise<DrainEvent>): void {
    this.stop()
    this.#question = new AbortController()
    const { signal } = this.#question
    void question(signal)
      .catch((): DrainEvent => ({ type: 'unreached', jitter: Math.random() }))
      .then((event) => signal.aborted || this.#send(event))
  }

  /** After a failure it is the next collection's turn, so that one broken route cannot pass for a dead server. */
  #nextProbe(): { model?: Model; request: RemoteRequest; intent: Intent } {
    const models = [...this.#lead.models.values()]
    const model = models[this.#failedProbes % models.length]
    const intent: Intent = { kind: 'list', params: {}, pageSize: 1 }
    try {
      const request = model?.remote.request(intent)
      if (request?.method === 'GET') return { model, request, intent }
    } catch {
      // This list needs parameters that only the app knows.
    }
    return { model, request: { method: 'GET', path: '' }, intent }
  }

  #heardAt({ answer }: Reply): number | undefined {
    if (!answer || GATEWAY_FAILURES.includes(answer.status)) return undefined
    this.#remember(false)
    return this.#lead.now()
  }

  #remember(unreachable: boolean): void {
    if (unreachable === this.wasUnreachable) return
    this.wasUnreachable = unreachable
    // The journal reports a failure, and all that is lost with it is this hint.
    this.#lead.write((draft) => draft.putDocument(UNREACHABLE, unreachable || undefined)).catch(() => {})
  }
}
