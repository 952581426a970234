import { MAX_BACKOFF_MS } from 'holdfast/machines'
import type { Key } from '../identity.js'
import { OPERATION } from './outbox-table.js'
import { type OperationState, STATUS_OF_STATE } from './records.js'
import { limitTo, list, raw, type Sql, sql } from './sql.js'

/**
 * What an operation waits for: the one before it on its row; the create of a row that it refers to; the one before it
 * in its lane; and, if it deletes a row, the earlier ones that refer to that row.
 */
const BLOCKER = raw(`coalesce(
  (SELECT max(seq) FROM outbox AS other WHERE other.key = outbox.key AND other.seq < outbox.seq),
  (SELECT max(other.seq) FROM outbox_refs AS ref JOIN outbox AS other ON other.key = ref.key
    WHERE ref.seq = outbox.seq AND other.kind = 'create' AND other.key != outbox.key
      AND (other.seq < outbox.seq OR other.seq = (SELECT min(seq) FROM outbox AS first WHERE first.key = other.key))),
  (SELECT max(seq) FROM outbox AS other WHERE other.lane = outbox.lane AND other.seq < outbox.seq),
  CASE outbox.kind WHEN 'delete' THEN (SELECT max(seq) FROM outbox_refs AS ref WHERE ref.key = outbox.key AND ref.seq < outbox.seq) END
)`)

export const inState = (state: OperationState): Sql => sql`blocked_by IS NULL AND state = ${state}`
const ONLINE_ONLY = raw('attended_until IS NOT NULL')
/** What a sender or a caller may have left behind. SQLite would answer an OR of the two by a scan. */
export const CLAIMED_OR_ATTENDED = sql`seq IN (
  SELECT seq FROM outbox WHERE blocked_by IS NULL AND state IN ('sending', 'checking')
  UNION ALL SELECT seq FROM outbox WHERE ${ONLINE_ONLY})`
export const FROZEN_CREATES = raw(`stamp IS NOT NULL AND kind = 'create'`)
export const referringTo = (key: Key): Sql => sql`seq IN (SELECT seq FROM outbox_refs WHERE key = ${key})`

/** No backoff is as long as the second test asks, so that time was set before the clock went back. */
export function dueAt(now: number): Sql {
  return sql`(next_attempt_at <= ${now} OR next_attempt_at > ${now + MAX_BACKOFF_MS})`
}

/** A condition on rows: those with such an operation. */
export function havingOperation(where: Sql): Sql {
  return sql`key IN (SELECT key FROM outbox WHERE ${where})`
}

export interface Candidate {
  seq: number
  key: Key
  collection: string
  revision: number
  blocker: number | null
}

/** The next operations that meet the condition, as `Candidate`s in one JSON text. */
export function selectCandidates(where: Sql, collections: string[], limit: number, afterSeq = 0): Sql {
  return sql`SELECT json_group_array(json_object(
      'seq', seq, 'key', key, 'collection', collection, 'revision', revision, 'blocker', blocker)) AS candidates
    FROM (SELECT seq, key, collection, revision, ${BLOCKER} AS blocker FROM outbox
      WHERE ${where} AND seq > ${afterSeq} AND collection IN ${list(collections)} ORDER BY seq ${limitTo(limit)})`
}

/** Online-only writes that can be claimed. Their callers are waiting, so they go first. */
export const URGENT = sql`seq IN (SELECT seq FROM outbox WHERE ${ONLINE_ONLY})
  AND +blocked_by IS NULL AND +state IN ('ready', 'blocked')`

export function selectNextAttempt(collections: string[]): Sql {
  return sql`SELECT next_attempt_at AS at FROM outbox
    WHERE next_attempt_at IS NOT NULL AND collection IN ${list(collections)} ORDER BY next_attempt_at LIMIT 1`
}

/** Every operation, with the id of the one that it waits for and, in a conflict, the server's copy. */
export const SELECT_OUTBOX = sql`SELECT json_array(
    ${OPERATION}, key, collection,
    (SELECT id FROM outbox AS blocker WHERE blocker.seq = ${BLOCKER}),
    json(CASE WHEN state IN ${list(statesOf('conflict'))} THEN
      (SELECT CASE WHEN copy IS NOT NULL THEN ifnull(copy ->> 'data', data) END FROM rows WHERE rows.key = outbox.key) END)
  ) AS entry FROM outbox ORDER BY seq`

export const SELECT_STATES = raw('SELECT id, state FROM outbox')
export const SELECT_COUNTS = raw('SELECT state, count FROM outbox_counts')
export const OUTBOX_IS_EMPTY = raw('NOT EXISTS (SELECT 1 FROM outbox)')
const PENDING = list(statesOf('pending'))

/** The counts spare it a scan of a long outbox in which nothing is pending. */
export const SELECT_OLDEST_PENDING = sql`SELECT created_at FROM outbox
  WHERE (SELECT total(count) FROM outbox_counts WHERE state IN ${PENDING}) > 0 AND +state IN ${PENDING}
  ORDER BY seq LIMIT 1`

function statesOf(status: string): string[] {
  return Object.entries(STATUS_OF_STATE).flatMap(([state, its]) => (its === status ? [state] : []))
}
