import type { Calls } from './calls.js'
import type { Ping, Post } from './channel.js'

/**
 * Sends a follower's calls to the leader of one term. A browser may drop the messages for a page that is suspended, so
 * a call or its answer can be lost although both tabs live on. Pings find that out, and the calls are then sent again.
 */
export class Following {
  readonly term: string
  readonly #caller: string
  readonly #calls: Calls
  readonly #post: Post
  /** How often the unanswered calls have been sent in this term. */
  #round = 0

  constructor(term: string, caller: string, calls: Calls, post: Post) {
    this.term = term
    this.#caller = caller
    this.#calls = calls
    this.#post = post
    this.#sendAll()
  }

  nextPing(): Ping {
    return { term: this.term, caller: this.#caller, round: this.#round, call: this.#calls.oldest }
  }

  /** The leader has answered all that it received before this ping, so a call from before it that still waits is lost. */
  pingReturned({ term, caller, round, call }: Ping): void {
    const isCurrent = term === this.term && caller === this.#caller && round === this.#round
    if (isCurrent && call !== undefined && call === this.#calls.oldest) this.#sendAll()
  }

  #sendAll(): void {
    this.#round++
    let after: number | undefined
    this.#calls.routeBy((id, request) => {
      this.#post({ type: 'call', term: this.term, caller: this.#caller, id, after, request })
      after = id
    })
  }
}
