import type { Session } from '../session.js'
import type { Calls } from './calls.js'
import { type Message, openChannel, type Post } from './channel.js'
import { DatabaseWorker } from './database-worker.js'
import { findFolder } from './folders.js'
import { Term } from './term.js'
import { Visibility } from './visibility.js'
import { holdLock } from './web-lock.js'

const FIRST_RETRY_MS = 250
const LAST_RETRY_MS = 8000

export interface TabOptions {
  path: string
  calls: Calls
  session: Session
  onErased(): void
}

/** A connection's part among the tabs while its page is awake: it follows the leader, and queues to be the next. */
export class Tab {
  readonly #id = crypto.randomUUID()
  readonly #gone = new AbortController()
  readonly #options: TabOptions
  readonly #post: Post
  readonly #visibility: Visibility
  // Followers load a worker too: by the time one has to lead, the network may be gone.
  #worker: DatabaseWorker
  #ownTerm: { term: Term; served: Promise<void> } | undefined
  #followedTerm: string | undefined
  /** How often this tab has failed to lead since anyone last led. */
  #failures = 0

  constructor(options: TabOptions, worker = new DatabaseWorker()) {
    this.#worker = worker
    this.#options = options
    this.#post = openChannel(options.path, (message) => this.#receive(message), this.#gone.signal)
    this.#visibility = new Visibility(options.path, () => this.#visibilityChanged(), this.#gone.signal)
    void this.#campaign()
  }

  /** Answers the calls that it has begun, closes the files, and leaves. */
  async leave(): Promise<void> {
    this.#ownTerm?.term.resign()
    await this.#ownTerm?.served.catch(() => {})
    this.abandon()
  }

  /** Lets go of everything within this turn. To the database it is like a crash, which it survives. */
  abandon(): void {
    this.#worker.terminate()
    this.#gone.abort()
    this.#options.calls.routeBy(undefined)
  }

  async #campaign(): Promise<void> {
    const gone = this.#gone.signal
    while (!gone.aborted) {
      const turn = new AbortController()
      const endTurn = (): void => turn.abort()
      gone.addEventListener('abort', endTurn, { signal: turn.signal })
      try {
        const elected = await holdLock(`${this.#options.path}/leader`, turn.signal)
        if (elected && !(await this.#visibility.shouldGiveWay())) await this.#lead()
        endTurn()
      } catch (error) {
        endTurn()
        if (!gone.aborted) await this.#recover(error)
      }
    }
  }

  async #lead(): Promise<void> {
    const { path, calls, session, onErased } = this.#options
    if (!(await findFolder(path))) return onErased()
    this.#gone.signal.throwIfAborted()
    if (this.#worker.stopped.aborted) this.#worker = new DatabaseWorker()
    await this.#worker.open(path)
    this.#failures = 0
    this.#visibility.setWilling(true)
    const term = new Term(this.#worker, this.#post, calls, session)
    try {
      this.#ownTerm = { term, served: term.serve() }
      await this.#ownTerm.served
    } finally {
      this.#ownTerm = undefined
    }
  }

  async #recover(error: unknown): Promise<void> {
    this.#visibility.setWilling(false)
    // The first failure sends this tab to the back of the queue. A second means that no other tab did better.
    if (++this.#failures === 1) return
    this.#options.calls.rejectAll(error)
    const delay = Math.min(FIRST_RETRY_MS * 2 ** (this.#failures - 2), LAST_RETRY_MS)
    await new Promise((resolve) => setTimeout(resolve, delay))
  }

  #receive(message: Message): void {
    const { calls, session, onErased } = this.#options
    this.#ownTerm?.term.receive(message)
    if (message.type === 'erased') onErased()
    else if (message.type === 'hello') void this.#giveWayIfHidden()
    else if (message.type === 'leader' && !this.#ownTerm) this.#follow(message.term)
    else if (message.type === 'answer' && message.caller === this.#id) calls.settle(message.id, message.outcome)
    else if (message.type === 'committed' && message.caller !== this.#id) session.ring()
  }

  #follow(term: string): void {
    // A leader tells of its commits only from the first hello, and answers each hello with this message.
    this.#options.session.ring()
    if (term === this.#followedTerm) return
    this.#followedTerm = term
    this.#failures = 0
    this.#post({ type: 'hello' })
    this.#options.calls.routeBy((id, request) => this.#post({ type: 'call', term, caller: this.#id, id, request }))
  }

  #visibilityChanged(): void {
    this.#post({ type: 'hello' })
    void this.#giveWayIfHidden()
  }

  async #giveWayIfHidden(): Promise<void> {
    const term = this.#ownTerm?.term
    if (term && (await this.#visibility.shouldGiveWay())) term.resign()
  }
}
