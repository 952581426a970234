import { dequal } from 'dequal/lite'
import { type ClaimOrder, type DrainEvent, drainMachine } from 'holdfast/machines'
import { Subscription } from 'rxjs'
import { type Actor, createActor, type SnapshotFrom, toPromise } from 'xstate'
import type { Alarm, Handover } from '../model/index.js'
import { sendEvent } from '../replica/index.js'
import { dueAt, inState, sql, touches } from '../storage/index.js'
import { type Claim, claim } from './claim.js'
import { hourlyCleanUp } from './clean-up.js'
import { ConnectivityProbe } from './connectivity-probe.js'
import { CourierOutbox } from './courier-outbox.js'
import { Dispatcher } from './dispatcher.js'
import type { LeaderContext, SendContext } from './leader-context.js'
import { SlowRoutes } from './slow-routes.js'
import { resumeWaiting, sweep } from './sweep.js'
import { takeLead } from './takeover.js'

type DrainConditions = Extract<DrainEvent, { type: 'observed' }>['conditions']

const NOTHING: Claim = { batches: [], requests: 0 }

/** Runs the drain machine while this tab is the leader. The machine decides, and this class carries out its actions. */
export class DrainRunner {
  readonly #leader: LeaderContext
  readonly #actor: Actor<typeof drainMachine>
  readonly #alarm: Alarm
  readonly #connectivity: ConnectivityProbe
  readonly #dispatcher: Dispatcher
  readonly #handover: Handover
  readonly #slowRoutes: SlowRoutes
  readonly #cleanUpIfDue: () => void

  /** When the drain next has work to do, or `undefined` if nothing is scheduled. */
  dueAt: number | undefined

