import type { Direction } from 'holdfast/machines'
import { orderSql, type Selection, visibleIn } from '../query/index.js'
import { all, fieldOf, inCollection, type ListState, limitTo, raw, type Sql, sql } from '../storage/index.js'
import type { List } from './lists.js'
import type { WindowQuery } from './window.js'

/**
 * A condition that matches the rows which "join" the window: it shows them although the server has not listed them
 * there.
 */
export function joining(query: WindowQuery): Sql {
  const { list, state, window } = query
  if (!state) return joinsUnloaded(query)
  const hasStart = state.cursors.prepend === undefined && window.first <= state.low
  const hasEnd = state.cursors.append === undefined && window.last >= state.high
  const [first] = list.selection.order

  if (hasStart && hasEnd) return all([isNewerThan(state), notListed(query)])
  // Without `orderBy`, a pulled row could belong on any page, so only rows created on this device join.
  if (!first) return all([sql`created_stamp > ${state.stamp}`, notListed(query, inWindow(query))])

  const [field, direction] = first
  const [after, before] = direction === 'asc' ? ['>=', '<='] : ['<=', '>=']
  return all([
    isNewerThan(state),
    // A member from outside the window joins only if its sort value has changed since its page was loaded.
    notListed(query, sql`${inWindow(query)} OR rank IS ${fieldOf(field)}`),
    ...(hasStart ? [] : [sql`${fieldOf(field)} ${raw(after)} ${rankAtEdge(query, 'ASC')}`]),
    ...(hasEnd ? [] : [sql`${fieldOf(field)} ${raw(before)} ${rankAtEdge(query, 'DESC')}`]),
  ])
}

/** The confirmed rows that have joined an ordered list beyond its first or last member, nearest first. */
export function selectJoinedAt(list: List, state: ListState, end: Direction): Sql {
  const { order, conditions } = list.selection
  const outwards = order.map(([field, way]): Selection['order'][number] => [
    field,
    (way === 'asc') === (end === 'append') ? 'asc' : 'desc',
  ])
  const [field, way] = outwards[0] as Selection['order'][number]
  const edge = rankAtEdge({ list, window: { first: state.low, last: state.high } }, end === 'append' ? 'DESC' : 'ASC')
  return sql`SELECT key, ${fieldOf(field)} AS rank FROM rows
    WHERE ${visibleIn(list.model.name, conditions)} AND copy IS NOT NULL AND stamp > ${state.stamp} AND ${notListed({ list })}
      AND ${fieldOf(field)} ${raw(way === 'asc' ? '>=' : '<=')} ${edge}
    ORDER BY ${orderSql(outwards)}`
}

/** Matches the rows that have no entry in the list for which `where` holds. */
export function notListed({ list }: Pick<WindowQuery, 'list'>, where: Sql = raw('TRUE')): Sql {
  return sql`NOT EXISTS (SELECT 1 FROM list_members WHERE member = key AND list = ${list.document.name} AND (${where}))`
}

export function inWindow({ window }: Pick<WindowQuery, 'window'>): Sql {
  return sql`position BETWEEN ${window.first} AND ${window.last}`
}

/** Until the list has been loaded, show one page of the stored rows, plus the rows created since the pager opened. */
function joinsUnloaded({ list: { model, selection }, conditions, pageSize, openedStamp }: WindowQuery): Sql {
  return sql`key IN (
    SELECT * FROM (SELECT key FROM rows WHERE ${visibleIn(model.name, conditions)} ORDER BY ${orderSql(selection.order)} ${limitTo(pageSize)})
    UNION SELECT key FROM rows WHERE ${inCollection(model.name)} AND created_stamp > ${openedStamp})`
}

/**
 * Matches rows that were received or written since the refresh. An older row that the server did not list does not
 * belong in the list.
 */
function isNewerThan({ stamp }: ListState): Sql {
  return sql`stamp > ${stamp} OR status IS NOT NULL`
}

function rankAtEdge(query: Pick<WindowQuery, 'list' | 'window'>, edge: 'ASC' | 'DESC'): Sql {
  return sql`(SELECT rank FROM list_members WHERE list = ${query.list.document.name} AND ${inWindow(query)} AND rank IS NOT NULL
    ORDER BY position ${raw(edge)} LIMIT 1)`
}
