import type { DrainEvent } from 'holdfast/machines'
import pLimit, { type LimitFunction } from 'p-limit'
import type { Reply } from '../http/failure-table.js'
import { canRepeat } from '../outbox/advance.js'
import { apply } from '../outbox/subject.js'
import { readRow } from '../pull/read-row.js'
import { check } from './check.js'
import type { Contact } from './contact.js'
import { exchange } from './exchange.js'
import { type Job, type Lead, type RowReader, withClaimed } from './lead.js'
import { settle } from './settle.js'
import type { SlowRoutes } from './slow-routes.js'

/** Stores the result of one operation's request. It may be run again if its commit fails. */
type Settlement = () => Promise<unknown>

interface DispatcherOptions {
  lead: Lead
  contact: Contact
  slowRoutes: SlowRoutes
  send(event: DrainEvent): void
  /** Whether a claimed request may still go. */
  mayLeave(): boolean
}

/** Carries claimed operations to the server, a few requests at a time, and their results back to the store. */
export class Dispatcher {
  readonly #options: DispatcherOptions
  readonly #slots: LimitFunction
  readonly #inFlight = new Map<AbortController, Job[]>()
  #unsaved: Settlement[] = []

  constructor(options: DispatcherOptions) {
    this.#options = options
    this.#slots = pLimit(options.lead.concurrency)
  }

  readonly read: RowReader = (model, id) =>
    this.#slots(async () => {
      const { lead, contact } = this.#options
      const reading = await readRow(lead, model, id, lead.lifetime)
      contact.note(reading.reply)
      return reading
    })

  /** Sends one request. The machine hears `answered` as soon as its slot is free, and `settled` once it is stored. */
  async dispatch(jobs: Job[]): Promise<void> {
    this.#options.slowRoutes.begin(jobs)
    const settlements = await this.#slots(() => this.#attempt(jobs))
    await this.#store(settlements).catch(() => this.#options.send({ type: 'storageFailed' }))
    this.#options.send({ type: 'settled' })
  }

  /** An answer that could not be stored is worth more than another attempt, so it is kept until it can be. */
  storeUnsaved(): Promise<void> {
    return this.#store(this.#unsaved.splice(0))
  }

  /** Cutting off a request that cannot be repeated would leave the user with a question, so only closing does. */
  abort(which: 'repeatable' | 'all'): void {
    const now = this.#options.lead.now()
    for (const [controller, jobs] of this.#inFlight) {
      if (which === 'all' || jobs.every(({ model, operation }) => canRepeat(model, operation, now))) controller.abort()
    }
  }

  async #attempt(claimed: Job[]): Promise<Settlement[]> {
    const { lead, contact, slowRoutes, send, mayLeave } = this.#options
    const release = (job: Job) => () =>
      withClaimed(lead, job, (draft, subject) => apply(draft, subject, { type: 'released' }))
    const controller = new AbortController()
    const { signal } = controller
    let heardAt: number | undefined
    const note = (reply: Reply | undefined): void => {
      slowRoutes.note(claimed, reply)
      heardAt = contact.note(reply) ?? heardAt
    }

    try {
      if (!mayLeave()) return claimed.map(release)
      this.#inFlight.set(controller, claimed)
      const [first] = claimed
      const checked = first?.operation.state === 'checking' ? await check(lead, first, { signal, note }) : first
      if (!checked) return []
      const jobs = [checked, ...claimed.slice(1)]
      const replies = await exchange(lead, jobs, signal)
      for (const reply of new Set(replies)) note(reply)
      return jobs.map((job, index) => () => settle(lead, job, replies[index] as Reply, this.read))
    } catch {
      // Only a check's commit can fail here, and then nothing has been sent.
      send({ type: 'storageFailed' })
      return claimed.map(release)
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
