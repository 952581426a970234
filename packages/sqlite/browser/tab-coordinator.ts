import type { ConnectionLifecycle } from '../connection-lifecycle.js'
import { type Message, openChannel, type PostMessage } from './channel.js'
import type { DatabaseWorker } from './database-worker.js'
import { findFolder } from './folders.js'
import { LeaderCandidacy } from './leader-candidacy.js'
import { LeaderWatchdog } from './leader-watchdog.js'
import type { PendingCalls } from './pending-calls.js'
import { TabFollower } from './tab-follower.js'
import { TabLeader } from './tab-leader.js'
import { TabVisibility } from './tab-visibility.js'
import { holdLock } from './web-lock.js'

const FIRST_RETRY_MS = 500
const MAX_RETRY_MS = 8000
const LEADER_MESSAGES: Message['type'][] = ['alive', 'leader', 'answer', 'committed']

/** What a tab needs in order to use one database. */
export interface DatabaseAccess {
  path: string
  /** The name of the channel for calls, if that is not `path`. A tab that does not know it cannot reach the leader. */
  privateChannel?: string
  startWorker(): DatabaseWorker
}

interface TabCoordinatorOptions extends DatabaseAccess {
  calls: PendingCalls
  lifecycle: ConnectionLifecycle
  isBusy(): boolean
  onBlocked(isBlocked: boolean): void
  onErased(): void
}

/**
 * Coordinates one connection with the other tabs that use the same database. It sends calls to the current leader, and
 * queues for the leader lock while `LeaderCandidacy.wantsToLead` is true. When it gets the lock, it opens the database
 * and runs a `TabLeader`.
 *
 * It is disposed when the page is frozen or left, and a new one is created when the page resumes.
 */
export class TabCoordinator {
  readonly #id = crypto.randomUUID()
  readonly #disposed = new AbortController()
  readonly #options: TabCoordinatorOptions
  readonly #post: PostMessage
  readonly #visibility: TabVisibility
  readonly #candidacy: LeaderCandidacy
  readonly #watchdog: LeaderWatchdog
  // A follower loads a worker too, because it may be offline by the time it becomes the leader.
  #worker: DatabaseWorker
  #ownLeader: { leader: TabLeader; served: Promise<void> } | undefined
  #follower: TabFollower | undefined
  /** How often this tab has failed as the leader since any tab last became the leader. */
  #failures = 0
  /** Set while this tab waits for the leader lock. Aborting it cancels the lock request. */
  #queued: AbortController | undefined
  #holdsLeaderLock = false
  #joinQueue = (): void => {}

  constructor(options: TabCoordinatorOptions, worker = options.startWorker()) {
    this.#worker = worker
    this.#options = options
    const { path, privateChannel, onErased } = options
    this.#post = openChannel(privateChannel ?? path, (message) => this.#receive(message), this.#disposed.signal)
    // Erasing needs no secret, so it is always announced under the path.
    if (privateChannel) openChannel(path, ({ type }) => type === 'erased' && onErased(), this.#disposed.signal)
    this.#candidacy = new LeaderCandidacy({ ...options, changed: () => this.update(), disposed: this.#disposed.signal })
    this.#watchdog = new LeaderWatchdog(
      () => this.#post({ type: 'hello', ping: this.#follower?.nextPing() }),
      options.onBlocked,
    )
    // Create this last. In a hidden page its constructor calls `#visibilityChanged`, which uses the fields above.
    this.#visibility = new TabVisibility(options.path, () => this.#visibilityChanged(), this.#disposed.signal)
    void this.#runElections()
  }

  /** Joins or leaves the queue for the leader lock, and starts or stops the timers, to match the current state. */
  update(): void {
    const { wantsToLead } = this.#candidacy
    if (wantsToLead) this.#joinQueue()
    else this.#queued?.abort()
    this.#ownLeader?.leader.setWantsToLead(wantsToLead)
    this.#watchdog.setWaiting(!!this.#queued && this.#options.calls.isWaiting)
  }

  /** Call this whenever `PendingCalls.isWaiting` changes. */
  callsChanged(): void {
    if (this.#failures > 0 && this.#options.calls.isWaiting) {
      // This tab failed to open the file. Give the other tabs another chance before the new call is rejected.
      this.#failures = 0
      this.#post({ type: 'leader-needed' })
    }
    this.update()
  }

  /** Shuts down in order: finishes the calls that have started, closes the files, and then calls `dispose`. */
  async leave(): Promise<void> {
    this.#ownLeader?.leader.resign()
    await this.#ownLeader?.served.catch(() => {})
    this.dispose()
  }

  /** Releases the worker, the locks and the channel synchronously. The database survives this as it does a crash. */
  dispose(): void {
    this.#worker.terminate()
    this.#disposed.abort()
    this.#options.calls.setSender(undefined)
  }

