import { MAX_BACKOFF_MS } from 'holdfast/machines'
import type { Key } from '../model/index.js'
import { type OperationState, STATUS_OF_STATE } from './records.js'
import { limitTo, list, raw, type Sql, sql } from './sql.js'

/**
 * SQL for the `seq` of the operation that this one must wait for. The first of these that exists counts: (1) the
 * previous operation on its row; (2) the create of a row that it refers to; (3) an earlier edit of a referenced row
 * that the server has deleted, since the edit may create that row again under a new id; (4) the previous operation in
 * its lane; (5) for a delete, an earlier operation that refers to the deleted row, or that is on a row which the server
 * will delete with it.
 */
export const BLOCKER = raw(`coalesce(
  (SELECT max(seq) FROM outbox AS other WHERE other.key = outbox.key AND other.seq < outbox.seq),
  (SELECT max(other.seq) FROM outbox_refs AS ref JOIN outbox AS other ON other.key = ref.key
    WHERE ref.seq = outbox.seq AND other.kind = 'create' AND other.key != outbox.key AND outbox.kind != 'delete'
      AND (other.seq < outbox.seq OR other.seq = (SELECT min(seq) FROM outbox AS first WHERE first.key = other.key))),
  (SELECT max(other.seq) FROM outbox_refs AS ref JOIN outbox AS other ON other.key = ref.key JOIN rows AS target ON target.key = ref.key
    WHERE ref.seq = outbox.seq AND other.seq < outbox.seq AND other.kind != 'delete' AND target.deleted_at IS NOT NULL),
  (SELECT max(seq) FROM outbox AS other WHERE other.lane = outbox.lane AND other.seq < outbox.seq),
  CASE outbox.kind WHEN 'delete' THEN coalesce(
    (SELECT max(ref.seq) FROM outbox_refs AS ref JOIN outbox AS other ON other.seq = ref.seq
      WHERE ref.key = outbox.key AND ref.seq < outbox.seq AND other.kind != 'delete'),
    (SELECT max(other.seq) FROM outbox_refs AS ref JOIN outbox AS other ON other.key = ref.key
      WHERE ref.seq = outbox.seq AND other.seq < outbox.seq)) END
)`)

export const inState = (state: OperationState): Sql => sql`blocked_by IS NULL AND state = ${state}`
const ONLINE_ONLY = raw('attended_until IS NOT NULL')
/**
 * The operations that a closed tab may have left behind: claimed ones and online-only ones. This is a UNION because
 * SQLite would scan the whole table for an OR.
 */
export const CLAIMED_OR_ATTENDED = sql`seq IN (
  SELECT seq FROM outbox WHERE blocked_by IS NULL AND state IN ('sending', 'checking')
  UNION ALL SELECT seq FROM outbox WHERE ${ONLINE_ONLY})`
/** Matches the creates whose request was frozen after the commit with this number. */
export const frozenCreatesAfter = (stamp: number): Sql => sql`kind = 'create' AND stamp > ${stamp}`
export const referringTo = (keys: Key[]): Sql => sql`seq IN (SELECT seq FROM outbox_refs WHERE key IN ${list(keys)})`

/**
 * Matches operations whose retry or delay is due. If the clock has gone back, a wait could be very long. So a retry
 * more than `MAX_BACKOFF_MS` ahead counts as due too, and so does a delay that starts in the future.
 */
export function dueAt(now: number): Sql {
  return sql`(next_attempt_at <= ${now} OR (next_attempt_at > ${now + MAX_BACKOFF_MS} AND (state != 'delayed' OR created_at > ${now})))`
}

/** A condition that matches the rows with an operation that meets `where`. */
export function havingOperation(where: Sql): Sql {
  return sql`key IN (SELECT key FROM outbox WHERE ${where})`
}

export interface Candidate {
  seq: number
  key: Key
  collection: string
  kind: string
  revision: number
  blocker: number | null
}

export interface ScanOptions {
  afterSeq?: number
  /** Default: the order in which they were made. */
  order?: Sql
}

