import { dequal } from 'dequal/lite'
import { type Direction, loadStates, remoteMediatorMachine } from 'holdfast/machines'
import { filter, firstValueFrom, type Observable, ReplaySubject, Subscription } from 'rxjs'
import { type Actor, createActor, waitFor } from 'xstate'
import { invalidResponse } from '../model/index.js'
import { CursorExpired, type PullContext } from '../pull/index.js'
import { live, lookedUpBy } from '../query/index.js'
import { touches } from '../storage/index.js'
import { DIRECTIONS, hasKeptPages, reachesEnd } from './layout.js'
import { type List, noteOpened } from './lists.js'
import { Loader } from './loader.js'
import type { LoadState, PagerOptions, PagerState } from './pager-types.js'
import { ListView } from './view.js'

type MediatorOptions = Required<Pick<PagerOptions<unknown>, 'pendingAt' | 'pageSize' | 'maxSize' | 'staleAfterMs'>> & {
  showsUnlisted: boolean
}

/** The most kept pages that one load fetches again when the user is not waiting for a page. */
const MAX_CHECKED_PAGES = 10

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
  /**
   * For each side that the machine is to load, the direction in which the user waits for one more page. The two differ
   * when the user is on the far side of a gap. Without an entry, a load only checks the kept pages that are on screen.
   */
  readonly #awaited: Partial<Record<Direction, Direction>> = {}
  #isOwnRefresh = false
  #running = new AbortController()
  #generation: number | undefined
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

    const topics = [list.model.name, ...lookedUpBy(list.selection)].map((name) => `rows:${name}` as const)
    const changes$ = journal.commits$.pipe(filter((commit) => touches(commit, 'lists', ...topics)))
    const views$ = live([changes$], () => this.#view.update())
    this.#links.add(views$.subscribe({ next: () => this.#viewed(), error: (error) => this.close(error) }))
    this.#links.add(journal.signals$('cleaning-up').subscribe(() => this.#markAsUsed()))
    const close = (): void => this.close()
    lifetime.addEventListener('abort', close)
    this.#links.add(() => lifetime.removeEventListener('abort', close))
  }

  get state$(): Observable<PagerState<unknown>> {
    return this.#states
  }

  async ask(type: 'refresh' | 'retry'): Promise<void> {
    await firstValueFrom(this.#states)
    if (type === 'refresh') this.#view.startsOver = this.#isOwnRefresh = true
    if (!this.#links.closed) this.#actor.send({ type })
    await this.#until(() =>
      type === 'refresh' ? !this.#isLoading('refresh') : this.#actor.getSnapshot().matches('idle'),
    )
  }

  /** Shows one more page: from the database if it has one, and else from the server. */
  async extend(direction: Direction): Promise<void> {
    this.#extending[direction] ??= this.#showNextPage(direction).finally(() => delete this.#extending[direction])
    await this.#extending[direction]
    // A stored page is shown before it is checked with the server, so a slow network does not delay the next page.
    const sides = this.#checkKeptPages()
    await this.#until(() => !sides.some((side) => this.#isLoading(side)))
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

  async #showNextPage(direction: Direction): Promise<void> {
    await firstValueFrom(this.#states)
    const view = this.#view
    if (view.hasMore(direction)) {
      // The user has scrolled on, so the automatic refresh on opening must not take the window back to the first page.
      view.startsOver = this.#isOwnRefresh
      return view.update(direction).then(() => this.#viewed())
    }
    if (view.state && hasKeptPages(view.state, direction) && this.#isAtEnd(direction)) return
    // A gap is filled by loading outwards from the checked pages, whichever side of the gap the user is on.
    const side = (view.hasStored(direction) && DIRECTIONS.find((each) => view.showsUnchecked(each))) || direction
    this.#awaited[side] = direction
    if (!this.#links.closed) this.#actor.send({ type: side })
    const wasRefreshing = this.#isLoading('refresh')
    // An expired cursor turns the load into a refresh.
    await this.#until(() => !this.#isLoading(side) && (wasRefreshing || !this.#isLoading('refresh')))
  }

  /** Asks the machine to load on each side where the window shows kept pages, and returns those sides. */
  #checkKeptPages(): Direction[] {
    const sides = this.#links.closed ? [] : DIRECTIONS.filter((side) => this.#view.showsUnchecked(side))
    for (const side of sides) this.#actor.send({ type: side })
    return sides
  }

  async #load(load: Direction | 'refresh'): Promise<void> {
    this.#running = new AbortController()
    const { signal } = this.#running
    try {
      await (load === 'refresh' ? this.#refresh(signal) : this.#loadSide(load, signal))
      if (!signal.aborted) this.#viewed()
      if (!signal.aborted) this.#actor.send({ type: 'loaded' })
    } catch (error) {
      // After any other failure, `#awaited` stays set, so that `retry` still shows the page that the user asked for.
      if (load !== 'refresh' && (signal.aborted || error instanceof CursorExpired)) delete this.#awaited[load]
      if (signal.aborted) return
      this.#actor.send(
        error instanceof CursorExpired
          ? { type: 'expired' }
          : { type: 'failed', error: invalidResponse(this.#list.model, error) },
      )
    }
  }

  async #refresh(signal: AbortSignal): Promise<void> {
    try {
      await this.#loader.refresh(signal)
      await this.#view.update()
    } finally {
      this.#view.startsOver = this.#isOwnRefresh = false
    }
  }

  async #loadSide(side: Direction, signal: AbortSignal): Promise<void> {
    const view = this.#view
    try {
      for (
        let pages = 0;
        view.state && view.showsUnchecked(side) && (this.#awaited[side] || pages < MAX_CHECKED_PAGES);
        pages++
      ) {
        await this.#loader.extend(view.state, side, signal)
        await view.update()
      }
    } catch (error) {
      // Kept pages must stay readable offline, so a failed check is an error only if the user is waiting for a page.
      if (this.#awaited[side]) throw error
    }

    const direction = this.#awaited[side]
    if (!direction) return
    // Another pager of this list may have fetched the page meanwhile.
    const added =
      view.state && direction === side && !view.hasMore(side) ? await this.#loader.extend(view.state, side, signal) : 0
    await view.update(direction, added || this.#options.pageSize)
    delete this.#awaited[side]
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
    // The list has been removed as expired while this pager was open, as after a jump of the clock. Load it again.
    else if (!state && this.#shown.lastSyncedAt !== undefined) this.#actor.send({ type: 'refresh' })
    this.#show()
    const wasRefreshed = this.#generation !== undefined && this.#generation !== state?.generation
    this.#generation = state?.generation
    if (wasRefreshed) this.#checkKeptPages()
  }

  #open(): void {
    const { state } = this.#view
    const now = this.#services.now()
    const age = now - (state?.lastSyncedAt ?? Number.NEGATIVE_INFINITY)
    const fresh = age >= 0 && age < this.#options.staleAfterMs
    if (fresh) this.#view.startsOver = false
    this.#actor.send({ type: 'opened', fresh })
    this.#markAsUsed()
  }

  #markAsUsed(): void {
    const { journal, now } = this.#services
    // If this write fails, the only effect is that the list expires sooner.
    if (this.#view.state) journal.write((draft) => noteOpened(draft, this.#list, now())).catch(() => {})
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
    if (load === 'refresh' || state.status !== 'not-loading' || !this.#view.state) return state
    return { ...state, endReached: this.#isAtEnd(load) }
  }

  #isAtEnd(direction: Direction): boolean {
    const { state } = this.#view
    return !!state && !this.#view.hasStored(direction) && reachesEnd(state, direction)
  }

  #isLoading(load: Direction | 'refresh'): boolean {
    return this.#loadState(load).status === 'loading'
  }

  /** Waits until `isSo` returns true. Rejects if the pager closes first. */
  async #until(isSo: () => boolean): Promise<void> {
    if (!this.#links.closed) await waitFor(this.#actor, isSo)
  }
}
