import type { AttemptError, DrainEvent } from 'holdfast/machines'
import { type Failure, isUnreachable, type Reply } from '../http/index.js'
import type { Intent, Model, RemoteRequest } from '../model/index.js'
import { UNREACHABLE } from '../storage/index.js'
import type { LeaderContext } from './leader-context.js'
import type { SlowRoutes } from './slow-routes.js'

/** A proxy returns these statuses when the API behind it is down, so they do not show that the API is reachable. */
const GATEWAY_FAILURES = [502, 503, 504]

const NO_IDENTITY = {
  category: 'auth',
  message: 'The session could not be checked: auth.whoami threw or did not finish in time.',
} as const

/** Finds out whether the server is reachable and which account is signed in, and tells the drain machine. */
export class ConnectivityProbe {
  /**
   * Why the last request did not reach the API. It is stored, so that every tab can say why writes are held back,
   * and so that after a restart a probe goes first too.
   */
  obstacle: AttemptError | true | undefined
  readonly #leader: LeaderContext
  readonly #slowRoutes: SlowRoutes
  readonly #send: (event: DrainEvent) => void
  #question = new AbortController()
  #failedProbes = 0
  #failedInARow = 0

  constructor(leader: LeaderContext, slowRoutes: SlowRoutes, send: (event: DrainEvent) => void) {
    this.#leader = leader
    this.#slowRoutes = slowRoutes
    this.#send = send
  }

  /**
   * Tells the drain machine what a reply shows about connectivity and sign-in. Returns the current time if the reply
   * proves that the API is reachable.
   */
  note(reply: Reply | undefined): number | undefined {
    if (!reply) return undefined
    if (reply.verdict === 'auth') this.#send({ type: 'unauthorized' })
    if (reply.verdict === 'confirmed' || !isUnreachable(reply)) return this.#heardAt(reply)
    this.#remember(reply.error)
    this.#send({ type: 'unreachable' })
    return undefined
  }

  probe(): void {
    this.#ask(async (signal) => {
      const others = new AbortController()
      signal.addEventListener('abort', () => others.abort())
      const probes = this.#modelsToProbe().map((model) => this.#probe(model, others.signal))
      try {
        const event = await Promise.any(probes)
        this.#failedInARow = 0
        return event
      } catch (failure) {
        this.#failedProbes++
        this.#failedInARow++
        if (!signal.aborted) this.#remember((failure as AggregateError).errors[0])
        return { type: 'unreached', jitter: Math.random() }
      } finally {
        others.abort()
      }
    })
  }

  identify(): void {
    this.#ask(async () => {
      const isOurs = await this.#leader.authenticator.isOurs().catch((error) => {
        this.#remember(NO_IDENTITY)
        throw error
      })
      return { type: isOurs ? 'identified' : 'unauthorized' }
    })
  }

  stop(): void {
    this.#question.abort()
  }

  /** Runs a probe or an identity check and sends its result to the machine. Any earlier one is aborted and ignored. */
  #ask(question: (signal: AbortSignal) => Promise<DrainEvent>): void {
    this.stop()
    this.#question = new AbortController()
    const { signal } = this.#question
    void question(signal)
      .catch((): DrainEvent => ({ type: 'unreached', jitter: Math.random() }))
      .then((event) => signal.aborted || this.#send(event))
  }

  /** Rejects with the reason if the API does not answer. */
  async #probe(model: Model | undefined, signal: AbortSignal): Promise<DrainEvent> {
    const { gateway, limiter, now } = this.#leader
    const intent: Intent = { kind: 'list', params: {}, pageSize: 1 }
    const call = { request: probeRequest(model, intent), intent, purpose: 'probe' } as const
    const reply = await limiter.run('write', () => gateway.send(call, signal), signal)
    // A route that only takes writes may answer a GET with a web page. That still shows that the server is reachable.
    const isOurs = !isUnreachable(reply) || (!!reply.answer && model?.write === 'send-only')
    const heardAt = isOurs ? this.#heardAt(reply) : undefined
    if (reply.verdict === 'auth' && !reply.answer) return { type: 'unauthorized' }
    // The claim that follows finds the Retry-After, and waits it out.
    if (heardAt !== undefined || gateway.heldUntil()) return { type: 'reached', heardAt: heardAt ?? now() }
    throw (reply as Failure).error
  }

  /**
   * Chooses the collections to probe. Each failure moves on to the next collection, so that one broken route is not
   * taken for a dead server. A hanging route costs a whole timeout, so once one is known, several collections are
   * probed at once. The slow ones come last, but they do come: the route that hangs may be another.
   */
  #modelsToProbe(): (Model | undefined)[] {
    const { models, concurrency } = this.#leader
    const { collections: slow } = this.#slowRoutes
    const all = [...models.values()].filter(({ remote }) => !remote.isLocal)
    if (slow.length === 0) return [all[this.#failedProbes % all.length]]
    all.sort((one, other) => Number(slow.includes(one.name)) - Number(slow.includes(other.name)))
    return all.slice(0, concurrency).map((_, index) => all[(index + this.#failedInARow * concurrency) % all.length])
  }

  #heardAt({ answer }: Reply): number | undefined {
    if (!answer || GATEWAY_FAILURES.includes(answer.status)) return undefined
    this.#remember(undefined)
    return this.#leader.now()
  }

  #remember(error: AttemptError | undefined): void {
    // The response body is not stored: it could be large, and would only be a proxy's error page.
    const obstacle = error && { category: error.category, message: error.message, httpStatus: error.httpStatus }
    if (JSON.stringify(obstacle) === JSON.stringify(this.obstacle)) return
    this.obstacle = obstacle
    // The journal reports a failed write itself, and the stored value is only a hint.
    this.#leader.write((draft) => draft.putDocument(UNREACHABLE, obstacle)).catch(() => {})
  }
}

function probeRequest(model: Model | undefined, intent: Intent): RemoteRequest {
  try {
    const request = model?.remote.request(intent)
    if (request?.method === 'GET') return request
  } catch {
    // This list needs parameters that only the app knows.
  }
  return { method: 'GET', path: '' }
}
