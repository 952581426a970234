import { type BigInteger, fingerprint, type ServerId } from '../model/index.js'
import type { DocumentRef } from './documents.js'
import { inCollection } from './rows-table.js'
import { limitTo, type Sql, sql } from './sql.js'
import { STAMP } from './stamps-table.js'

/** An item of a change feed that could not be stored. The feed will not bring it again, so it is kept as it came. */
export interface KeptItem {
  raw: unknown
  /** Absent if the item has no usable id. */
  id?: ServerId
  bigIntegers?: BigInteger[]
  /** The stamp of the request that brought it. */
  stamp: number
  /** Why it was skipped. */
  message: string
}

const prefixOf = (collection: string): string => `skipped:${JSON.stringify(collection)}`

/** The names after `afterName` that start with the collection's prefix, as a range that the primary key can serve. */
function ofCollection(collection: string, afterName: string = prefixOf(collection)): Sql {
  return sql`name > ${afterName} AND name < ${`${prefixOf(collection)};`}`
}

/** A later item with the same id replaces an earlier one. */
export function keptItem(collection: string, { id, raw }: Pick<KeptItem, 'id' | 'raw'>): DocumentRef<KeptItem> {
  return { table: 'settings', name: `${prefixOf(collection)}:${id ?? `?${fingerprint(raw)}`}` }
}

export function selectKeptItems(collection: string, limit: number, afterName?: string): Sql {
  return sql`SELECT name, value FROM settings WHERE ${ofCollection(collection, afterName)} ORDER BY name ${limitTo(limit)}`
}

/** True of a kept item whose row has not been stored or deleted by the server since. */
function isStillMissing(collection: string): Sql {
  return sql`NOT EXISTS (SELECT 1 FROM rows WHERE ${inCollection(collection)} AND id IS NOT NULL
    AND CAST(id AS TEXT) = CAST(value ->> 'id' AS TEXT) AND ${STAMP} > value ->> 'stamp')`
}

/** How many items are kept, how many of those are still missing, and the reason for one that is. */
export function selectKeptSummary(collection: string): Sql {
  const missing = isStillMissing(collection)
  return sql`SELECT count(*) AS kept, count(*) FILTER (WHERE ${missing}) AS missing,
    min(value ->> 'message') FILTER (WHERE ${missing}) AS message FROM settings WHERE ${ofCollection(collection)}`
}

export function forgetSupersededItems(collection: string): Sql {
  return sql`DELETE FROM settings WHERE ${ofCollection(collection)} AND NOT ${isStillMissing(collection)}`
}

/**
 * Forgets the items kept before `stamp`. Use it after a full listing, which has brought again every row that exists.
 */
export function forgetKeptItemsBefore(collection: string, stamp: number): Sql {
  return sql`DELETE FROM settings WHERE ${ofCollection(collection)} AND value ->> 'stamp' < ${stamp}`
}

/** Leaves only the id of each kept item, and why it was skipped. */
export function emptyKeptItems(collection: string): Sql {
  return sql`UPDATE settings SET value = json_remove(value, '$.raw', '$.bigIntegers') WHERE ${ofCollection(collection)}`
}
