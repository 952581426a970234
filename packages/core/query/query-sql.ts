import type { Key, Params, ServerId } from '../model/index.js'
import {
  all,
  fieldOf,
  join,
  limitTo,
  list,
  mostUrgent,
  raw,
  type Sql,
  STATUS_OF_STATE,
  type StoredRow,
  sql,
  withIds,
} from '../storage/index.js'
import { visibleWhere } from './conditions.js'
import { byMemberIndex, withoutLastEach } from './indexes.js'
import { holdsList, isQueryableField } from './operand.js'
import { looselyEqualsAny } from './operators.js'
import { searchSql } from './search-table.js'
import { type Include, partsOf, type Selection } from './selection.js'
import { eachOf, membersSql, onRowOf, sortSql } from './value-sql.js'

/** SQL for a visible row as one JSON text. Comparing two such texts shows whether the row has changed. */
export const VISIBLE_ROW = raw(`json_array(key, id, status, operation_id,
  CASE WHEN instr(copy, '"overwrittenAt"') THEN
    (SELECT max(value ->> '$[1].overwrittenAt') FROM json_each(copy, '$.notes.history')) END,
  json(files), json(data)) AS row`)

/** The same text as `VISIBLE_ROW` gives for this row. */
export function visibleRowText({ key, id, operations, copy, files, data }: StoredRow): string {
  const urgent = mostUrgent(operations)
  const stamp = Math.max(0, ...(copy?.notes?.history ?? []).map(([, { overwrittenAt = 0 }]) => overwrittenAt))
  return JSON.stringify([key, id, urgent && STATUS_OF_STATE[urgent.state], urgent?.id, stamp || null, files, data])
}

/** What one entry of an `orderBy` sorts by. */
export function rankSql({ operand }: Selection['order'][number]): Sql {
  return onRowOf(operand, sortSql(operand))
}

/**
 * The terms of an ORDER BY. Ties are broken in the direction of the last field, so that an index can give the order.
 */
export function orderSql(order: Selection['order'], ties: Sql = raw(`seq ${order.at(-1)?.direction ?? 'asc'}`)): Sql {
  return join([...order.map((term) => sql`${rankSql(term)} ${raw(term.direction)}`), ties], ', ')
}

/**
 * One statement for a selection and its includes, so that all come from one snapshot. Each include is one pass over its
 * rows, however many rows include them. In the result, `part` is an index into `partsOf(selection)`, `owner` is the key
 * of the including row, and `position` is a row's place among that row's referrers. For a count, `row` is the number.
 */
export function selectRows(selection: Selection): Sql {
  if (selection.includes.length === 0) return selectTop(selection, sql`seq, ${VISIBLE_ROW}`)
  const parts = partsOf(selection)
  const nameOf = (part: Selection): string => `part${parts.indexOf(part)}`
  const tables = [
    sql`part0 AS MATERIALIZED (${selectTop(selection, sql`NULL AS owner, NULL AS position, key, data, ${VISIBLE_ROW}`)})`,
    ...parts.flatMap((parent) =>
      parent.includes.flatMap((include) => includedTables(include, nameOf(include), nameOf(parent))),
    ),
  ]
  const results = parts.map((part, index) => raw(`SELECT ${index} AS part, owner, position, row FROM ${nameOf(part)}`))
  return sql`WITH ${join(tables, ', ')} ${join(results, ' UNION ALL ')}`
}

/** The visible rows with these keys. `row` is null for one whose text is longer than `maxLength`. */
export function selectRowTexts(keys: Key[], maxLength: number): Sql {
  return sql`SELECT key, iif(length(row) > ${maxLength}, NULL, row) AS row
    FROM (SELECT key, ${VISIBLE_ROW} FROM rows WHERE key IN ${list(keys)} AND data IS NOT NULL)`
}

export function selectCount(selection: Selection): Sql {
  const { model, search } = selection
  if (search !== undefined && hasNoConditions(selection))
    return sql`SELECT count(*) AS count FROM (${searchSql(model, search)})`
  return sql`SELECT count(*) AS count FROM rows WHERE ${filterSql(selection)}`
}

