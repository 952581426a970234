import { orderSql, VISIBLE_ROW } from '../query/index.js'
import { inCollection, raw, type Sql, sql } from '../storage/index.js'
import { inWindow, joining, notListed } from './joining.js'
import type { WindowQuery } from './window.js'

/**
 * Matches rows created on this device that have no position yet: they are unconfirmed, or confirmed but still stale.
 */
const UNPLACED = raw(`((copy IS NULL AND status IS NOT NULL) OR (stale IS NOT NULL AND created_stamp IS NOT NULL))`)

/** The statements whose rows, one after the other, are the window's rows. */
export function selectWindow(query: WindowQuery): Sql[] {
  const { list, state, window, belongs, showsUnlisted, pendingAt } = query
  const { name } = list.document
  const { order } = list.selection
  const atStart = pendingAt === 'start'

  const members = sql`SELECT rows.*, position FROM list_members CROSS JOIN rows ON key = member
    WHERE list = ${name} AND ${inWindow(query)} AND ${belongs}`
  const joiners = sql`SELECT *, NULL FROM rows WHERE ${belongs} AND NOT ${UNPLACED} AND ${joining(query)}`
  const ties = raw(atStart ? 'position NULLS FIRST, seq DESC' : 'position NULLS LAST, seq')
  const placed = sql`SELECT ${VISIBLE_ROW} FROM (${showsUnlisted ? sql`${members} UNION ALL ${joiners}` : members}) ORDER BY ${orderSql(order, ties)}`
  // Unplaced rows are shown at an end of the first page or beyond it, so they leave the window when that end does.
  const start = state?.firstPageStart ?? 0
  const isEndDropped =
    !!state &&
    (atStart ? window.first > start : window.first < start && window.last < start + state.firstPageLength - 1)
  if (!showsUnlisted || isEndDropped) return [placed]

  const unplaced = sql`SELECT ${VISIBLE_ROW}
    FROM (SELECT key AS own FROM outbox WHERE kind = 'create' AND ${inCollection(list.model.name)}
      UNION SELECT key FROM rows WHERE ${inCollection(list.model.name)} AND stale = 1) CROSS JOIN rows ON key = own
    WHERE ${belongs} AND ${UNPLACED} AND ${notListed(query)}
    ORDER BY seq ${raw(atStart ? 'DESC' : 'ASC')}`
  return atStart ? [unplaced, placed] : [placed, unplaced]
}
