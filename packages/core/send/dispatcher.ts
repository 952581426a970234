import type { DrainEvent } from 'holdfast/machines'
import { type Reply, readRow } from '../http/index.js'
import { canRepeat, sendEvent } from '../replica/index.js'
import { AnswerGroups } from './answer-groups.js'
import { readBeforeSending } from './check.js'
import type { ConnectivityProbe } from './connectivity-probe.js'
import { exchange } from './exchange.js'
import { type Job, type LeaderContext, type RowReader, withClaimed } from './leader-context.js'
import { storeReply } from './settle.js'
import type { SlowRoutes } from './slow-routes.js'

/** Stores the result of one operation's request. It may be run again if its commit fails. */
type Settlement = () => Promise<unknown>

/** What one request has left to store. */
interface Attempt {
  settlements: Settlement[]
  /** It is one confirmation that no caller awaits, and that a repeated request would bring again after a crash. */
  canWait?: boolean
}

interface DispatcherOptions {
  leader: LeaderContext
  connectivity: ConnectivityProbe
  slowRoutes: SlowRoutes
  send(event: DrainEvent): void
  /** Whether a claimed request may still be sent. */
  mayLeave(): boolean
}

/** Whether a repeat's idempotency key has expired since it was claimed, as when the device has slept in between. */
function hasOutlivedKey({ model, operation }: Job, now: number): boolean {
  const { maybeApplied, insisted } = operation.progress
  return operation.state === 'sending' && !!maybeApplied && !insisted && !canRepeat(model, operation, now)
}

/** Carries claimed operations to the server, a few requests at a time, and their results back to the store. */
export class Dispatcher {
  readonly #options: DispatcherOptions
  readonly #inFlight = new Map<AbortController, Job[]>()
  readonly #groups: AnswerGroups
  #unsaved: Settlement[] = []
  /** How many claimed requests are waiting for a slot. */
  #queued = 0

  constructor(options: DispatcherOptions) {
    this.#options = options
    this.#groups = new AnswerGroups(4 * options.leader.concurrency)
  }

  readonly read: RowReader = (model, id, written) =>
    this.#options.leader.limiter.run('write', async () => {
      const { leader, connectivity } = this.#options
      const reading = await readRow(leader, model, id, leader.lifetime, written)
      connectivity.note(reading.reply)
      return reading
    })

  /** Sends one request. The machine hears `answered` as soon as its slot is free, and `settled` once it is stored. */
  async dispatch(jobs: Job[]): Promise<void> {
    this.#options.slowRoutes.begin(jobs)
    this.#queued++
    const { settlements, canWait } = await this.#options.leader.limiter.run('write', () => {
      this.#queued--
      return this.#attempt(jobs)
    })
    if (canWait && this.#queued > 0) await this.#groups.join()
    else this.#groups.release()
    await this.#store(settlements).catch(() => this.#options.send({ type: 'storageFailed' }))
    this.#options.send({ type: 'settled' })
  }

  get hasUnsaved(): boolean {
    return this.#unsaved.length > 0
  }

  /** Stores the responses whose commit failed earlier. They are kept in memory, which is safer than sending again. */
  storeUnsaved(): Promise<void> {
    return this.#store(this.#unsaved.splice(0))
  }

  /**
   * Aborts requests in flight. Aborting one that cannot be repeated leaves its outcome unknown, so 'all' is used only
   * when the client closes.
   */
  abort(which: 'repeatable' | 'all'): void {
    const now = this.#options.leader.now()
    for (const [controller, jobs] of this.#inFlight) {
      if (which === 'all' || jobs.every(({ model, operation }) => canRepeat(model, operation, now))) controller.abort()
    }
  }

  async #attempt(claimed: Job[]): Promise<Attempt> {
    const { leader, connectivity, slowRoutes, send, mayLeave } = this.#options
    const release = (job: Job) => () =>
      withClaimed(leader, job, (draft, context) => sendEvent(draft, context, { type: 'released' }))
    const controller = new AbortController()
    const { signal } = controller
    let heardAt: number | undefined
    const note = (reply: Reply | undefined): void => {
      slowRoutes.note(claimed, reply)
      heardAt = connectivity.note(reply) ?? heardAt
    }

    try {
      if (!mayLeave() || claimed.some((job) => hasOutlivedKey(job, leader.now())))
        return { settlements: claimed.map(release) }
      this.#inFlight.set(controller, claimed)
      const [first] = claimed
      const checked =
        first?.operation.state === 'checking' ? await readBeforeSending(leader, first, { signal, note }) : first
      if (!checked) return { settlements: [] }
      const jobs = [checked, ...claimed.slice(1)]
      const replies = await exchange(leader, jobs, signal)
      for (const reply of new Set(replies)) note(reply)
      const { model, operation } = checked
      const isRoutine =
        jobs.length === 1 && replies[0]?.verdict === 'confirmed' && operation.change.mode !== 'online-only'
      return {
        settlements: jobs.map((job, index) => () => storeReply(leader, job, replies[index] as Reply, this.read)),
        canWait: isRoutine && !operation.progress.request?.attached && canRepeat(model, operation, leader.now()),
      }
    } catch {
      // Only the commit in `readBeforeSending` can throw here, and at that point the write has not been sent.
      send({ type: 'storageFailed' })
      return { settlements: claimed.map(release) }
    } finally {
      this.#inFlight.delete(controller)
      slowRoutes.end(claimed)
      send({ type: 'answered', heardAt })
    }
  }

  async #store(settlements: Settlement[]): Promise<void> {
    const results = await Promise.allSettled(settlements.map((settlement) => settlement()))
    this.#unsaved.push(...settlements.filter((_, index) => results[index]?.status === 'rejected'))
    const failed = results.find((result) => result.status === 'rejected')
    if (failed) throw failed.reason
  }
}
