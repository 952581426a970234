import type { Key, ServerId, SqlRow } from '../model/index.js'
import { CLOCK } from './commits-table.js'
import { decodeOperation } from './outbox-table.js'
import { packCopy, unpackCopy } from './packed-copy.js'
import { mostUrgent, STATUS_OF_STATE, type StoredRow } from './records.js'
import { list, literal, present, raw, type Sql, sql, tableOf } from './sql.js'
import { LAST_CHANGE, STAMP } from './stamps-table.js'

export const withKeys = (keys: Key[]): Sql => sql`key IN ${list(keys)}`
export const withIds = (collection: string, ids: ServerId[]): Sql =>
  sql`${inCollection(collection)} AND id IS NOT NULL AND CAST(id AS TEXT) IN ${list(ids.map(String))}`
/**
 * Matches a collection's rows. The name is a literal: with a parameter, SQLite would prepare the statement again on
 * each run, to check the name against the partial indexes.
 */
export const inCollection = (collection: string): Sql => sql`collection = ${literal(collection)}`
/** Matches the rows whose JSON has this text anywhere. It cannot use an index. */
export const containingText = (text: string): Sql => sql`(instr(data, ${text}) OR instr(copy, ${text}))`
/** Matches the rows that have one of these keys in `StoredRow.refs`, or in the references of an operation. */
export const referringToAny = (keys: Key[]): Sql => sql`key IN (SELECT key FROM row_refs WHERE target IN ${list(keys)}
  UNION SELECT outbox.key FROM outbox_refs AS ref CROSS JOIN outbox USING (seq) WHERE ref.key IN ${list(keys)})`
export const WITHHELD = raw('withheld = 1')

/**
 * One JSON text for the whole result, because each column costs the browser's SQLite a call across wasm. `operations`
 * is the SQL for a row's operations.
 */
export function selectRecords(where: Sql, operations: Sql): Sql {
  return sql`SELECT count(*) AS count, max(${LAST_CHANGE}) AS revision, json_group_array(json_array(
      seq, revision, key, collection, id, ${STAMP}, created_stamp, deleted_at, stale, withheld, alias_of,
      json(data), json(copy), json(refs), json(files), json(CASE WHEN status IS NULL THEN '[]' ELSE ${operations} END)
    )) AS records FROM rows WHERE ${where}`
}

/**
 * The condition that the rows matching `where` are as they were read. The count and the highest revision are enough,
 * since any change to a row or its operations gives the row the highest revision.
 */
export function recordsUnchanged(where: Sql, { count = 0, revision = null }: SqlRow): Sql {
  return sql`SELECT count(*) = ${count} AND max(${LAST_CHANGE}) IS ${revision} FROM rows WHERE ${where}`
}

/** A row as it was read, with its place in the table and the number of the commit that last wrote it. */
export interface ReadRecord {
  row: StoredRow
  seq: number
  revision: number
}

export function decodeRecords({ records }: SqlRow): ReadRecord[] {
  return JSON.parse(String(records)).map(decodeRecord)
}

// biome-ignore lint/suspicious/noExplicitAny: the array is the one that selectRecords builds.
function decodeRecord(columns: any[]): ReadRecord {
  const [seq, revision, key, collection, id, stamp, createdStamp, deletedAt, stale, withheld, aliasOf, ...json] =
    columns
  const [data, copy, refs, files, operations] = json
  const row = {
    key,
    collection,
    id: present(id),
    stamp,
    createdStamp: present(createdStamp),
    deletedAt: present(deletedAt),
    stale: stale === 1,
    withheld: withheld === 1,
    aliasOf: present(aliasOf),
    data: present(data),
    copy: copy ? unpackCopy(copy, data) : undefined,
    refs: present(refs),
    files: present(files),
    operations: operations
      .map(decodeOperation)
      .sort((one: { seq: number }, other: { seq: number }) => one.seq - other.seq),
  }
  return { row, seq, revision }
}

function encodeRecord(row: StoredRow): unknown[] {
  const urgent = mostUrgent(row.operations)
  const copy = row.copy && packCopy(row.copy, row.data)
  return [
    row.key,
    row.collection,
    row.id,
    urgent && STATUS_OF_STATE[urgent.state],
    urgent?.id,
    row.stamp,
    row.createdStamp,
    row.deletedAt,
    row.stale || null,
    row.withheld || null,
    row.aliasOf,
    row.data,
    copy,
    row.refs,
    row.sortKeys,
    row.files,
  ]
}

