import { Subject } from 'rxjs'
import { RequestLimiter } from '../http/index.js'
import { abortable, invalidResponse, type Model, type Params, type ServerId } from '../model/index.js'
import { type FeedState, parseScopeName, scopeName, selectDocuments } from '../storage/index.js'
import { KnownPages } from './known-pages.js'
import type { PullContext, PullScope } from './pull-context.js'
import { PullRunner } from './pull-runner.js'
import { PullTimers } from './pull-timers.js'
import { Reader } from './reader.js'
import { retryKept } from './skipped.js'

/** How one call of `pull` behaves. */
export interface PullOptions {
  params?: Params
  /** List every page although there is a change feed, and read each row that the list lacks. */
  full?: boolean
  /** Do not join a pull that is already running, since it may have missed a change. Run one more after it. */
  fresh?: boolean
  signal?: AbortSignal
}

/**
 * How many of the app's latest pulls the client repeats automatically. Each search is a separate pull, so a limit is
 * needed.
 */
const MAX_REMEMBERED = 20
/** A row is stale after a read that lagged or failed. It is read again this much later, to let the server catch up. */
const REREAD_MS = 10_000

/** Keeps one pull machine for each collection and set of parameters, and starts the automatic pulls. */
export class Puller {
  /** Emits when a pull has started or ended. */
  readonly activity$ = new Subject<void>()
  readonly #services: PullContext
  readonly #timers: PullTimers
  readonly #slots: RequestLimiter
  readonly #runners = new Map<string, PullRunner>()
  /** The app's latest pulls, oldest first. They are kept fresh, and tried again after a failure. */
  readonly #remembered = new Map<string, PullScope>()
  /** The names of the feeds that the client last chose to follow by itself. */
  #followed = new Set<string>()
  /** Each collection's `retryKept` call. It runs only once, because the schema cannot change while the app runs. */
  readonly #keptRetries = new Map<Model, Promise<void>>()

