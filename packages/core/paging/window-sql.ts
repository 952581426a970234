import type { Condition } from '../queries/query.js'
import { fieldOf, orderSql, VISIBLE_ROW, visibleIn } from '../queries/query-sql.js'
import { inCollection } from '../storage/rows-table.js'
import { all, raw, type Sql, sql } from '../storage/sql.js'
import type { List, ListState } from './lists.js'

/** The stretch of a list's positions that is in memory. */
export interface Window {
  first: number
  last: number
}

export interface WindowQuery {
  list: List
  state: ListState | undefined
  window: Window
  conditions: Condition[]
  /** The local conditions say which rows belong, so rows can join that the server has not listed. */
  isOpen: boolean
  pendingAt: 'start' | 'end'
  /** The clock when the pager opened. It stands in while the list has never been loaded. */
  openedStamp: number
}

/** Made here, and not yet placed by the server: unconfirmed, or confirmed without a copy to say where it goes. */
const UNPLACED = raw(`((copy IS NULL AND status IS NOT NULL) OR (stale IS NOT NULL AND created_stamp IS NOT NULL))`)

/** The statements whose rows, one after the other, are the window's rows. */
export function selectWindow(query: WindowQuery): Sql[] {
  const { list, window, conditions, isOpen, pendingAt } = query
  const { name } = list.document
  const { order } = list.selection
  const belongs = visibleIn(list.model.name, conditions)
  const atStart = pendingAt === 'start'

  const members = sql`SELECT rows.*, position FROM list_members CROSS JOIN rows ON key = member
    WHERE list = ${name} AND position BETWEEN ${window.first} AND ${window.last} AND ${belongs}`
  const joiners = sql`SELECT *, NULL FROM rows WHERE ${belongs} AND NOT ${UNPLACED} AND ${joining(query)}`
  const ties = raw(atStart ? 'position NULLS FIRST, seq DESC' : 'position NULLS LAST, seq')
  const placed = sql`SELECT ${VISIBLE_ROW} FROM (${isOpen ? sql`${members} UNION ALL ${joiners}` : members}) ORDER BY ${orderSql(order, ties)}`
  if (!isOpen) return [placed]

  const unplaced = sql`SELECT ${VISIBLE_ROW}
    FROM (SELECT key AS own FROM outbox WHERE kind = 'create' AND ${inCollection(list.model.name)}
      UNION SELECT key FROM rows WHERE ${inCollection(list.model.name)} AND stale = 1) CROSS JOIN rows ON key = own
    WHERE ${belongs} AND ${UNPLACED} AND NOT EXISTS (SELECT 1 FROM list_members WHERE member = key AND list = ${name})
    ORDER BY seq ${raw(atStart ? 'DESC' : 'ASC')}`
  return atStart ? [unplaced, placed] : [placed, unplaced]
}

/** Rows that the server has told us about since the list's refresh, and that fall inside the window. */
function joining({ list, state, window, openedStamp }: WindowQuery): Sql {
  const { name } = list.document
  const membership = (more: Sql): Sql =>
    sql`NOT EXISTS (SELECT 1 FROM list_members WHERE member = key AND list = ${name} AND ${more})`
  const isStranger = membership(raw('TRUE'))
  const hasStart = !!state && state.cursors.prepend === undefined && window.first <= state.low
  const hasEnd = !!state && state.cursors.append === undefined && window.last >= state.high
  const [first] = list.selection.order

  if (state && hasStart && hasEnd) return sql`stamp > ${state.stamp} AND ${isStranger}`
  // Without an order, a pulled row could belong on any page. Only those made here have an obvious place.
  if (!state || !first) return sql`created_stamp > ${state?.stamp ?? openedStamp} AND ${isStranger}`

  const [field, direction] = first
  const inWindow = sql`position BETWEEN ${window.first} AND ${window.last}`
  const edge = (which: 'ASC' | 'DESC'): Sql =>
    sql`(SELECT rank FROM list_members WHERE list = ${name} AND ${inWindow} AND rank IS NOT NULL ORDER BY position ${raw(which)} LIMIT 1)`
  const [after, before] = direction === 'asc' ? ['>=', '<='] : ['<=', '>=']
  return all([
    sql`stamp > ${state.stamp}`,
    // A member from outside the window joins only if its sort value has moved it.
    membership(sql`(${inWindow} OR rank IS ${fieldOf(field)})`),
    ...(hasStart ? [] : [sql`${fieldOf(field)} ${raw(after)} ${edge('ASC')}`]),
    ...(hasEnd ? [] : [sql`${fieldOf(field)} ${raw(before)} ${edge('DESC')}`]),
  ])
}
