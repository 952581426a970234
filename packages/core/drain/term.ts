import { type ClaimOrder, type DrainEvent, drainMachine } from 'holdfast/machines'
import { Subscription } from 'rxjs'
import { type Actor, createActor, type SnapshotFrom, toPromise } from 'xstate'
import type { Engine } from '../client/engine.js'
import { apply } from '../outbox/subject.js'
import type { Alarm } from '../ports/scheduler.js'
import { touches } from '../storage/notice.js'
import { dueAt, inState } from '../storage/outbox-scans.js'
import { type Claim, claim } from './claim.js'
import { Contact } from './contact.js'
import { Dispatcher } from './dispatcher.js'
import { Handover } from './handover.js'
import type { Lead } from './lead.js'
import { SlowRoutes } from './slow-routes.js'
import { resumeWaiting, sweep } from './sweep.js'
import { takeLead } from './takeover.js'

const NOTHING: Claim = { loads: [], requests: 0 }

/** One spell as the sending tab. It runs the drain machine, and does the work behind the machine's actions. */
export class Term {
  readonly #lead: Lead
  readonly #actor: Actor<typeof drainMachine>
  readonly #alarm: Alarm
  readonly #contact: Contact
  readonly #dispatcher: Dispatcher
  readonly #handover: Handover
  readonly #slowRoutes: SlowRoutes

  /** When there is more to do, if the outbox is not empty. */
  dueAt: number | undefined
  #isFirstClaim = true

  /** `onRest` is called when a `sync` has run its course. */
  constructor(engine: Engine, onRest: () => void) {
    const slowRoutes = new SlowRoutes(engine.concurrency)
    const send = (event: DrainEvent): void => this.send(event)
    const lead = takeLead(engine, (reason) => {
      this.#contact.obstacle = reason
    })
    const mayLeave = (): boolean => this.#actor.getSnapshot().hasTag('sending') && !engine.gateway.heldUntil()
    this.#lead = lead
    this.#slowRoutes = slowRoutes
    this.#alarm = engine.scheduler.start((reason) => send({ type: reason === 'due' ? 'wake' : 'hint' }), {
      account: engine.account,
      job: 'send',
    })
    this.#contact = new Contact(lead, slowRoutes, send)
    this.#dispatcher = new Dispatcher({ lead, contact: this.#contact, slowRoutes, send, mayLeave })
    this.#handover = new Handover(lead, this.#alarm.courier)

    const machine = drainMachine.provide({
      actions: {
        claim: (_, order) => void this.#report(this.#claim(order)),
        park: () => void this.#report(this.#park()),
        probe: () => this.#contact.probe(),
        identify: () => this.#contact.identify(),
        handOver: () => this.#handover.lend(),
        schedule: (_, { delayMs }) => {
          this.dueAt = delayMs === undefined ? undefined : engine.now() + delayMs
          this.#alarm.set(delayMs)
        },
        finishSync: onRest,
      },
    })
    this.#actor = createActor(machine, { input: { concurrency: engine.concurrency } })
  }

  /** Sends until it is told to stop or the client closes, and then waits for what is under way. */
  async run(stop: AbortSignal, setBusy: (isBusy: boolean) => void): Promise<void> {
    const { journal, lifetime, emit } = this.#lead
    const finish = (): void => {
      this.send({ type: 'stop' })
      if (lifetime.aborted) this.#dispatcher.abort('all')
    }
    const links = new Subscription()
    links.add(journal.commits$.subscribe((commit) => touches(commit, 'outbox') && this.send({ type: 'changed' })))
    links.add(journal.signals$('auth-resumed').subscribe(() => this.send({ type: 'authResumed' })))
    let lastState = ''
    let isBusy = false
    this.#actor.subscribe((snapshot) => {
      const { value } = snapshot
      if (lastState !== JSON.stringify(value)) emit({ type: 'drain-changed', state: value, rest: restOf(value) })
      lastState = JSON.stringify(value)
      if (isBusy !== hasWork(snapshot)) setBusy(!isBusy)
      isBusy = hasWork(snapshot)
    })
    for (const signal of [stop, lifetime]) {
      signal.addEventListener('abort', finish)
      links.add(() => signal.removeEventListener('abort', finish))
    }

    await toPromise(this.#actor.start())
    links.unsubscribe()
    this.#contact.stop()
    await this.#handover.idle()
    this.#alarm.stop()
  }

  send(event: DrainEvent): void {
    if (this.#actor.getSnapshot().status === 'active') this.#actor.send(event)
  }

  cancel(): void {
    this.send({ type: 'cancel' })
    this.#dispatcher.abort('repeatable')
  }

  async #claim(order: ClaimOrder): Promise<Claim> {
    const lead = this.#lead
    await this.#dispatcher.storeUnsaved()
    if (this.#isFirstClaim || order.heardAt !== undefined) await this.#handover.recall(this.#dispatcher.read)
    else await this.#handover.idle()
    this.#isFirstClaim = false
    if (order.resumeAuth) await resumeWaiting(lead)

    const heldUntil = lead.gateway.heldUntil()
    if (heldUntil) return { ...NOTHING, needs: 'patience', nextInMs: heldUntil - lead.now() }
    if (this.#handover.isOut) return { ...NOTHING, needs: 'contact' }
    if (order.wakeUp !== 'none') {
      const due = order.wakeUp === 'all' ? inState('backing-off') : dueAt(lead.now())
      await sweep(lead, due, (draft, subject) => apply(draft, subject, { type: 'due' }))
    }
    const mayBeOffline = !!this.#contact.obstacle || !!this.#alarm.seemsOffline?.()
    return lead.write((draft) => claim(draft, lead, order, mayBeOffline, this.#slowRoutes))
  }

  async #park(): Promise<Claim> {
    const error = { category: 'auth', message: 'This account has to sign in again.' } as const
    await sweep(this.#lead, inState('ready'), (draft, subject) =>
      apply(draft, subject, { type: 'unauthorized', error }),
    )
    return NOTHING
  }

  async #report(work: Promise<Claim>): Promise<void> {
    const { loads, ...report } = await work.catch(() => {
      this.send({ type: 'storageFailed' })
      return NOTHING
    })
    // The requests queue for their slots before the machine can ask for more.
    for (const jobs of loads) void this.#dispatcher.dispatch(jobs)
    this.send({ type: 'claimed', ...report })
  }
}

/** Requests may still be under way when the drain comes to rest, as after one of them has found the network gone. */
function hasWork(snapshot: SnapshotFrom<typeof drainMachine>): boolean {
  return snapshot.status === 'active' && (!snapshot.hasTag('resting') || snapshot.context.unfinished > 0)
}

/** Why the drain is not working, if it is not. */
function restOf(value: SnapshotFrom<typeof drainMachine>['value']): string | undefined {
  const running = typeof value === 'object' ? value.running : value
  return typeof running === 'object' && 'resting' in running ? running.resting : undefined
}
