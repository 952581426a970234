import type { LoadState as MachineLoadState } from 'holdfast/machines'
import type { Observable } from 'rxjs'
import type { HoldfastError, Params, Row } from '../model/index.js'
import type { Query } from '../query/index.js'

/** Where one kind of load stands. */
export type LoadState = MachineLoadState<HoldfastError>

/** Which list a pager shows, and how much of it at once. */
export interface PagerOptions<T> {
  /** Sent to the server. With the account, the collection and the order, they identify the list. */
  params?: Params
  /**
   * The same filter as in `params`, stated locally. With `where` and `orderBy`, rows that are written here or pulled
   * later can appear within the list's loaded range. Without `orderBy`, the server's order is used.
   */
  where?: Query<T>['where']
  orderBy?: Query<T>['orderBy']
  /** Where unconfirmed rows are shown until the server has given them a position. Default 'end'. */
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
