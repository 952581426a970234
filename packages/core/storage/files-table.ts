import { FILE_MARK } from '../model/index.js'
import { CLOCK } from './commits-table.js'
import type { DocumentRef } from './documents.js'
import { list, raw, type Sql, sql } from './sql.js'

/**
 * Counts the sweeps that have removed files. A file that was saved before the latest one, and is in no row, may be
 * gone.
 */
export const FILE_SWEEPS: DocumentRef<number> = { table: 'settings', name: 'file-sweeps' }

export const SELECT_FILE_IDS = raw('SELECT id FROM files')

export const selectUsedAmong = (ids: string[]): Sql => sql`${SELECT_FILE_IDS} WHERE id IN ${list(ids)}`

/** True if no row has any of these files. */
export const areUnused = (ids: string[]): Sql => sql`NOT EXISTS (${selectUsedAmong(ids)})`

export function markUsed(ids: string[]): Sql {
  return sql`UPDATE files SET used_at = ${CLOCK} WHERE used_at IS NOT NULL AND id IN ${list(ids)}`
}

/** The cached files that do not fit in `bytes`. The most recently used ones get the room. */
export function selectCachedBeyond(bytes: number): Sql {
  return sql`SELECT key, id FROM (SELECT key, id, sum(size) OVER (ORDER BY used_at DESC, id DESC) AS total
    FROM files WHERE used_at IS NOT NULL AND size <= ${bytes}) WHERE total > ${bytes}
    UNION ALL SELECT key, id FROM files WHERE used_at IS NOT NULL AND size > ${bytes}`
}

/** Matches the operations that attach a file. Quotes inside a user's text are escaped, so that text cannot match. */
const attachingFiles = (): Sql => sql`(change -> '$.payload') GLOB ${`*[{,]"${FILE_MARK}*":{"id":*`}`

export const withoutAttachedFiles = (): Sql => sql`NOT ${attachingFiles()}`

export const countUploadsUnderWay = (): Sql => sql`SELECT count(*) AS count FROM outbox
  WHERE blocked_by IS NULL AND state IN ('sending', 'checking') AND ${attachingFiles()}`