export function selectRow(collection: string, which: Key | { id: ServerId }): Sql {
  const where =
    typeof which === 'object'
      ? withIds(collection, [which.id])
      : sql`key = (SELECT ifnull(alias_of, key) FROM rows WHERE key = ${which}) AND +collection = ${collection}`
  return sql`SELECT ${VISIBLE_ROW} FROM rows WHERE ${where} AND data IS NOT NULL`
}

/**
 * Matches the rows whose fields equal the parameters of the same names. With `orLacking`, a missing field matches too.
 */
export function havingParams(params: Params, orLacking: boolean): Sql {
  return all(
    Object.entries(params).map(([field, value = null]) => {
      if (!isQueryableField(field)) return raw(orLacking ? 'TRUE' : 'FALSE')
      return looselyEqualsAny(fieldOf(field), [value, ...(orLacking ? [null] : [])].flat())
    }),
  )
}

function hasNoConditions({ where }: Selection): boolean {
  return where.type === 'all' && where.of.length === 0
}

function filterSql({ model, where, search }: Selection): Sql {
  const visible = visibleWhere(model, where)
  return search === undefined ? visible : sql`${visible} AND seq IN (SELECT matched FROM (${searchSql(model, search)}))`
}

function selectTop(selection: Selection, columns: Sql): Sql {
  const { model, where, search, order, offset, limit = -1 } = selection
  const range = sql`${limitTo(limit)} OFFSET 0 + ${offset}`
  if (search === undefined || order.length > 0) {
    return sql`SELECT ${columns} FROM rows WHERE ${filterSql(selection)} ORDER BY ${orderSql(order)} ${range}`
  }
  // The search index holds exactly the visible rows. So without conditions, only the best rows have to be read.
  const best = sql`SELECT matched, score FROM (${searchSql(model, search)}) ORDER BY score, matched ${range}`
  return hasNoConditions(selection)
    ? sql`SELECT ${columns} FROM (${best}) CROSS JOIN rows ON seq = matched ORDER BY score, matched LIMIT -1`
    : sql`SELECT ${columns} FROM (${searchSql(model, search)}) CROSS JOIN rows ON seq = matched
        WHERE ${visibleWhere(model, where)} ORDER BY score, matched ${range}`
}

/** The WITH clauses that define the table `name`: the rows of an include, for all the rows in the table `parent`. */
function includedTables(include: Include, name: string, parent: string): Sql[] {
  const { model, where, ref, gives, order, offset, limit = Number.MAX_SAFE_INTEGER } = include
  const table = (select: Sql): Sql => sql`${raw(name)} AS MATERIALIZED (${select})`
  const keys = membersSql(ref)
  if (gives === 'targets') {
    return [
      table(sql`SELECT NULL AS owner, NULL AS position, key, data, ${VISIBLE_ROW} FROM rows
        WHERE key IN (SELECT ${keys.value} FROM ${eachOf(parent, keys)}) AND +collection = ${model.name} AND data IS NOT NULL`),
    ]
  }

  // Without the +, the column's affinity would keep SQLite from using an index on the reference.
  const owners = raw(`(SELECT +key FROM ${parent})`)
  const isMany = keys.joins.length > 0
  const filters = [
    visibleWhere(model, where),
    sql`${keys.value} IN ${owners}`,
    ...(isMany ? byMemberIndex(holdsList(ref) ? ref : withoutLastEach(ref), owners) : []),
  ]
  // A clause of its own, and not a subquery, leaves more of the parser's stack to the conditions.
  const pairs = raw(`${name}_pairs`)
  const pairsClause = sql`${pairs} AS (SELECT ${raw(isMany ? 'DISTINCT' : '')} seq AS referrer, ${keys.value} AS owner
    FROM ${eachOf('rows', keys)} WHERE ${join(filters, ' AND ')})`
  if (gives === 'count')
    return [pairsClause, table(sql`SELECT owner, NULL AS position, count(*) AS row FROM ${pairs} GROUP BY owner`)]

  const ranked = sql`SELECT referrer, owner, row_number() OVER (PARTITION BY owner ORDER BY ${orderSql(order)}) AS position
    FROM ${pairs} CROSS JOIN rows ON seq = referrer`
  return [
    pairsClause,
    table(sql`SELECT owner, position, key, data, ${VISIBLE_ROW} FROM (${ranked}) CROSS JOIN rows ON seq = referrer
      WHERE position - ${offset} BETWEEN 1 AND ${limit}`),
  ]
}