  constructor(services: PullContext) {
    const { journal, lifetime, concurrency } = services
    this.#services = { ...services, knownPages: new KnownPages(journal, services.models) }
    this.#slots = new RequestLimiter(concurrency)
    const timers = new PullTimers(services, () => void this.#refreshAll().catch(() => {}))
    this.#timers = timers
    timers.set('start', 0, () => this.#pullAll([], {}))
    journal.signals$('auth-resumed').subscribe(() => timers.set('sign-in', 0, () => this.#refreshAll()))
    journal.commits$.subscribe(({ leftStale }) => {
      if (leftStale && !timers.has('stale rows')) timers.set('stale rows', REREAD_MS, () => this.#rereadStale([]))
    })
    const stop = (): void => {
      timers.stop()
      for (const runner of this.#runners.values()) runner.cancel(lifetime.reason)
    }
    if (lifetime.aborted) stop()
    else lifetime.addEventListener('abort', stop)
  }

  /** The collections that are being pulled. */
  get active(): string[] {
    return [...this.#runners.values()].filter(({ isActive }) => isActive).map(({ scope }) => scope.model.name)
  }

  async pull(model: Model, { params = {}, full = false, ...options }: PullOptions = {}): Promise<void> {
    options.signal?.throwIfAborted()
    const scope = { model, params: model.shape.json(params) as Params, full }
    this.#remember(scope)
    await this.#runnerOf(scope).pull(options, true)
  }

  /** Reads one row, and stores what the server says of it. */
  async pullRow(model: Model, id: ServerId): Promise<void> {
    const reader = new Reader(this.#services, model, this.#services.lifetime)
    const failure = await reader.readOne(id)
    if (failure || reader.skipped.reason) throw failure ?? invalidResponse(model, reader.skipped.reason)
  }

  /** Follows the change feeds, and reads the rows that are known to be stale. A failure shows in the status. */
  catchUp(signal?: AbortSignal): Promise<void> {
    return abortable(this.#pullAll([], { signal, fresh: true }), signal)
  }

  /**
   * Repeats the remembered pulls after a reconnection, a return to the foreground or a sign-in. A `full` pull is
   * repeated as full only if it is waiting for a retry.
   */
  #refreshAll(): Promise<void> {
    const wanted = [...this.#remembered.values()]
    return this.#pullAll(
      wanted.map((scope) => ({ ...scope, full: scope.full && this.#timers.has(nameOf(scope)) })),
      { fresh: true },
    )
  }

  /**
   * Pulls the `wanted` scopes and the feeds. Each pull ends by reading its collection's stale rows. The stale rows of
   * the other collections are read here.
   */
  async #pullAll(wanted: PullScope[], options: Pick<PullOptions, 'fresh' | 'signal'>): Promise<void> {
    const feeds = await this.#feeds()
    this.#followed = new Set(feeds.map(nameOf))
    const scopes = [...new Map([...wanted, ...feeds].map((scope) => [nameOf(scope), scope])).values()]
    const pulls = scopes.map(async (scope) => this.#runnerOf(scope).pull(options, false))
    await Promise.allSettled([this.#rereadStale(scopes.map(({ model }) => model)), ...pulls])
  }

  async #rereadStale(except: Model[]): Promise<void> {
    const { models, lifetime } = this.#services
    const others = [...models.values()].filter((model) => !except.includes(model))
    await Promise.allSettled(others.map((model) => new Reader(this.#services, model, lifetime).rereadStale()))
  }

  /**
   * The feeds to follow automatically: the latest ones with parameters that the app asked for, and each collection's
   * feed without parameters, unless the app has only pulled that collection with parameters.
   */
  async #feeds(): Promise<PullScope[]> {
    const models = [...this.#services.models.values()].filter(({ remote }) => remote.hasFeed)
    if (models.length === 0) return []
    const [documents = []] = await this.#services.journal.read(selectDocuments('sync_state'))
    const stored = documents.flatMap(({ name, value }) => {
      const [collection, params] = parseScopeName(String(name))
      const model = models.find((each) => each.name === collection)
      const { askedAt = 0 }: FeedState = JSON.parse(String(value))
      return model && params ? [{ model, params, full: false, askedAt, isPlain: Object.keys(params).length === 0 }] : []
    })
    const latest = stored
      .filter(({ isPlain }) => !isPlain)
      .sort((one, other) => other.askedAt - one.askedAt)
      .slice(0, MAX_REMEMBERED)
    const plain = models.filter((model) => {
      const own = stored.filter((feed) => feed.model === model)
      return !model.remote.listNeedsParams && (own.length === 0 || own.some(({ isPlain }) => isPlain))
    })
    return [...plain.map((model) => ({ model, params: {}, full: false })), ...latest]
  }

  #remember(scope: PullScope): void {
    this.#remembered.delete(nameOf(scope))
    this.#remembered.set(nameOf(scope), scope)
    const [oldest = ''] = this.#remembered.keys()
    if (this.#remembered.size <= MAX_REMEMBERED) return
    this.#remembered.delete(oldest)
    this.#dropIfUnwanted(oldest)
  }

  #runnerOf(scope: PullScope): PullRunner {
    this.#services.lifetime.throwIfAborted()
    const name = nameOf(scope)
    const runner: PullRunner =
      this.#runners.get(name) ??
      new PullRunner({
        services: this.#services,
        scope,
        slots: this.#slots,
        prepare: () => this.#retryKept(scope.model),
        schedule: (delayMs) => this.#timers.set(name, delayMs, async () => this.#runnerOf(scope).pull({}, false)),
        onChange: () => {
          this.#dropIfUnwanted(name)
          this.activity$.next()
        },
      })
    this.#runners.set(name, runner)
    return runner
  }

  /** Removes a runner, unless it is active or is backing off for a pull that is still remembered or followed. */
  #dropIfUnwanted(name: string): void {
    const runner = this.#runners.get(name)
    if (!runner || runner.isActive || (!runner.isIdle && (this.#remembered.has(name) || this.#followed.has(name))))
      return
    this.#runners.delete(name)
    if (!runner.isIdle) runner.cancel()
  }

  #retryKept(model: Model): Promise<void> {
    const forget = (error: unknown): never => {
      this.#keptRetries.delete(model)
      throw error
    }
    const retry =
      this.#keptRetries.get(model) ??
      (model.remote.hasFeed ? retryKept(this.#services, model).catch(forget) : Promise.resolve())
    this.#keptRetries.set(model, retry)
    return retry
  }
}

function nameOf({ model, params, full }: PullScope): string {
  return `${scopeName(model.name, params)}${full}`
}