/** The next operations that meet the condition, as `Candidate`s in one JSON text. */
export function selectCandidates(
  where: Sql,
  collections: string[],
  limit: number,
  { afterSeq = 0, order = raw('seq') }: ScanOptions = {},
): Sql {
  return sql`SELECT json_group_array(json_object(
      'seq', seq, 'key', key, 'collection', collection, 'kind', kind, 'revision', revision, 'blocker', blocker)) AS candidates
    FROM (SELECT seq, key, collection, kind, revision, ${BLOCKER} AS blocker FROM outbox
      WHERE ${where} AND seq > ${afterSeq} AND collection IN ${list(collections)} ORDER BY ${order} ${limitTo(limit)})`
}

/** Online-only writes that can be claimed. Their callers are waiting, so they go first. */
export const URGENT = sql`seq IN (SELECT seq FROM outbox WHERE ${ONLINE_ONLY})
  AND +blocked_by IS NULL AND +state IN ('ready', 'blocked')`

/** Matches operations on these routes. Each route is the JSON text of `[collection, kind]`. */
export const onRoutes = (routes: string[]): Sql => sql`json_array(collection, kind) IN ${list(routes)}`
/** The first ready operation of each collection and kind. It reads all that are ready. */
export const FIRST_OF_EACH_ROUTE = sql`seq IN (SELECT min(seq) FROM outbox WHERE ${inState('ready')} GROUP BY collection, kind)`
export const NEWEST_UNTRIED = sql`seq = (SELECT max(seq) FROM outbox WHERE ${inState('ready')} AND stamp IS NULL)`
export const LEAST_TRIED_FIRST = raw(`progress ->> 'attempts', progress ->> 'failures', seq`)

/** Matches deletes that are expected to finish soon, which are those whose last attempt did not time out. */
const PROMPT_DELETE = raw(`kind = 'delete' AND progress ->> '$.error.category' IS NOT 'timeout'`)

/**
 * Leaves out the unsent creates of a collection while a `PROMPT_DELETE` is in flight there, because the delete may free
 * a unique value that the create needs. Deletes on `slowRoutes` are not waited for.
 */
export function notBehindDelete(slowRoutes: string[]): Sql {
  return sql`NOT (kind = 'create' AND stamp IS NULL AND collection IN (SELECT collection FROM outbox
    WHERE blocked_by IS NULL AND state IN ('sending', 'checking') AND ${PROMPT_DELETE} AND NOT ${onRoutes(slowRoutes)}))`
}

/** Selects each collection's first `PROMPT_DELETE` that can be sent. The query reads all ready operations. */
export function selectFirstDeletes(slowRoutes: string[]): Sql {
  return sql`SELECT collection, min(seq) AS seq FROM outbox
    WHERE blocked_by IS NULL AND state IN ('ready', 'blocked') AND ${PROMPT_DELETE} AND NOT ${onRoutes(slowRoutes)}
      AND ${BLOCKER} IS NULL GROUP BY collection`
}

export function selectNextAttempt(collections: string[]): Sql {
  return sql`SELECT next_attempt_at AS at, state FROM outbox
    WHERE next_attempt_at IS NOT NULL AND collection IN ${list(collections)} ORDER BY next_attempt_at LIMIT 1`
}

/** Why the operation that is retried next has failed. */
export const SELECT_NEXT_RETRY = raw(`SELECT progress ->> '$.error.category' AS category FROM outbox
  WHERE next_attempt_at IS NOT NULL AND state != 'delayed' ORDER BY next_attempt_at LIMIT 1`)
export const SELECT_STATES = raw('SELECT id, state FROM outbox')
export const SELECT_COUNTS = raw('SELECT state, count FROM outbox_counts')
export const OUTBOX_IS_EMPTY = raw('NOT EXISTS (SELECT 1 FROM outbox)')
const PENDING = list(statesOf('pending'))

/**
 * Selects when the oldest pending operation was made. `outbox_counts` is checked first, to avoid scanning a long outbox
 * in which nothing is pending.
 */
export const SELECT_OLDEST_PENDING = sql`SELECT created_at FROM outbox
  WHERE (SELECT total(count) FROM outbox_counts WHERE state IN ${PENDING}) > 0 AND +state IN ${PENDING}
  ORDER BY seq LIMIT 1`

export function statesOf(status: string): string[] {
  return Object.entries(STATUS_OF_STATE).flatMap(([state, its]) => (its === status ? [state] : []))
}

/** For each time, how many operations were made after it. */
export function selectCountsSince(times: number[]): Sql {
  return sql`SELECT (SELECT count(*) FROM outbox WHERE created_at > value) AS count FROM json_each(${JSON.stringify(times)}) ORDER BY key`
}
