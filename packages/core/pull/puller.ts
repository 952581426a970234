import { MAX_BACKOFF_MS } from 'holdfast/machines'
import { BehaviorSubject } from 'rxjs'
import { abortable } from '../abortable.js'
import type { Engine } from '../client/engine.js'
import type { Model } from '../collections/model.js'
import { HoldfastError } from '../errors.js'
import type { Params } from '../ports/remote.js'
import type { Alarm } from '../ports/scheduler.js'
import { selectDocuments } from '../storage/documents.js'
import { Pull, type Scope } from './pull.js'
import { Reader } from './reader.js'
import { collectionState, parseScopeName, scopeName } from './sync-state.js'

/** How one call of `pull` behaves. */
export interface PullOptions {
  params?: Params
  /** List every page, although there is a change feed. */
  full?: boolean
  /** Do not join a pull that is under way, which may have missed something, but follow it with one more. */
  fresh?: boolean
  signal?: AbortSignal
}

interface Flight {
  collection: string
  done: Promise<void>
  controller: AbortController
  passengers: number
}

/** Runs each pull once for all who want it, and pulls by itself on starting, on reconnecting and after a failure. */
export class Puller {
  /** The collections that are being pulled. */
  readonly active$ = new BehaviorSubject<string[]>([])
  readonly #engine: Engine
  readonly #alarm: Alarm
  readonly #flights = new Map<string, Flight>()
  /** What the app has pulled since it started, and so wants to keep fresh. */
  readonly #wanted = new Map<string, Scope>()
  readonly #failed = new Map<string, Scope>()
  /** The next wake is for more than the failed pulls. */
  #isBehind = true

  constructor(engine: Engine) {
    this.#engine = engine
    this.#alarm = engine.scheduler.start((reason) => void this.#wake(reason === 'hint').catch(() => {}), {
      account: engine.account,
      job: 'pull',
    })
    this.#alarm.set(0)
    engine.journal.signals$('auth-resumed').subscribe(() => {
      this.#isBehind = true
      this.#alarm.set(0)
    })
    engine.lifetime.addEventListener('abort', () => {
      this.#alarm.stop()
      for (const { controller } of this.#flights.values()) controller.abort(engine.lifetime.reason)
    })
  }

  async pull(model: Model, { params = {}, full = false, fresh, signal }: PullOptions = {}): Promise<void> {
    signal?.throwIfAborted()
    const scope = { model, params: model.shape.json(params) as Params, full: full && model.remote.hasFeed }
    const name = `${scopeName(model.name, scope.params)}${scope.full}`
    if (!scope.full) this.#wanted.set(name, scope)
    const earlier = this.#flights.get(name)
    if (earlier && (fresh || earlier.controller.signal.aborted))
      await abortable(
        earlier.done.catch(() => {}),
        signal,
      )
    this.#engine.lifetime.throwIfAborted()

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
    const { models, lifetime } = this.#engine
    const plain = [...models.values()].filter(({ remote }) => !remote.hasFeed)
    const stale = plain.map((model) => new Reader(this.#engine, model, lifetime).rereadStale())
    await abortable(Promise.allSettled([...stale, this.#pullAll(await this.#feeds(), { signal, fresh: true })]), signal)
  }

  #takeOff(name: string, scope: Scope): Flight {
    const controller = new AbortController()
    const announce = (): void => this.active$.next([...this.#flights.values()].map(({ collection }) => collection))
    this.#failed.delete(name)
    const done = new Pull(this.#engine, scope, controller.signal)
      .run()
      .catch((error) => {
        if (isTransient(error)) void this.#retryLater(name, scope).catch(() => {})
        throw error
      })
      .finally(() => {
        this.#flights.delete(name)
        announce()
      })
    const flight = { collection: scope.model.name, done, controller, passengers: 0 }
    this.#flights.set(name, flight)
    announce()
    return flight
  }

  async #retryLater(name: string, scope: Scope): Promise<void> {
    const { journal, now } = this.#engine
    this.#failed.set(name, scope)
    const state = await journal.inspect((draft) => draft.document(collectionState(scope.model.name)))
    const waitMs = (state?.nextAttemptAt ?? 0) - now()
    // A time that has passed means that the failure could not be stored, as on a full disk.
    this.#alarm.set(waitMs > 0 ? waitMs : MAX_BACKOFF_MS)
  }

  async #wake(isHint: boolean): Promise<void> {
    const isBehind = isHint || this.#isBehind
    this.#isBehind = false
    const wanted = isHint ? [...this.#wanted.values()] : []
    await this.#pullAll([...this.#failed.values(), ...wanted, ...(isBehind ? await this.#feeds() : [])], {
      fresh: isHint,
    })
  }

  async #pullAll(scopes: Scope[], options: PullOptions): Promise<void> {
    const distinct = new Map(
      scopes.map((scope) => [`${scopeName(scope.model.name, scope.params)}${scope.full}`, scope]),
    )
    await Promise.allSettled(
      [...distinct.values()].map(({ model, ...scope }) => this.pull(model, { ...scope, ...options })),
    )
  }

  /** Each feed, with the parameters that it has been followed with, or else with none. */
  async #feeds(): Promise<Scope[]> {
    const models = [...this.#engine.models.values()].filter(({ remote }) => remote.hasFeed)
    if (models.length === 0) return []
    const [documents = []] = await this.#engine.journal.read(selectDocuments('sync_state'))
    const stored = documents.map(({ name }) => parseScopeName(String(name)))
    return models.flatMap((model) => {
      const known = stored.flatMap(([collection, params]) => (collection === model.name && params ? [params] : []))
      return (known.length > 0 ? known : [{}]).map((params) => ({ model, params, full: false }))
    })
  }
}

function isTransient(error: unknown): boolean {
  if (!(error instanceof HoldfastError) || error.code !== 'request-failed') return false
  const { httpStatus = 0 } = error
  return httpStatus < 400 || httpStatus >= 500 || [408, 425, 429].includes(httpStatus)
}
