import { dequal } from 'dequal/lite'
import { type Direction, loadStates, remoteMediatorMachine } from 'holdfast/machines'
import { filter, firstValueFrom, type Observable, ReplaySubject, Subscription } from 'rxjs'
import { type Actor, createActor, waitFor } from 'xstate'
import { invalidResponse } from '../model/index.js'
import { CursorExpired, type PullContext } from '../pull/index.js'
import { live } from '../query/index.js'
import { touches } from '../storage/index.js'
import { type List, noteOpened } from './lists.js'
import { Loader } from './loader.js'
import type { LoadState, PagerOptions, PagerState } from './pager-types.js'
import { ListView } from './view.js'

type MediatorOptions = Required<Pick<PagerOptions<unknown>, 'pendingAt' | 'pageSize' | 'maxSize' | 'staleAfterMs'>> & {
  isOpen: boolean
}

/** An open pager: it runs the remote mediator machine, and joins its load states to the rows from the database. */
export class Mediator {
  readonly #services: PullContext
  readonly #list: List
  readonly #options: MediatorOptions
  readonly #view: ListView
  readonly #loader: Loader
  readonly #actor: Actor<typeof remoteMediatorMachine>
  readonly #states = new ReplaySubject<PagerState<unknown>>(1)
  readonly #links = new Subscription()
  readonly #extending: Partial<Record<Direction, Promise<void>>> = {}
  #running = new AbortController()
  #shown: PagerState<unknown> | undefined

  constructor(services: PullContext, list: List, options: MediatorOptions) {
    const { journal, lifetime } = services
    this.#services = services
    this.#list = list
    this.#options = options
    this.#view = new ListView(journal, list, options)
    this.#loader = new Loader(services, list, options.pageSize)
    const machine = remoteMediatorMachine.provide({
      actions: { load: (_, { load }) => void this.#load(load), cancel: () => this.#running.abort() },
    })
    this.#actor = createActor(machine).start()
    this.#actor.subscribe(({ value }) => {
      services.emit({ type: 'pager-changed', collection: list.model.name, state: value })
      if (this.#shown) this.#show()
    })

    const changes$ = journal.commits$.pipe(filter((commit) => touches(commit, 'lists', `rows:${list.model.name}`)))
    const views$ = live([changes$], () => this.#view.update())
    this.#links.add(views$.subscribe({ next: () => this.#viewed(), error: (error) => this.close(error) }))
    const close = (): void => this.close()
    lifetime.addEventListener('abort', close)
    this.#links.add(() => lifetime.removeEventListener('abort', close))
  }

  get state$(): Observable<PagerState<unknown>> {
    return this.#states
  }

  async ask(type: 'refresh' | 'retry'): Promise<void> {
    await firstValueFrom(this.#states)
    if (!this.#links.closed) this.#actor.send({ type })
    await this.#until(() =>
      type === 'refresh' ? !this.#isLoading('refresh') : this.#actor.getSnapshot().matches('idle'),
    )
  }

  /** Shows one more page: from the database if it has one, and else from the server. */
  extend(direction: Direction): Promise<void> {
    const extend = async (): Promise<void> => {
      await firstValueFrom(this.#states)
      if (this.#view.hasMore(direction)) return this.#view.update(direction).then(() => this.#viewed())
      if (!this.#links.closed) this.#actor.send({ type: direction })
      const wasRefreshing = this.#isLoading('refresh')
      // An expired cursor turns the load into a refresh.
      await this.#until(() => !this.#isLoading(direction) && (wasRefreshing || !this.#isLoading('refresh')))
    }
    this.#extending[direction] ??= extend().finally(() => delete this.#extending[direction])
    return this.#extending[direction]
  }

  async access(index: number): Promise<void> {
    const distance = Math.ceil(this.#options.pageSize / 2)
    const nearEnd = index >= this.#view.rows.length - distance
    await Promise.all([nearEnd && this.extend('append'), index < distance && this.extend('prepend')])
  }

  close(error?: unknown): void {
    this.#links.unsubscribe()
    this.#running.abort()
    this.#actor.stop()
    if (error) this.#states.error(error)
    else this.#states.complete()
  }

  async #load(load: Direction | 'refresh'): Promise<void> {
    this.#running = new AbortController()
    const { signal } = this.#running
    try {
      await (load === 'refresh'
        ? this.#loader.refresh(signal).then(() => this.#view.update())
        : this.#grow(load, signal))
      if (!signal.aborted) this.#viewed()
      if (!signal.aborted) this.#actor.send({ type: 'loaded' })
    } catch (error) {
      if (signal.aborted) return
      this.#actor.send(
        error instanceof CursorExpired
          ? { type: 'expired' }
          : { type: 'failed', error: invalidResponse(this.#list.model, error) },
      )
    }
  }

  async #grow(direction: Direction, signal: AbortSignal): Promise<void> {
    const { state } = this.#view
    // Another pager of this list may have fetched the page meanwhile.
    const added = state && !this.#view.hasMore(direction) ? await this.#loader.extend(state, direction, signal) : 0
    await this.#view.update(direction, added || this.#options.pageSize)
  }

  /** Tells the machine what the view has found. */
  #viewed(): void {
    if (this.#links.closed) return
    const { state } = this.#view
    const ended = {
      append: !!state && state.cursors.append === undefined,
      prepend: !!state && state.cursors.prepend === undefined,
    }
    if (!dequal(ended, this.#actor.getSnapshot().context.ended)) this.#actor.send({ type: 'endsChanged', ended })
    if (!this.#shown) this.#open()
    // The list has been collected under us, as after a jump of the clock.
    else if (!state && this.#shown.lastSyncedAt !== undefined) this.#actor.send({ type: 'refresh' })
    this.#show()
  }

  #open(): void {
    const { state } = this.#view
    const now = this.#services.now()
    const age = now - (state?.lastSyncedAt ?? Number.NEGATIVE_INFINITY)
    this.#actor.send({ type: 'opened', fresh: age >= 0 && age < this.#options.staleAfterMs })
    // If this is not stored, the list is only collected sooner.
    if (state) this.#services.journal.write((draft) => noteOpened(draft, this.#list, now)).catch(() => {})
  }

  #show(): void {
    const { rows, state } = this.#view
    const loads = {
      refresh: this.#loadState('refresh'),
      prepend: this.#loadState('prepend'),
      append: this.#loadState('append'),
    }
    const { rows: shownRows, ...shown } = this.#shown ?? {}
    const next = { ...loads, lastSyncedAt: state?.lastSyncedAt }
    if (rows === shownRows && dequal(next, shown)) return
    this.#shown = { rows, ...next }
    this.#states.next(this.#shown)
  }

  #loadState(load: Direction | 'refresh'): LoadState {
    const state = loadStates(this.#actor.getSnapshot())[load] as LoadState
    const hasMore = load !== 'refresh' && this.#view.hasMore(load)
    return state.status === 'not-loading' && hasMore ? { ...state, endReached: false } : state
  }

  #isLoading(load: Direction | 'refresh'): boolean {
    return this.#loadState(load).status === 'loading'
  }

  /** Rejects if the pager closes first. */
  async #until(isSo: () => boolean): Promise<void> {
    if (!this.#links.closed) await waitFor(this.#actor, isSo)
  }
}
