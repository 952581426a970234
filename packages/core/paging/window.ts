import type { Condition } from '../query/index.js'
import type { ListState } from '../storage/index.js'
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
  conditions: Condition[]
  /** The local conditions say which rows belong, so rows can join that the server has not listed. */
  isOpen: boolean
  pendingAt: 'start' | 'end'
  pageSize: number
  /** The clock when the pager opened. It stands in while the list has never been loaded. */
  openedStamp: number
}