export function upsertRecords(rows: StoredRow[]): Sql {
  const { columns, from } = tableOf(rows.map(encodeRecord))
  return sql`INSERT INTO rows (revision, key, collection, id, status, operation_id, stamp, created_stamp, deleted_at,
      stale, withheld, alias_of, data, copy, refs, sort_keys, files)
    SELECT ${CLOCK}, ${columns(0, 4)}, min(${columns(5)}, ${CLOCK}), min(${columns(6)}, ${CLOCK}), ${columns(7, 15)}
    FROM ${from} WHERE TRUE
    ON CONFLICT (key) DO UPDATE SET revision = excluded.revision, id = excluded.id, status = excluded.status,
      operation_id = excluded.operation_id, stamp = excluded.stamp, created_stamp = excluded.created_stamp,
      deleted_at = excluded.deleted_at, stale = excluded.stale, withheld = excluded.withheld,
      alias_of = excluded.alias_of, data = excluded.data, copy = excluded.copy, refs = excluded.refs,
      sort_keys = excluded.sort_keys, files = excluded.files`
}

/**
 * When a row shrinks, SQLite leaves it where it is, and its page in the file stays nearly empty. An update of `seq`
 * makes SQLite remove the row and insert it again, which merges such pages.
 */
export function repackRecords(where: Sql): Sql {
  return sql`UPDATE rows SET seq = seq WHERE ${where}`
}

/** The `seq` of each row that meets `where` and has not been written since the commit with this number. */
export function selectUnwrittenSince(commit: number, where: Sql): Sql {
  return sql`SELECT json_group_array(seq) AS seqs FROM rows WHERE ${where} AND revision <= ${commit}`
}

/** The condition that all these rows are still there, and have not been written since the commit with this number. */
export function areUnwrittenSince(commit: number, seqs: number[]): Sql {
  return sql`SELECT count(*) = ${seqs.length} FROM rows WHERE seq IN ${list(seqs)} AND revision <= ${commit}`
}

export const SELECT_LAST_SEQ = raw('SELECT max(seq) AS seq FROM rows')

export function selectKeys(where: Sql): Sql {
  return sql`SELECT json_group_array(key) AS keys FROM rows WHERE ${where}`
}

export function deleteRecords(where: Sql): Sql {
  return sql`DELETE FROM rows WHERE ${where}`
}

/**
 * Forgets rows that have no unsent change. A row that others may refer to keeps its key and id. It sets `seq` for the
 * same reason as `repackRecords`.
 */
export function forgetRecords(where: Sql, referable: string[]): Sql[] {
  const idle = sql`status IS NULL AND ${where}`
  return [
    deleteRecords(sql`${idle} AND collection NOT IN ${list(referable)}`),
    sql`UPDATE rows SET revision = ${CLOCK}, stamp = ${STAMP}, data = NULL, copy = NULL, refs = NULL, sort_keys = NULL,
      files = NULL, deleted_at = NULL, stale = NULL, seq = seq WHERE ${idle}`,
  ]
}

export function clearSortKeys(collection: string): Sql {
  return sql`UPDATE rows SET sort_keys = NULL WHERE ${inCollection(collection)} AND sort_keys IS NOT NULL`
}

export const deletedBefore = (time: number): Sql => sql`deleted_at < ${time}`

/** The ids of rows whose copy is to be read again. `needsData` leaves out those of which only the id is known. */
export function selectStaleIds(collection: string, needsData: boolean): Sql {
  const hasData = raw(needsData ? 'copy IS NOT NULL OR status IS NOT NULL' : 'TRUE')
  return sql`SELECT id FROM rows WHERE ${inCollection(collection)} AND stale = 1 AND id IS NOT NULL AND (${hasData})`
}

/** The rows that the server has not mentioned since the stamp, and whether each has queued operations. */
export function selectUnmentioned(collection: string, stamp: number, where: Sql): Sql {
  return sql`SELECT id, status IS NOT NULL AS isQueued FROM rows
    WHERE ${inCollection(collection)} AND copy IS NOT NULL AND ${STAMP} <= ${stamp} AND ${where}`
}

/** Leaves out the rows that were read between these times because a listing lacked them. */
export function notCheckedBetween(from: number, to: number): Sql {
  return sql`NOT ifnull(copy ->> '$.notes.checkedAt' > ${from} AND copy ->> '$.notes.checkedAt' <= ${to}, FALSE)`
}

export function selectAliases(keys: Key[]): Sql {
  return sql`SELECT key, alias_of FROM rows WHERE ${withKeys(keys)} AND alias_of IS NOT NULL`
}

/**
 * SQL for one field of a row's visible data. SQLite uses an index on the field only if the query has exactly this text.
 */
export function fieldOf(field: string): Sql {
  return sql`data ->> ${literal(`$."${field}"`)}`
}
