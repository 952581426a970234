import type { Key, Params, ServerId } from '../model/index.js'
import { all, fieldOf, inCollection, join, limitTo, list, raw, type Sql, sql, withIds } from '../storage/index.js'
import { type Condition, isQueryableField, type Selection } from './query.js'

const COMPARISONS = { in: 'IS', ne: 'IS NOT', gt: '>', gte: '>=', lt: '<', lte: '<=' }
const INDEX_PREFIX = 'declared '

/** SQL for a visible row as one JSON text. Comparing two such texts shows whether the row has changed. */
export const VISIBLE_ROW = raw(`json_array(key, id, status, operation_id,
  CASE WHEN instr(copy, '"overwrittenAt"') THEN
    (SELECT max(value ->> '$[1].overwrittenAt') FROM json_each(copy, '$.notes.history')) END,
  json(data)) AS row`)

export function visibleIn(collection: string, conditions: Condition[]): Sql {
  return all([inCollection(collection), raw('data IS NOT NULL'), ...conditions.map(conditionSql)])
}

/**
 * The terms of an ORDER BY. Ties are broken in the direction of the last field, so that an index can give the order.
 */
export function orderSql(order: Selection['order'], ties: Sql = raw(`seq ${order.at(-1)?.[1] ?? 'asc'}`)): Sql {
  return join([...order.map(([field, direction]) => sql`${fieldOf(field)} ${raw(direction)}`), ties], ', ')
}

export function selectRows(collection: string, { conditions, order, limit = -1 }: Selection): Sql {
  return sql`SELECT ${VISIBLE_ROW} FROM rows WHERE ${visibleIn(collection, conditions)} ORDER BY ${orderSql(order)} ${limitTo(limit)}`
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
      return conditionSql({ field, operator: 'in', values: [value, ...(orLacking ? [null] : [])].flat() })
    }),
  )
}

/** A value goes through SQLite's JSON like the stored ones, so that both sides are of the same type. */
function conditionSql({ field, operator, values }: Condition): Sql {
  if (values.length === 1) return sql`${fieldOf(field)} ${raw(COMPARISONS[operator])} (${JSON.stringify(values)} ->> 0)`
  const among = sql`${fieldOf(field)} IN ${list(values)}`
  return values.includes(null) ? sql`${among} OR ${fieldOf(field)} IS NULL` : among
}

export const SELECT_DECLARED_INDEXES = sql`SELECT name FROM sqlite_master WHERE type = 'index' AND name LIKE ${`${INDEX_PREFIX}%`}`

/**
 * An index's name encodes its fields, so a changed declaration is a new index. Capital letters are escaped, because
 * SQLite ignores case in names.
 */
export function indexName(collection: string, fields: string[]): string {
  return INDEX_PREFIX + JSON.stringify([collection, ...fields]).replace(/[A-Z^]/g, '^$&')
}

export function createIndex(collection: string, fields: string[]): Sql {
  return sql`CREATE INDEX IF NOT EXISTS ${quoted(indexName(collection, fields))}
    ON rows (collection, ${join(fields.map(fieldOf), ', ')}) WHERE ${inCollection(collection)}`
}

export function dropIndex(name: string): Sql {
  return sql`DROP INDEX IF EXISTS ${quoted(name)}`
}

function quoted(name: string): Sql {
  return raw(`"${name.replaceAll('"', '""')}"`)
}
