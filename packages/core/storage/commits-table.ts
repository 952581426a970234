import type { SqlRow } from '../model/index.js'
import type { Notice } from './notice.js'
import { raw, type Sql, sql } from './sql.js'

const KEPT_COMMITS = 1_000
const KEPT_WRITERS = 200
const KEPT_FOR_DISCARDS = 100_000

export interface LogEntry {
  number: number
  writer: string
  /** Counts the batches of one writer. */
  serial: number
  notice: Notice
}

/** SQL for the number of the latest commit. Inside a batch, that is the batch's own number. */
export const CLOCK = raw('(SELECT ifnull(max(number), 0) FROM commits)')

export const SELECT_CLOCK = sql`SELECT ${CLOCK} AS clock`

/** Makes the store refuse the batch unless the condition holds. */
export function assertion(condition: Sql): Sql {
  return sql`INSERT INTO commits (writer) SELECT NULL WHERE NOT (${condition})`
}

/**
 * As `assertion`, for the guards of what was read after the commit with the number `readAt`. If this batch is the very
 * next commit, nothing can have changed, so they are not evaluated.
 */
export function readGuards(conditions: Sql[], readAt: number): Sql[] {
  return conditions.map((condition) =>
    assertion(sql`CASE ${CLOCK} WHEN ${readAt + 1} THEN TRUE ELSE (${condition}) END`),
  )
}

/** Logs a batch, and refuses it if it has been logged already or the condition fails. */
export function logCommit({ writer, serial, notice }: Omit<LogEntry, 'number'>, seen: number, condition: Sql): Sql {
  const isNew = sql`NOT EXISTS (SELECT 1 FROM commits WHERE number > ${seen} AND writer = ${writer} AND serial = ${serial})`
  return sql`INSERT INTO commits (writer, serial, notice)
    VALUES (CASE WHEN ${isNew} AND ${condition} THEN ${writer} END, ${serial}, ${JSON.stringify(notice)})`
}

const SELECT_ENTRIES = raw('SELECT json_array(number, writer, serial, json(notice)) AS entry FROM commits')

export function commitsAfter(seen: number): Sql {
  return sql`${SELECT_ENTRIES} WHERE number > ${seen} ORDER BY number`
}

/** As `commitsAfter`, for use inside a batch. It leaves out the batch's own commit. */
export function commitsBetween(seen: number): Sql {
  return sql`${SELECT_ENTRIES} WHERE number > ${seen} AND number < ${CLOCK} ORDER BY number`
}

export function decodeEntry({ entry }: SqlRow): LogEntry {
  const [number, writer, serial, notice] = JSON.parse(String(entry))
  return { number, writer, serial, notice }
}

/**
 * Deletes old commits, but keeps what a tab that has slept still needs. Each recent writer's last commit stays, so that
 * the tab can tell whether its batch was applied. Discards stay longer, because the tab takes any other missing
 * operation as confirmed.
 */
export const TRIM_COMMITS = sql`DELETE FROM commits
  WHERE number < ${CLOCK} - ${KEPT_COMMITS}
    AND number NOT IN (SELECT max(number) FROM commits GROUP BY writer ORDER BY 1 DESC LIMIT ${KEPT_WRITERS})
    AND (number < ${CLOCK} - ${KEPT_FOR_DISCARDS}
      OR NOT EXISTS (SELECT 1 FROM json_each(notice, '$.outcomes') WHERE value ->> 'outcome' = 'discarded'))`
