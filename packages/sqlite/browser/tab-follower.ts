import type { Ping, PostMessage } from './channel.js'
import type { PendingCalls } from './pending-calls.js'

/**
 * Sends this tab's calls to the leader. There is one instance for each leader term.
 *
 * A browser may drop the messages for a suspended page, so a call or its answer can be lost although both tabs are
 * still open. A ping detects the loss, and all unanswered calls are then sent again.
 */
export class TabFollower {
  readonly term: string
  readonly #caller: string
  readonly #calls: PendingCalls
  readonly #post: PostMessage
  /** How often the unanswered calls have been sent in this term. */
  #round = 0

  constructor(term: string, caller: string, calls: PendingCalls, post: PostMessage) {
    this.term = term
    this.#caller = caller
    this.#calls = calls
    this.#post = post
    this.#sendAll()
  }

  nextPing(): Ping {
    return { term: this.term, caller: this.#caller, round: this.#round, call: this.#calls.oldest }
  }

  /**
   * The leader sends a pong only after it has answered every call that it received before the ping. So if the call that
   * the ping names is still unanswered, that call or its answer was lost.
   */
  handlePong({ term, caller, round, call }: Ping): void {
    const isCurrent = term === this.term && caller === this.#caller && round === this.#round
    if (isCurrent && call !== undefined && call === this.#calls.oldest) this.#sendAll()
  }

  #sendAll(): void {
    this.#round++
    let after: number | undefined
    this.#calls.setSender((id, request) => {
      this.#post({ type: 'call', term: this.term, caller: this.#caller, id, after, request })
      after = id
    })
  }
}
