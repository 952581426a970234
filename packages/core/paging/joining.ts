import type { Direction } from 'holdfast/machines'
import { orderSql, rankSql, type Selection } from '../query/index.js'
import { all, inCollection, type ListState, limitTo, raw, type Sql, STAMP, sql } from '../storage/index.js'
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

  const rank = rankSql(first)
  const [after, before] = first.direction === 'asc' ? ['>=', '<='] : ['<=', '>=']
  return all([
    isNewerThan(state),
    // A member from outside the window joins only if its sort value has changed since its page was loaded.
    notListed(query, sql`${inWindow(query)} OR rank IS ${rank}`),
    ...(hasStart ? [] : [sql`${rank} ${raw(after)} ${rankAtEdge(query, 'ASC')}`]),
    ...(hasEnd ? [] : [sql`${rank} ${raw(before)} ${rankAtEdge(query, 'DESC')}`]),
  ])
}

/** The confirmed rows that have joined an ordered list beyond its first or last member, nearest first. */
export function selectJoinedAt(list: List, belongs: Sql, state: ListState, end: Direction): Sql {
  const outwards = list.selection.order.map((term): Selection['order'][number] => ({
    ...term,
    direction: (term.direction === 'asc') === (end === 'append') ? 'asc' : 'desc',
  }))
  const first = outwards[0] as Selection['order'][number]
  const edge = rankAtEdge({ list, window: { first: state.low, last: state.high } }, end === 'append' ? 'DESC' : 'ASC')
  return sql`SELECT key, ${rankSql(first)} AS rank FROM rows
    WHERE ${belongs} AND copy IS NOT NULL AND ${STAMP} > ${state.stamp} AND ${notListed({ list })}
      AND ${rankSql(first)} ${raw(first.direction === 'asc' ? '>=' : '<=')} ${edge}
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
function joinsUnloaded({ list: { model, selection }, belongs, pageSize, openedStamp }: WindowQuery): Sql {
  return sql`key IN (
    SELECT * FROM (SELECT key FROM rows WHERE ${belongs} ORDER BY ${orderSql(selection.order)} ${limitTo(pageSize)})
    UNION SELECT key FROM rows WHERE ${inCollection(model.name)} AND created_stamp > ${openedStamp})`
}

/**
 * Matches rows that were received or written since the refresh. An older row that the server did not list does not
 * belong in the list.
 */
function isNewerThan({ stamp }: ListState): Sql {
  return sql`${STAMP} > ${stamp} OR status IS NOT NULL`
}

function rankAtEdge(query: Pick<WindowQuery, 'list' | 'window'>, edge: 'ASC' | 'DESC'): Sql {
  return sql`(SELECT rank FROM list_members WHERE list = ${query.list.document.name} AND ${inWindow(query)} AND rank IS NOT NULL
    ORDER BY position ${raw(edge)} LIMIT 1)`
}
