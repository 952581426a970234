import type { Session } from '../session.js'
import type { Calls } from './calls.js'
import { type Message, openChannel, type Post } from './channel.js'
import { DatabaseWorker } from './database-worker.js'
import { findFolder } from './folders.js'
import { Following } from './following.js'
import { LeadDemand } from './lead-demand.js'
import { SilenceTimer } from './silence-timer.js'
import { Term } from './term.js'
import { Visibility } from './visibility.js'
import { holdLock } from './web-lock.js'

const FIRST_RETRY_MS = 500
const LAST_RETRY_MS = 8000
const FROM_THE_LEADER: Message['type'][] = ['alive', 'leader', 'answer', 'committed']

export interface TabOptions {
  path: string
  calls: Calls
  session: Session
  isBusy(): boolean
  onBlocked(isBlocked: boolean): void
  onErased(): void
}

/**
 * A connection's part among the tabs while its page is awake. It follows the leader, and queues to be the next for as
 * long as `LeadDemand` says that it should.
 */
export class Tab {
  readonly #id = crypto.randomUUID()
  readonly #gone = new AbortController()
  readonly #options: TabOptions
  readonly #post: Post
  readonly #visibility: Visibility
  readonly #demand: LeadDemand
  readonly #silence: SilenceTimer
  // Followers load a worker too: by the time one has to lead, the network may be gone.
  #worker: DatabaseWorker
  #ownTerm: { term: Term; served: Promise<void> } | undefined
  #following: Following | undefined
  /** How often this tab has failed to lead since anyone last led. */
  #failures = 0
  /** Set while this tab is in the queue for the lead. Aborting it leaves the queue. */
  #queued: AbortController | undefined
  #holdsLead = false
  #joinQueue = (): void => {}

  constructor(options: TabOptions, worker = new DatabaseWorker()) {
    this.#worker = worker
    this.#options = options
    this.#post = openChannel(options.path, (message) => this.#receive(message), this.#gone.signal)
    this.#demand = new LeadDemand({ ...options, changed: () => this.review(), gone: this.#gone.signal })
    this.#silence = new SilenceTimer(
      () => this.#post({ type: 'hello', ping: this.#following?.nextPing() }),
      options.onBlocked,
    )
    // This comes last, because in a hidden page it reports its first change at once.
    this.#visibility = new Visibility(options.path, () => this.#visibilityChanged(), this.#gone.signal)
    void this.#campaign()
  }

  /** Joins or leaves the queue, and starts or stops the timers, to match what this tab wants now. */
  review(): void {
    const { isWanted } = this.#demand
    if (isWanted) this.#joinQueue()
    else this.#queued?.abort()
    this.#ownTerm?.term.setWanted(isWanted)
    this.#silence.setWaiting(!!this.#queued && this.#options.calls.isWaiting)
  }

  /** Call this when the connection begins or ceases to have unanswered calls. */
  callsChanged(): void {
    if (this.#failures > 0 && this.#options.calls.isWaiting) {
      // Before a new call is rejected, the other tabs get another chance to open the file.
      this.#failures = 0
      this.#post({ type: 'leader-needed' })
    }
    this.review()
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
    await this.#demand.showAlive(this.#id)
    while (!gone.aborted) {
      if (!this.#demand.isWanted) {
        await new Promise<void>((resolve) => {
          this.#joinQueue = resolve
        })
        continue
      }
      const turn = new AbortController()
      const endTurn = (): void => {
        this.#holdsLead = false
        turn.abort()
      }
      gone.addEventListener('abort', endTurn, { signal: turn.signal })
      try {
        this.#holdsLead = await this.#queue(turn)
        if (this.#holdsLead && !(await this.#visibility.shouldGiveWay())) await this.#lead()
        endTurn()
      } catch (error) {
        endTurn()
        if (!gone.aborted) await this.#recover(error)
      }
    }
  }

  /** Waits for the leader's lock, and holds it until `turn` aborts. Resolves to false if that happens first. */
  async #queue(turn: AbortController): Promise<boolean> {
    this.#queued = turn
    this.review()
    try {
      return await holdLock(`${this.#options.path}/leader`, turn.signal)
    } finally {
      this.#queued = undefined
      this.review()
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
    this.#following = undefined
    this.#demand.dropTerm()
    const term = new Term({ tab: this.#id, worker: this.#worker, post: this.#post, calls, session })
    try {
      this.#ownTerm = { term, served: term.serve() }
      this.review()
      await this.#ownTerm.served
    } finally {
      this.#ownTerm = undefined
    }
  }

  async #recover(error: unknown): Promise<void> {
    const { calls } = this.#options
    // A hidden tab may have given way to this one, or may be able to run its calls.
    if (this.#visibility.isWilling || calls.isWaiting) this.#post({ type: 'leader-needed' })
    this.#visibility.setWilling(false)
    this.#demand.dropTerm()
    // The first failure sends this tab to the back of the queue. A second means that no other tab did better.
    if (++this.#failures > 1) calls.rejectAll(error)
    const delay = Math.min(FIRST_RETRY_MS * 2 ** (this.#failures - 1), LAST_RETRY_MS)
    await new Promise((resolve) => setTimeout(resolve, delay))
  }

  #receive(message: Message): void {
    const { calls, onErased } = this.#options
    this.#ownTerm?.term.receive(message)
    if (FROM_THE_LEADER.includes(message.type)) this.#silence.reset()
    if (message.type === 'erased') onErased()
    else if (message.type === 'hello') this.#greet()
    else if (message.type === 'leader-needed' && !this.#holdsLead) this.#demand.requireTerm()
    else if (message.type === 'leader' && !this.#ownTerm) this.#follow(message.term, message.tab)
    else if (message.type === 'pong') this.#following?.pingReturned(message.ping)
    else if (message.type === 'answer' && message.caller === this.#id) calls.settle(message.id, message.outcome)
    else if (message.type === 'committed' && message.caller !== this.#id) this.#hearCommit(message.isParting)
  }

  #greet(): void {
    if (this.#holdsLead) this.#post({ type: 'alive' })
    void this.#giveWayIfHidden()
  }

  #hearCommit(isParting = false): void {
    // With the leader gone, a read would make this idle tab lead, and its own parting commit would wake the other one.
    // It is rung anyway when the next term begins.
    if (!isParting || this.#demand.isWanted) this.#options.session.ring()
  }

  #follow(term: string, tab: string | undefined): void {
    // A leader tells of its commits only from the first hello, and answers each hello with this message.
    this.#options.session.ring()
    if (term === this.#following?.term) return
    this.#failures = 0
    this.#demand.follow(tab)
    this.review()
    this.#post({ type: 'hello' })
    this.#following = new Following(term, this.#id, this.#options.calls, this.#post)
  }

  #visibilityChanged(): void {
    this.review()
    this.#post({ type: 'hello' })
    void this.#giveWayIfHidden()
  }

  async #giveWayIfHidden(): Promise<void> {
    const term = this.#ownTerm?.term
    if (term && (await this.#visibility.shouldGiveWay())) term.resign()
  }
}
