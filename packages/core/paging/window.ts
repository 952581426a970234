import type { ListState, Sql } from '../storage/index.js'
import type { List } from './lists.js'

/** The stretch of a list's positions that is in memory. */
export interface ListWindow {
  first: number
  last: number
}

/** All that decides which rows a pager shows. */
export interface WindowQuery {
  list: List
  state: ListState | undefined
  window: ListWindow
  /** Matches the visible rows for which the list's `where` holds. */
  belongs: Sql
  /**
   * Whether rows that the server has not listed may appear. That needs `where` or `orderBy`, or a list without
   * `params`.
   */
  showsUnlisted: boolean
  pendingAt: 'start' | 'end'
  pageSize: number
  /** The commit number when the pager opened. It is used in place of `state.stamp` until the list has been loaded. */
  openedStamp: number
}
