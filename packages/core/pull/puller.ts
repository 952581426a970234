import { MAX_BACKOFF_MS } from 'holdfast/machines'
import { Subject } from 'rxjs'
import { type Alarm, abortable, HoldfastError, type Model, type Params, type WakeReason } from '../model/index.js'
import { collectionState, parseScopeName, scopeName, selectDocuments } from '../storage/index.js'
import { runPull, type Scope } from './pull.js'
import type { PullContext } from './pull-context.js'
import { Reader } from './reader.js'

/** How one call of `pull` behaves. */
export interface PullOptions {
  params?: Params
  /** List every page, although there is a change feed. */
  full?: boolean
  /** Do not join a pull that is under way, which may have missed something, but follow it with one more. */
  fresh?: boolean
  signal?: AbortSignal
}

/** Every search is a scope of its own, and not all of them can be repeated on each return to the foreground. */
const MAX_WANTED = 20
/** A row is stale after a read that lagged or failed. It is read again this much later, to let the server catch up. */
const REREAD_MS = 10_000

interface Flight {
  collection: string
  done: Promise<void>
  controller: AbortController
  passengers: number
}

/** Runs each pull once for all who want it, and pulls by itself on starting, on reconnecting and after a failure. */
export class Puller {
  /** A pull has started or ended. */
  readonly activity$ = new Subject<void>()
  readonly #services: PullContext
  readonly #alarm: Alarm
  readonly #flights = new Map<string, Flight>()
  /** What the app has pulled most recently, and so wants to keep fresh. */
  readonly #wanted = new Map<string, Scope>()
  readonly #failed = new Map<string, Scope>()
  /** What the alarm is for, beside the pulls that failed. */
  #owed: 'feeds' | 'everything' | undefined = 'feeds'
  #isAlarmSet = true
  #hasStaleRows = true

  constructor(services: PullContext) {
    const { scheduler, account, journal, lifetime } = services
    this.#services = services
    this.#alarm = scheduler.start((reason) => void this.#wake(reason).catch(() => {}), { account, job: 'pull' })
    this.#alarm.set(0)
    journal.signals$('auth-resumed').subscribe(() => {
      this.#owed = 'everything'
      this.#setAlarm(0)
    })
    journal.commits$.subscribe(({ leftStale }) => {
      if (!leftStale) return
      this.#hasStaleRows = true
      if (!this.#isAlarmSet) this.#setAlarm(REREAD_MS)
    })
    const stop = (): void => {
      this.#alarm.stop()
      for (const { controller } of this.#flights.values()) controller.abort(lifetime.reason)
    }
    if (lifetime.aborted) stop()
    else lifetime.addEventListener('abort', stop)
  }

  /** The collections that are being pulled. */
  get active(): string[] {
    return [...this.#flights.values()].map(({ collection }) => collection)
  }

  async pull(model: Model, { params = {}, full = false, fresh, signal }: PullOptions = {}): Promise<void> {
    signal?.throwIfAborted()
    const scope = { model, params: model.shape.json(params) as Params, full: full && model.remote.hasFeed }
    const name = nameOf(scope)
    if (!scope.full) this.#want(name, scope)
    const earlier = this.#flights.get(name)
    if (earlier && (fresh || earlier.controller.signal.aborted))
      await abortable(
        earlier.done.catch(() => {}),
        signal,
      )
    this.#services.lifetime.throwIfAborted()

    const flight = this.#flights.get(name) ?? this.#takeOff(name, scope)
    flight.passengers++
    try {
      await abortable(flight.done, signal)
    } finally {
      if (--flight.passengers === 0) flight.controller.abort()
    }
  }

  /** Follows every change feed, and reads the rows that are known to be stale. A failure shows in the status. */
  async catchUp(signal?: AbortSignal): Promise<void> {
    await abortable(this.#pullAll(await this.#feeds(), { signal, fresh: true }, true), signal)
  }

  #setAlarm(delayMs: number): void {
    this.#isAlarmSet = true
    this.#alarm.set(delayMs)
  }

  #takeOff(name: string, scope: Scope): Flight {
    const controller = new AbortController()
    this.#failed.delete(name)
    const done = runPull(this.#services, scope, controller.signal)
      .catch((error) => {
        if (isTransient(error) || (!controller.signal.aborted && this.#services.gateway.heldUntil()))
          void this.#retryLater(name, scope).catch(() => {})
        throw error
      })
      .finally(() => {
        this.#flights.delete(name)
        this.activity$.next()
      })
    const flight = { collection: scope.model.name, done, controller, passengers: 0 }
    this.#flights.set(name, flight)
    this.activity$.next()
    return flight
  }

  async #retryLater(name: string, scope: Scope): Promise<void> {
    const { journal, now } = this.#services
    this.#failed.set(name, scope)
    const state = await journal.inspect((draft) => draft.document(collectionState(scope.model.name)))
    const waitMs = (state?.nextAttemptAt ?? 0) - now()
    // A time that has passed means that the failure could not be stored, as on a full disk.
    this.#setAlarm(waitMs > 0 ? waitMs : MAX_BACKOFF_MS)
  }

  async #wake(reason: WakeReason): Promise<void> {
    const owed = reason === 'hint' ? 'everything' : this.#owed
    const rereads = this.#hasStaleRows || reason === 'hint'
    this.#owed = undefined
    this.#hasStaleRows = false
    if (reason === 'due') this.#isAlarmSet = false
    const wanted = owed === 'everything' ? [...this.#wanted.values()] : []
    const scopes = [...this.#failed.values(), ...wanted, ...(owed ? await this.#feeds() : [])]
    await this.#pullAll(scopes, { fresh: owed === 'everything' }, rereads)
  }

  #want(name: string, scope: Scope): void {
    this.#wanted.delete(name)
    this.#wanted.set(name, scope)
    const [oldest = name] = this.#wanted.keys()
    if (this.#wanted.size > MAX_WANTED) this.#wanted.delete(oldest)
  }

  /** A pull ends by reading its collection's stale rows. With `rereads`, those of the other collections are read too. */
  async #pullAll(scopes: Scope[], options: PullOptions, rereads: boolean): Promise<void> {
    const { models, lifetime } = this.#services
    const distinct = new Map(scopes.map((scope) => [nameOf(scope), scope]))
    const others = rereads ? [...models.values()].filter((model) => !scopes.some((scope) => scope.model === model)) : []
    await Promise.allSettled([
      ...others.map((model) => new Reader(this.#services, model, lifetime).rereadStale()),
      ...[...distinct.values()].map(({ model, ...scope }) => this.pull(model, { ...scope, ...options })),
    ])
  }

  /** Each feed, with the parameters that it has been followed with, or else with none. */
  async #feeds(): Promise<Scope[]> {
    const models = [...this.#services.models.values()].filter(({ remote }) => remote.hasFeed)
    if (models.length === 0) return []
    const [documents = []] = await this.#services.journal.read(selectDocuments('sync_state'))
    const stored = documents.map(({ name }) => parseScopeName(String(name)))
    return models.flatMap((model) => {
      const known = stored.flatMap(([collection, params]) => (collection === model.name && params ? [params] : []))
      return (known.length > 0 ? known : [{}]).map((params) => ({ model, params, full: false }))
    })
  }
}

function nameOf({ model, params, full }: Scope): string {
  return `${scopeName(model.name, params)}${full}`
}

function isTransient(error: unknown): boolean {
  if (!(error instanceof HoldfastError) || error.code !== 'request-failed') return false
  const { httpStatus = 0 } = error
  return httpStatus < 400 || httpStatus >= 500 || [408, 425, 429].includes(httpStatus)
}
