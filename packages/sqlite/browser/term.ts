import type { Session } from '../session.js'
import { type Calls, failure, type Outcome, type Request } from './calls.js'
import type { Message, Post } from './channel.js'
import type { DatabaseWorker } from './database-worker.js'

/** How long a hidden leader stays after its last work. A hidden page's timers can be a further second late. */
const LINGER_MS = 800

export interface TermOptions {
  tab: string
  worker: DatabaseWorker
  post: Post
  calls: Calls
  session: Session
}

/** One spell as leader, in which a tab runs its own calls and those of the others on its open worker. */
export class Term {
  readonly #id = crypto.randomUUID()
  readonly #tab: string
  readonly #worker: DatabaseWorker
  readonly #post: Post
  readonly #calls: Calls
  readonly #session: Session
  #serving = false
  // A tab on its own is the usual case, and it need not broadcast its commits.
  #followed = false
  #end = (): void => {}
  /** The id of each follower's latest call. */
  readonly #latestCalls = new Map<string, number>()
  /** Resolves when every follower's call that has begun is answered. */
  #answered: Promise<unknown> = Promise.resolve()
  #isWanted = true
  #running = 0
  #idleTimer: ReturnType<typeof setTimeout> | undefined
  /** Whether the term is ending because it has been idle. */
  #isParting = false

  constructor({ tab, worker, post, calls, session }: TermOptions) {
    this.#tab = tab
    this.#worker = worker
    this.#post = post
    this.#calls = calls
    this.#session = session
  }

  /** Resolves after `resign`, once the files are given up. Rejects if the worker goes first. */
  async serve(): Promise<void> {
    const { stopped } = this.#worker
    stopped.throwIfAborted()
    await new Promise<void>((resolve) => {
      // Synchronous, because a page that is being frozen has only this turn.
      this.#end = () => {
        if (!this.#serving) return
        this.#serving = false
        this.#restartIdleTimer()
        stopped.removeEventListener('abort', this.#end)
        this.#calls.routeBy(undefined)
        void this.#session.leadership.end()
        resolve()
      }
      stopped.addEventListener('abort', this.#end)
      this.#begin()
    })
    await this.#worker.close()
  }

  /** Ends the term once the leader's tasks, which may still commit, have finished. */
  resign(): void {
    if (this.#serving) void this.#session.leadership.end().then(this.#end)
  }

  /** A term that its own tab does not want ends once no tab has made a call for a moment. */
  setWanted(isWanted: boolean): void {
    if (isWanted === this.#isWanted) return
    this.#isWanted = isWanted
    this.#restartIdleTimer()
  }

  receive(message: Message): void {
    // No task would send what a follower commits now. Left unanswered, its call makes that tab the next leader.
    if (!this.#serving || this.#isParting) return
    this.#followed = true
    if (message.type === 'call' && message.term === this.#id) {
      const { caller, id, after, request } = message
      // A call must not overtake one that was lost. The follower will send both again.
      if (after !== undefined && after !== this.#latestCalls.get(caller)) return
      this.#latestCalls.set(caller, id)
      const run = this.#run(request, (outcome) => this.#post({ type: 'answer', caller, id, outcome }), caller)
      this.#answered = this.#answered.then(() => run)
    } else if (message.type === 'hello' && message.ping?.term === this.#id) {
      const { ping } = message
      void this.#answered.then(() => this.#post({ type: 'pong', ping }))
    } else if (message.type === 'call' || message.type === 'hello') {
      this.#announce()
    }
  }

  #begin(): void {
    this.#serving = true
    this.#calls.routeBy((id, request) => void this.#run(request, (outcome) => this.#calls.settle(id, outcome)))
    this.#announce()
    // The last leader may have died between a commit and telling of it.
    this.#session.ring()
    this.#session.leadership.begin()
  }

  #announce(): void {
    this.#post({ type: 'leader', term: this.#id, tab: this.#tab })
  }

  #restartIdleTimer(): void {
    clearTimeout(this.#idleTimer)
    if (!this.#serving || this.#isWanted || this.#running > 0) return
    this.#idleTimer = setTimeout(() => {
      this.#isParting = true
      this.resign()
    }, LINGER_MS)
  }

  async #run(request: Request, answer: (outcome: Outcome) => void, caller?: string): Promise<void> {
    this.#running++
    this.#restartIdleTimer()
    try {
      const result = await (request.mode === 'export' ? this.#worker.export() : this.#worker.run(request))
      answer({ result })
      if (request.mode !== 'commit' || result === 'refused') return
      if (this.#followed) this.#post({ type: 'committed', caller, isParting: this.#isParting })
      if (caller) this.#session.ring()
    } catch (error) {
      // A call that the worker took with it stays unanswered, and goes to the next leader.
      if (!this.#worker.stopped.aborted) answer(failure(error))
    } finally {
      this.#running--
      this.#restartIdleTimer()
    }
  }
}
