import type { Key } from '../model/index.js'
import { BLOCKER, statesOf } from './outbox-scans.js'
import { OPERATION } from './outbox-table.js'
import { all, limitTo, list, type Sql, sql } from './sql.js'

/** Which operations to list. */
export interface OutboxFilter {
  collection?: string
  key?: Key
  status?: string[]
  limit?: number
}

/** The operations that pass the filter, oldest first. */
export function selectOperations(filter: OutboxFilter): Sql {
  return sql`${SELECT_ENTRIES} WHERE ${filterSql(filter)} ORDER BY seq ${limitTo(filter.limit ?? -1)}`
}

/** All operations of the rows that need a decision. The filter applies to the operations that need it. */
export function selectProblems({ status = ['conflict', 'permanent-failure'], ...filter }: OutboxFilter): Sql {
  const troubles = status.filter((each) => each === 'conflict' || each === 'permanent-failure')
  return sql`${SELECT_ENTRIES} WHERE key IN (SELECT key FROM outbox
    WHERE blocked_by IS NULL AND ${filterSql({ ...filter, status: troubles })}
    GROUP BY key ORDER BY min(seq) ${limitTo(filter.limit ?? -1)}) ORDER BY seq`
}

/** An operation, with the id of the one that it waits for and, if it needs a decision, the server's copy. */
const SELECT_ENTRIES = sql`SELECT key, state, json_array(
    ${OPERATION}, key, collection,
    (SELECT id FROM outbox AS blocker WHERE blocker.seq = ${BLOCKER}),
    json(CASE WHEN state IN ${list([...statesOf('conflict'), 'failed'])} THEN
      (SELECT CASE WHEN copy IS NOT NULL THEN ifnull(copy ->> 'data', data) END FROM rows WHERE rows.key = outbox.key) END)
  ) AS entry FROM outbox`

function filterSql({ collection, key, status }: OutboxFilter): Sql {
  return all([
    ...(collection === undefined ? [] : [sql`collection = ${collection}`]),
    ...(key === undefined ? [] : [sql`key = (SELECT ifnull(alias_of, key) FROM rows WHERE rows.key = ${key})`]),
    ...(status === undefined ? [] : [sql`state IN ${list(status.flatMap(statesOf))}`]),
  ])
}
