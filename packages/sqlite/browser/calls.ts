import { HoldfastError } from 'holdfast'
import type { Batch, BatchResult } from '../batch.js'
import { storageError } from '../errors.js'

export type Request = Batch | { mode: 'export' }
export type Result = BatchResult | Uint8Array
/** How a call ended, as plain data that can go from tab to tab. */
export type Outcome = { result: Result } | { code: HoldfastError['code']; message: string }

export function failure(error: unknown): Outcome {
  const { code, message } = storageError(error)
  return { code, message }
}

type Route = (id: number, request: Request) => void

/** A connection's unanswered calls. They outlive any one leader, and go in order to each new one. */
export class Calls {
  readonly #unanswered = new Map<number, { request: Request; settle(outcome: Outcome): void }>()
  #made = 0
  #route: Route | undefined
  readonly #waitingChanged: () => void

  /** `waitingChanged` runs whenever `isWaiting` changes. */
  constructor(waitingChanged: () => void) {
    this.#waitingChanged = waitingChanged
  }

  get isWaiting(): boolean {
    return this.#unanswered.size > 0
  }

  /** The id of the call that has waited longest. */
  get oldest(): number | undefined {
    return this.#unanswered.keys().next().value
  }

  make(request: Request): Promise<Result> {
    return new Promise((resolve, reject) => {
      const id = ++this.#made
      const settle = (outcome: Outcome): void =>
        'result' in outcome ? resolve(outcome.result) : reject(new HoldfastError(outcome.code, outcome.message))
      // Sent first, so that a request that cannot be cloned rejects and is not kept.
      this.#route?.(id, request)
      this.#unanswered.set(id, { request, settle })
      if (this.#unanswered.size === 1) this.#waitingChanged()
    })
  }

  /** Sends every unanswered call, and each later one, by `route`. Without a route they wait. */
  routeBy(route: Route | undefined): void {
    this.#route = route
    for (const [id, { request }] of this.#unanswered) route?.(id, request)
  }

  settle(id: number, outcome: Outcome): void {
    this.#unanswered.get(id)?.settle(outcome)
    if (this.#unanswered.delete(id) && !this.isWaiting) this.#waitingChanged()
  }

  rejectAll(error: unknown): void {
    for (const id of this.#unanswered.keys()) this.settle(id, failure(error))
  }
}
