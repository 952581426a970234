import { CLOCK } from './commits-table.js'
import type { StoredOperation, StoredRow } from './records.js'
import { at, items, list, present, raw, type Sql, sql } from './sql.js'

const count = (state: string, by: number): string =>
  `INSERT INTO outbox_counts VALUES (${state}, ${by}) ON CONFLICT (state) DO UPDATE SET count = count + ${by};`
const ADD_REFS = 'INSERT INTO outbox_refs SELECT DISTINCT new.seq, value FROM json_each(new.refs);'

export const OUTBOX_TABLE = [
  // An operation that leaves frees those that wait for it, by the foreign key.
  `CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    key TEXT NOT NULL,
    collection TEXT NOT NULL,
    kind TEXT NOT NULL,
    revision INTEGER NOT NULL,
    state TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    blocked_by INTEGER REFERENCES outbox ON DELETE SET NULL,
    next_attempt_at INTEGER,
    attended_until INTEGER,
    stamp INTEGER,
    lane TEXT,
    refs TEXT,
    change TEXT NOT NULL,
    progress TEXT NOT NULL
  )`,
  'CREATE INDEX outbox_by_key ON outbox (key)',
  'CREATE INDEX outbox_by_state ON outbox (blocked_by, state)',
  'CREATE INDEX outbox_by_lane ON outbox (lane) WHERE lane IS NOT NULL',
  'CREATE INDEX outbox_by_time ON outbox (next_attempt_at) WHERE next_attempt_at IS NOT NULL',
  'CREATE INDEX outbox_attended ON outbox (attended_until) WHERE attended_until IS NOT NULL',
  `CREATE INDEX outbox_creates ON outbox (collection) WHERE kind = 'create'`,
  'CREATE INDEX outbox_frozen ON outbox (kind) WHERE stamp IS NOT NULL',

  'CREATE TABLE outbox_refs (seq INTEGER REFERENCES outbox ON DELETE CASCADE, key TEXT, PRIMARY KEY (seq, key)) WITHOUT ROWID',
  'CREATE INDEX outbox_refs_by_key ON outbox_refs (key, seq)',
  `CREATE TRIGGER outbox_refs_added AFTER INSERT ON outbox WHEN new.refs IS NOT NULL BEGIN ${ADD_REFS} END`,
  `CREATE TRIGGER outbox_refs_changed AFTER UPDATE OF refs ON outbox WHEN new.refs IS NOT old.refs
    BEGIN DELETE FROM outbox_refs WHERE seq = new.seq; ${ADD_REFS} END`,

  // The status is read after every commit, and must not cost more as the outbox grows.
  'CREATE TABLE outbox_counts (state TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID',
  `CREATE TRIGGER outbox_added AFTER INSERT ON outbox BEGIN ${count('new.state', 1)} END`,
  `CREATE TRIGGER outbox_removed AFTER DELETE ON outbox BEGIN ${count('old.state', -1)} END`,
  `CREATE TRIGGER outbox_moved AFTER UPDATE OF state ON outbox WHEN new.state != old.state
    BEGIN ${count('old.state', -1)} ${count('new.state', 1)} END`,
]

/** Draft sequence numbers start here, after any that the database has assigned. */
export const UNSAVED = 2 ** 52

/** An operation as `decodeOperation` reads it. */
export const OPERATION = raw(`json_array(outbox.seq, outbox.id, kind, outbox.revision, state, created_at, blocked_by,
  outbox.stamp, lane, json(refs), json(change), json(progress))`)

export const OPERATIONS_OF_ROW = sql`(SELECT json_group_array(${OPERATION}) FROM outbox WHERE outbox.key = rows.key)`

// biome-ignore lint/suspicious/noExplicitAny: the array is the one that OPERATION builds.
export function decodeOperation(columns: any[]): StoredOperation {
  const [seq, id, kind, revision, state, createdAt, blockedBy, stamp, lane, refs, change, progress] = columns
  return {
    seq,
    id,
    kind,
    revision,
    state,
    createdAt,
    stamp: present(stamp),
    lane: present(lane),
    refs: present(refs),
    change,
    progress: { ...progress, blockedBy: present(blockedBy) },
  }
}

export interface PlacedOperation {
  row: StoredRow
  operation: StoredOperation
}

function encodeOperation({ row, operation }: PlacedOperation): unknown[] {
  const { seq, id, kind, revision, state, createdAt, stamp, lane, refs, change } = operation
  const { blockedBy, ...progress } = operation.progress
  const scheduling = [blockedBy, progress.nextAttemptAt, progress.attendedUntil, progress.request && stamp, lane, refs]
  return [
    seq < UNSAVED ? seq : null,
    id,
    row.key,
    row.collection,
    kind,
    revision,
    state,
    createdAt,
    ...scheduling,
    change,
    progress,
  ]
}

const OPERATION_VALUES = sql`${at(0, 10)}, min(${at(11)}, ${CLOCK}), ${at(12, 15)}`

export function upsertOperations(operations: PlacedOperation[]): Sql {
  const inOrder = operations.toSorted((one, other) => one.operation.seq - other.operation.seq)
  return sql`INSERT INTO outbox
    SELECT ${OPERATION_VALUES} FROM ${items(inOrder.map(encodeOperation))} WHERE TRUE
    ON CONFLICT (seq) DO UPDATE SET key = excluded.key, kind = excluded.kind, revision = excluded.revision,
      state = excluded.state, blocked_by = excluded.blocked_by, next_attempt_at = excluded.next_attempt_at,
      attended_until = excluded.attended_until, stamp = excluded.stamp, refs = excluded.refs,
      change = excluded.change, progress = excluded.progress`
}

export function deleteOperations(seqs: number[]): Sql {
  return sql`DELETE FROM outbox WHERE seq IN ${list(seqs)}`
}

export const CLEAR_OUTBOX = raw('DELETE FROM outbox')
