import type { Direction } from 'holdfast/machines'
import {
  BehaviorSubject,
  filter,
  firstValueFrom,
  map,
  type Observable,
  ReplaySubject,
  type Subscription,
  switchMap,
} from 'rxjs'
import { rowsReading, type Selection, watchReading } from '../query/index.js'
import type { Journal } from '../storage/index.js'
import type { PagerState } from './pager-types.js'

/**
 * Takes the mediator's place for a `local()` collection. With no server to load from, a page only raises a query's
 * limit.
 */
export class LocalPages {
  readonly state$ = new ReplaySubject<PagerState<unknown>>(1)
  readonly #limit$: BehaviorSubject<number>
  readonly #pageSize: number
  readonly #subscription: Subscription
  #shownLimit = 0

  constructor(journal: Journal, selection: Selection, pageSize: number) {
    this.#pageSize = pageSize
    this.#limit$ = new BehaviorSubject(pageSize)
    // One row more than is shown tells whether the end has been reached.
    const watch = (limit: number): Observable<PagerState<unknown>> =>
      watchReading(journal, () => rowsReading(journal, { ...selection, limit: limit + 1 })).pipe(
        map((rows) => {
          this.#shownLimit = limit
          return {
            rows: rows.slice(0, limit),
            refresh: { status: 'not-loading', endReached: false },
            prepend: { status: 'not-loading', endReached: true },
            append: { status: 'not-loading', endReached: rows.length <= limit },
          }
        }),
      )
    this.#subscription = this.#limit$.pipe(switchMap(watch)).subscribe(this.state$)
  }

  /** There is nothing to refresh or retry, so this only waits for the rows. */
  async ask(): Promise<void> {
    await firstValueFrom(this.state$)
  }

  async extend(direction: Direction): Promise<void> {
    const { rows, append } = await firstValueFrom(this.state$)
    if (direction === 'prepend' || (append.status === 'not-loading' && append.endReached)) return
    const limit = rows.length + this.#pageSize
    if (limit > this.#limit$.value) this.#limit$.next(limit)
    await firstValueFrom(this.state$.pipe(filter(() => this.#shownLimit >= limit)))
  }

  async access(index: number): Promise<void> {
    if (index >= this.#shownLimit - Math.ceil(this.#pageSize / 2)) await this.extend('append')
  }

  close(): void {
    this.#subscription.unsubscribe()
    this.state$.complete()
  }
}