  async #runElections(): Promise<void> {
    const disposed = this.#disposed.signal
    await this.#candidacy.holdAliveLock(this.#id)
    while (!disposed.aborted) {
      if (!this.#candidacy.wantsToLead) {
        await new Promise<void>((resolve) => {
          this.#joinQueue = resolve
        })
        continue
      }
      const lock = new AbortController()
      const releaseLock = (): void => {
        this.#holdsLeaderLock = false
        lock.abort()
      }
      disposed.addEventListener('abort', releaseLock, { signal: lock.signal })
      try {
        this.#holdsLeaderLock = await this.#acquireLeaderLock(lock)
        if (this.#holdsLeaderLock && !(await this.#visibility.shouldYield())) await this.#lead()
        releaseLock()
      } catch (error) {
        releaseLock()
        if (!disposed.aborted) await this.#recover(error)
      }
    }
  }

  /** Waits for the leader lock, and holds it until `lock` aborts. Resolves to false if it aborts while waiting. */
  async #acquireLeaderLock(lock: AbortController): Promise<boolean> {
    this.#queued = lock
    this.update()
    try {
      return await holdLock(`${this.#options.path}/leader`, lock.signal)
    } finally {
      this.#queued = undefined
      this.update()
    }
  }

  async #lead(): Promise<void> {
    const { path, calls, lifecycle, onErased } = this.#options
    if (!(await findFolder(path))) return onErased()
    this.#disposed.signal.throwIfAborted()
    if (this.#worker.stopped.aborted) this.#worker = this.#options.startWorker()
    await this.#worker.open(path)
    this.#failures = 0
    this.#visibility.setCanLead(true)
    this.#follower = undefined
    this.#candidacy.clearLeaderNeeded()
    const leader = new TabLeader({ tab: this.#id, worker: this.#worker, post: this.#post, calls, lifecycle })
    try {
      this.#ownLeader = { leader, served: leader.serve() }
      this.update()
      await this.#ownLeader.served
    } finally {
      this.#ownLeader = undefined
    }
  }

  async #recover(error: unknown): Promise<void> {
    const { calls } = this.#options
    // Ask the hidden tabs to lead. One may have resigned in favour of this tab, or may be able to run its calls.
    if (this.#visibility.canLead || calls.isWaiting) this.#post({ type: 'leader-needed' })
    this.#visibility.setCanLead(false)
    this.#candidacy.clearLeaderNeeded()
    // After the first failure, this tab queues again behind the others. A second failure means that no other tab could
    // become the leader either, so the waiting calls are rejected.
    if (++this.#failures > 1) calls.rejectAll(error)
    const delay = Math.min(FIRST_RETRY_MS * 2 ** (this.#failures - 1), MAX_RETRY_MS)
    await new Promise((resolve) => setTimeout(resolve, delay))
  }

  #receive(message: Message): void {
    const { calls, onErased } = this.#options
    this.#ownLeader?.leader.receive(message)
    if (LEADER_MESSAGES.includes(message.type)) this.#watchdog.reset()
    if (message.type === 'erased') onErased()
    else if (message.type === 'hello') this.#answerHello()
    else if (message.type === 'leader-needed' && !this.#holdsLeaderLock) this.#candidacy.markLeaderNeeded()
    else if (message.type === 'leader' && !this.#ownLeader) this.#follow(message.term, message.tab)
    else if (message.type === 'pong') this.#follower?.handlePong(message.ping)
    else if (message.type === 'answer' && message.caller === this.#id) calls.settle(message.id, message.outcome)
    else if (message.type === 'committed' && message.caller !== this.#id) this.#handleCommit(message.isParting)
  }

  #answerHello(): void {
    if (this.#holdsLeaderLock) this.#post({ type: 'alive' })
    void this.#yieldIfHidden()
  }

  #handleCommit(isParting = false): void {
    // Ignore the last commit of a resigning leader if this tab is idle too. Its watchers would read, and the read would
    // make this tab the leader. Its own last commit would then wake the other tab, and so on forever. The watchers are
    // notified anyway when the next leader starts.
    if (!isParting || this.#candidacy.wantsToLead) this.#options.lifecycle.notifyWatchers()
  }

  #follow(term: string, tab: string | undefined): void {
    // A leader broadcasts commits only after it has heard from a follower, so this tab may have missed some. The leader
    // replies to each `hello` with a `leader` message, so notify the watchers even if the term is already known.
    this.#options.lifecycle.notifyWatchers()
    if (term === this.#follower?.term) return
    this.#failures = 0
    this.#candidacy.watchLeader(tab)
    this.update()
    this.#post({ type: 'hello' })
    this.#follower = new TabFollower(term, this.#id, this.#options.calls, this.#post)
  }

  #visibilityChanged(): void {
    this.update()
    this.#post({ type: 'hello' })
    void this.#yieldIfHidden()
  }

  async #yieldIfHidden(): Promise<void> {
    const leader = this.#ownLeader?.leader
    if (leader && (await this.#visibility.shouldYield())) leader.resign()
  }
}
