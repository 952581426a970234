import type { Session } from '../session.js'
import { type Calls, failure, type Outcome, type Request } from './calls.js'
import type { Message, Post } from './channel.js'
import type { DatabaseWorker } from './database-worker.js'

/** One spell as leader, in which a tab runs its own calls and those of the others on its open worker. */
export class Term {
  readonly #id = crypto.randomUUID()
  readonly #worker: DatabaseWorker
  readonly #post: Post
  readonly #calls: Calls
  readonly #session: Session
  #serving = false
  // A tab on its own is the usual case, and it need not broadcast its commits.
  #followed = false
  #end = (): void => {}

  constructor(worker: DatabaseWorker, post: Post, calls: Calls, session: Session) {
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

  receive(message: Message): void {
    if (!this.#serving) return
    this.#followed = true
    if (message.type === 'call' && message.term === this.#id) {
      const { caller, id, request } = message
      void this.#run(request, (outcome) => this.#post({ type: 'answer', caller, id, outcome }), caller)
    } else if (message.type === 'call' || message.type === 'hello') {
      this.#post({ type: 'leader', term: this.#id })
    }
  }

  #begin(): void {
    this.#serving = true
    this.#calls.routeBy((id, request) => void this.#run(request, (outcome) => this.#calls.settle(id, outcome)))
    this.#post({ type: 'leader', term: this.#id })
    // The last leader may have died between a commit and telling of it.
    this.#session.ring()
    this.#session.leadership.begin()
  }

  async #run(request: Request, answer: (outcome: Outcome) => void, caller?: string): Promise<void> {
    try {
      const result = await (request.mode === 'export' ? this.#worker.export() : this.#worker.run(request))
      answer({ result })
      if (request.mode !== 'commit' || result === 'refused') return
      if (this.#followed) this.#post({ type: 'committed', caller })
      if (caller) this.#session.ring()
    } catch (error) {
      // A call that the worker took with it stays unanswered, and goes to the next leader.
      if (!this.#worker.stopped.aborted) answer(failure(error))
    }
  }
}