  /** `onRest` is called when the machine has finished handling a `sync` event. */
  constructor(services: SendContext, onRest: () => void) {
    const slowRoutes = new SlowRoutes(services.concurrency)
    const send = (event: DrainEvent): void => this.send(event)
    const leader = takeLead(services, (reason) => {
      this.#connectivity.obstacle = reason
    })
    const mayLeave = (): boolean => this.#actor.getSnapshot().hasTag('sending') && !services.gateway.heldUntil()
    this.#leader = leader
    this.#slowRoutes = slowRoutes
    this.#cleanUpIfDue = hourlyCleanUp(leader)
    this.#alarm = services.scheduler.start((reason) => send({ type: reason === 'due' ? 'wake' : 'hint' }), {
      account: services.account,
      job: 'send',
    })
    this.#connectivity = new ConnectivityProbe(leader, slowRoutes, send)
    this.#dispatcher = new Dispatcher({ leader, connectivity: this.#connectivity, slowRoutes, send, mayLeave })
    this.#handover = services.connectHandover(new CourierOutbox(leader, this.#dispatcher.read), this.#alarm.courier)

    const machine = drainMachine.provide({
      actions: {
        claim: (_, order) => void this.#report(this.#claim(order)),
        recover: (_, { recall }) => void this.#report(this.#recover(recall)),
        park: () => void this.#report(this.#park()),
        probe: () => this.#connectivity.probe(),
        identify: () => this.#connectivity.identify(),
        handOver: () => this.#handover.handOver(),
        schedule: (_, { delayMs }) => {
          this.dueAt = delayMs === undefined ? undefined : services.now() + delayMs
          this.#alarm.set(delayMs)
        },
        finishSync: onRest,
      },
    })
    this.#actor = createActor(machine, {
      input: { concurrency: services.concurrency, needsIdentity: services.authenticator.needsIdentity },
    })
  }

  /** Sends until it is told to stop or the client closes, and then waits for what is under way. */
  async run(stop: AbortSignal, setBusy: (isBusy: boolean) => void): Promise<void> {
    const { journal, lifetime, emit } = this.#leader
    const finish = (): void => {
      this.send({ type: 'stop' })
      if (lifetime.aborted) this.#dispatcher.abort('all')
    }
    const links = new Subscription()
    links.add(
      journal.commits$.subscribe((commit) => {
        this.#cleanUpIfDue()
        if (touches(commit, 'outbox') && !this.#knowsOfChanges()) this.send({ type: 'changed' })
      }),
    )
    links.add(journal.signals$('auth-resumed').subscribe(() => this.send({ type: 'authResumed' })))
    let lastState: unknown
    let isBusy = false
    this.#actor.subscribe((snapshot) => {
      const { value } = snapshot
      if (!dequal(lastState, value)) emit({ type: 'drain-changed', state: value, rest: restOf(value) })
      lastState = value
      if (isBusy === hasWork(snapshot)) return
      isBusy = !isBusy
      setBusy(isBusy)
    })
    for (const signal of [stop, lifetime]) {
      signal.addEventListener('abort', finish)
      links.add(() => signal.removeEventListener('abort', finish))
    }

    await toPromise(this.#actor.start())
    links.unsubscribe()
    this.#connectivity.stop()
    await this.#handover.idle()
    this.#alarm.stop()
  }

  /**
   * Sends an event to the machine. Any event may make it choose its next step, so changed conditions are sent first.
   */
  send(event: DrainEvent): void {
    const { status, context } = this.#actor.getSnapshot()
    if (status !== 'active') return
    if (event.type === 'sync') this.#cleanUpIfDue()
    const conditions = this.#conditions()
    if (!dequal(conditions, context.conditions)) this.#actor.send({ type: 'observed', conditions })
    if (this.#actor.getSnapshot().status === 'active') this.#actor.send(event)
  }

  cancel(): void {
    this.send({ type: 'cancel' })
    this.#dispatcher.abort('repeatable')
  }

  /** Whether one more `changed` would do nothing. Every write that is made offline comes this way. */
  #knowsOfChanges(): boolean {
    const { context, value } = this.#actor.getSnapshot()
    return context.rescan && restOf(value) === 'offline' && !this.#alarm.courier
  }

  #conditions(): DrainConditions {
    const { gateway, now } = this.#leader
    const heldUntil = gateway.heldUntil()
    return {
      heldForMs: heldUntil && heldUntil - now(),
      mayBeOffline: !!this.#connectivity.obstacle || !!this.#alarm.seemsOffline?.(),
      isHandedOver: this.#handover.isActive,
      hasUnsavedAnswers: this.#dispatcher.hasUnsaved,
    }
  }

  async #recover(recall: boolean): Promise<Claim> {
    await this.#dispatcher.storeUnsaved()
    if (recall) await this.#handover.recall()
    return NOTHING
  }

  async #claim(order: ClaimOrder): Promise<Claim> {
    const leader = this.#leader
    if (order.resumeAuth) await resumeWaiting(leader)
    if (order.wakeUp !== 'none') {
      // Every waiting operation has a time, and a `sync` skips the wait unless the app has asked for it.
      const due =
        order.wakeUp === 'all'
          ? sql`next_attempt_at IS NOT NULL AND (state != 'delayed' OR ${dueAt(leader.now())})`
          : dueAt(leader.now())
      await sweep(leader, due, (draft, context) => sendEvent(draft, context, { type: 'due' }))
    }
    return leader.write((draft) => claim(draft, leader, order, this.#slowRoutes))
  }

  async #park(): Promise<Claim> {
    const error = { category: 'auth', message: 'This account has to sign in again.' } as const
    await sweep(this.#leader, inState('ready'), (draft, context) =>
      sendEvent(draft, context, { type: 'unauthorized', error }),
    )
    return NOTHING
  }

  async #report(work: Promise<Claim>): Promise<void> {
    const { batches, ...report } = await work.catch(() => {
      this.send({ type: 'storageFailed' })
      return NOTHING
    })
    // Dispatch before reporting, so that these requests are queued in the limiter before the machine claims more.
    for (const jobs of batches) void this.#dispatcher.dispatch(jobs)
    this.send({ type: 'claimed', ...report })
  }
}

/**
 * Whether the drain is busy. Requests may still be in flight while it rests, as when one of them has found no network.
 */
function hasWork(snapshot: SnapshotFrom<typeof drainMachine>): boolean {
  return snapshot.status === 'active' && (!snapshot.hasTag('resting') || snapshot.context.unfinished > 0)
}

/** The name of the `resting` substate, which says why the drain is idle, or `undefined` if it is not resting. */
function restOf(value: SnapshotFrom<typeof drainMachine>['value']): string | undefined {
  const running = typeof value === 'object' ? value.running : value
  return typeof running === 'object' && 'resting' in running ? running.resting : undefined
}
