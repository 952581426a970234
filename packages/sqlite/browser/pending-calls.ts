import { HoldfastError } from 'holdfast'
import type { SqlBatch, SqlBatchResult } from '../batch.js'
import { storageError } from '../errors.js'

export type CallRequest = SqlBatch | { mode: 'export' }
type CallResult = SqlBatchResult | Uint8Array
/** The result or the error of a call, as plain data that can be posted to another tab. */
export type CallOutcome = { result: CallResult } | { code: HoldfastError['code']; message: string }

export function failedOutcome(error: unknown): CallOutcome {
  const { code, message } = storageError(error)
  return { code, message }
}

type CallSender = (id: number, request: CallRequest) => void

/**
 * The calls of one connection that have no answer yet. If the leader changes, they are sent again, in their original
 * order, to the new leader.
 */
export class PendingCalls {
  readonly #unanswered = new Map<number, { request: CallRequest; settle(outcome: CallOutcome): void }>()
  #lastId = 0
  #sender: CallSender | undefined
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

  call(request: CallRequest): Promise<CallResult> {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId
      const settle = (outcome: CallOutcome): void =>
        'result' in outcome ? resolve(outcome.result) : reject(new HoldfastError(outcome.code, outcome.message))
      // Send before storing. If the request cannot be cloned, sending throws, so the call rejects and is not stored.
      this.#sender?.(id, request)
      this.#unanswered.set(id, { request, settle })
      if (this.#unanswered.size === 1) this.#waitingChanged()
    })
  }

  /** Passes every unanswered call, and each later call, to `sender`. While there is no sender, calls wait. */
  setSender(sender: CallSender | undefined): void {
    this.#sender = sender
    for (const [id, { request }] of this.#unanswered) sender?.(id, request)
  }

  settle(id: number, outcome: CallOutcome): void {
    this.#unanswered.get(id)?.settle(outcome)
    if (this.#unanswered.delete(id) && !this.isWaiting) this.#waitingChanged()
  }

  rejectAll(error: unknown): void {
    for (const id of this.#unanswered.keys()) this.settle(id, failedOutcome(error))
  }
}
