import type { LoadState as MachineLoadState } from 'holdfast/machines'
import { defer, type Observable, switchMap } from 'rxjs'
import type { Access } from '../client/access.js'
import type { Model } from '../collections/model.js'
import { HoldfastError } from '../errors.js'
import type { Params } from '../ports/remote.js'
import { type Query, selectionOf } from '../queries/query.js'
import type { Row } from '../queries/row-decoder.js'
import { listOf } from './lists.js'
import { Mediator } from './mediator.js'

/** Where one kind of load stands. */
export type LoadState = MachineLoadState<HoldfastError>

/** Which list a pager shows, and how much of it at once. */
export interface PagerOptions<T> {
  /** Sent to the server. With the account, the collection and the order, they identify the list. */
  params?: Params
  /**
   * The same filter and order, stated locally, so that rows written here or pulled later join the list
   * within its loaded range. Without `orderBy` the server's order stands.
   */
  where?: Query<T>['where']
  orderBy?: Query<T>['orderBy']
  /** Where unconfirmed rows stand while the server has not placed them. Default 'end'. */
  pendingAt?: 'start' | 'end'
  /** Default 30. */
  pageSize?: number
  /** The most listed rows to keep in memory: at least twice `pageSize`. Default: no limit. */
  maxSize?: number
  /** Skip the initial refresh if the list is younger than this. Default 0. */
  staleAfterMs?: number
}

/** The rows in memory, and how loading stands. */
export interface PagerState<T> {
  rows: Row<T>[]
  refresh: LoadState
  prepend: LoadState
  append: LoadState
  lastSyncedAt?: number
}

/** A list that loads page by page. Its promises resolve once state$ shows the result, failure included. */
export interface Pager<T> {
  state$: Observable<PagerState<T>>
  refresh(): Promise<void>
  append(): Promise<void>
  prepend(): Promise<void>
  retry(): Promise<void>
  /** Tells the pager which row is on screen, so that it can prefetch and drop far pages. */
  access(index: number): void
  close(): void
}

export function createPager(
  access: Access,
  model: Model,
  options: PagerOptions<Record<string, unknown>> = {},
): Pager<unknown> {
  const {
    where,
    orderBy,
    pendingAt = 'end',
    pageSize = 30,
    maxSize = Number.POSITIVE_INFINITY,
    staleAfterMs = 0,
  } = options
  const refuse = (problem: string): never => {
    throw new HoldfastError('invalid-config', `${model.name}: ${problem}`)
  }
  if (!Number.isSafeInteger(pageSize) || pageSize < 1) refuse('pageSize must be a whole number, 1 or more.')
  if (!(maxSize >= 2 * pageSize)) refuse('maxSize must be at least twice pageSize.')
  if (pendingAt !== 'start' && pendingAt !== 'end') refuse("pendingAt must be 'start' or 'end'.")

  const params = model.shape.json(options.params ?? {}) as Params
  const list = listOf(model, params, selectionOf(model, { where, orderBy }))
  const isOpen = !!where || !!orderBy || Object.keys(params).length === 0
  const mediator = access.call(
    ({ engine }) => new Mediator(engine, list, { isOpen, pendingAt, pageSize, maxSize, staleAfterMs }),
  )
  // A failure to open is reported by state$, so the calls only have to end.
  const use = (step: (mediator: Mediator) => unknown): Promise<void> => mediator.then(step).then(ignore, ignore)
  void use(ignore)

  return {
    state$: access.stream(() => defer(() => mediator).pipe(switchMap(({ state$ }) => state$))),
    refresh: () => use((mediator) => mediator.ask('refresh')),
    append: () => use((mediator) => mediator.extend('append')),
    prepend: () => use((mediator) => mediator.extend('prepend')),
    retry: () => use((mediator) => mediator.ask('retry')),
    access: (index) => void use((mediator) => mediator.access(index)),
    close: () => void use((mediator) => mediator.close()),
  }
}

function ignore(): void {}
