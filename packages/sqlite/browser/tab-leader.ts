import type { ConnectionLifecycle } from '../connection-lifecycle.js'
import type { Message, PostMessage } from './channel.js'
import type { DatabaseWorker } from './database-worker.js'
import { type CallOutcome, type CallRequest, failedOutcome, type PendingCalls } from './pending-calls.js'

/** How long a hidden tab stays the leader after its last work. In a hidden page, the timer can fire a second late. */
const IDLE_TIMEOUT_MS = 800

interface TabLeaderOptions {
  tab: string
  worker: DatabaseWorker
  post: PostMessage
  calls: PendingCalls
  lifecycle: ConnectionLifecycle
}

/**
 * Runs this tab's calls and the followers' calls on the worker that has the database open. There is one instance for
 * each term, which is one period in which this tab is the leader.
 */
export class TabLeader {
  readonly #termId = crypto.randomUUID()
  readonly #tab: string
  readonly #worker: DatabaseWorker
  readonly #post: PostMessage
  readonly #calls: PendingCalls
  readonly #lifecycle: ConnectionLifecycle
  #serving = false
  // Usually only one tab is open, and then commits need not be broadcast.
  #hasFollowers = false
  #end = (): void => {}
  /** The id of each follower's latest call. */
  readonly #latestCalls = new Map<string, number>()
  /** Resolves when all the followers' calls that have started so far are answered. */
  #answered: Promise<unknown> = Promise.resolve()
  #wantsToLead = true
  #running = 0
  #termIdleTimer: ReturnType<typeof setTimeout> | undefined
  /** Whether this leader is resigning because it was idle. */
  #isParting = false

  constructor({ tab, worker, post, calls, lifecycle }: TabLeaderOptions) {
    this.#tab = tab
    this.#worker = worker
    this.#post = post
    this.#calls = calls
    this.#lifecycle = lifecycle
  }

  /** Starts serving calls. Resolves after `resign`, when the files are closed. Rejects if the worker stops first. */
  async serve(): Promise<void> {
    const { stopped } = this.#worker
    stopped.throwIfAborted()
    await new Promise<void>((resolve) => {
      // This must be synchronous, because a page that is being frozen runs no further tasks.
      this.#end = () => {
        if (!this.#serving) return
        this.#serving = false
        this.#restartIdleTimer()
        stopped.removeEventListener('abort', this.#end)
        this.#calls.setSender(undefined)
        void this.#lifecycle.leaderTasks.stop()
        resolve()
      }
      stopped.addEventListener('abort', this.#end)
      this.#begin()
    })
    await this.#worker.close()
  }

  /** Stops the leader tasks, and ends the term when they have finished. Until then, they can still commit. */
  resign(): void {
    if (this.#serving) void this.#lifecycle.leaderTasks.stop().then(this.#end)
  }

  /** While `wantsToLead` is false, the leader resigns when no tab has made a call for `IDLE_TIMEOUT_MS`. */
  setWantsToLead(wantsToLead: boolean): void {
    if (wantsToLead === this.#wantsToLead) return
    this.#wantsToLead = wantsToLead
    this.#restartIdleTimer()
  }

  receive(message: Message): void {
    // Ignore calls while resigning: the leader tasks are stopping, so a write that a follower commits now would not be
    // sent to the server. The unanswered call makes that follower want to lead, so it becomes the next leader.
    if (!this.#serving || this.#isParting) return
    this.#hasFollowers = true
    if (message.type === 'call' && message.term === this.#termId) {
      const { caller, id, after, request } = message
      // The previous call was lost, and calls must run in order. Ignore this one: the follower will send both again.
      if (after !== undefined && after !== this.#latestCalls.get(caller)) return
      this.#latestCalls.set(caller, id)
      const run = this.#run(request, (outcome) => this.#post({ type: 'answer', caller, id, outcome }), caller)
      this.#answered = this.#answered.then(() => run)
    } else if (message.type === 'hello' && message.ping?.term === this.#termId) {
      const { ping } = message
      void this.#answered.then(() => this.#post({ type: 'pong', ping }))
    } else if (message.type === 'call' || message.type === 'hello') {
      this.#announce()
    }
  }

  #begin(): void {
    this.#serving = true
    this.#calls.setSender((id, request) => void this.#run(request, (outcome) => this.#calls.settle(id, outcome)))
    this.#announce()
    // The previous leader may have stopped after a commit but before broadcasting it.
    this.#lifecycle.notifyWatchers()
    this.#lifecycle.leaderTasks.start()
  }

  #announce(): void {
    this.#post({ type: 'leader', term: this.#termId, tab: this.#tab })
  }

  #restartIdleTimer(): void {
    clearTimeout(this.#termIdleTimer)
    if (!this.#serving || this.#wantsToLead || this.#running > 0) return
    this.#termIdleTimer = setTimeout(() => {
      this.#isParting = true
      this.resign()
    }, IDLE_TIMEOUT_MS)
  }

  async #run(request: CallRequest, answer: (outcome: CallOutcome) => void, caller?: string): Promise<void> {
    this.#running++
    this.#restartIdleTimer()
    try {
      const result = await (request.mode === 'export' ? this.#worker.export() : this.#worker.run(request))
      answer({ result })
      if (request.mode !== 'commit' || result === 'refused') return
      if (this.#hasFollowers) this.#post({ type: 'committed', caller, isParting: this.#isParting })
      if (caller) this.#lifecycle.notifyWatchers()
    } catch (error) {
      // If the worker stopped during the call, leave the call unanswered, so that it is sent to the next leader.
      if (!this.#worker.stopped.aborted) answer(failedOutcome(error))
    } finally {
      this.#running--
      this.#restartIdleTimer()
    }
  }
}
