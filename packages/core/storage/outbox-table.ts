import { CLOCK } from './commits-table.js'
import type { StoredOperation, StoredRow } from './records.js'
import { list, present, raw, type Sql, sql, tableOf } from './sql.js'

/** Draft sequence numbers start here, after any that the database has assigned. */
export const UNSAVED = 2 ** 52

/** An operation as `decodeOperation` reads it. */
export const OPERATION = raw(`json_array(outbox.seq, outbox.id, kind, outbox.revision, state, created_at, blocked_by,
  outbox.stamp, lane, json(refs), json(change), json(progress))`)

/** SQL for all the operations of a row in `rows`. */
export const OPERATIONS_OF_ROW = sql`(SELECT json_group_array(${OPERATION}) FROM outbox WHERE outbox.key = rows.key)`

/** As `OPERATIONS_OF_ROW`, for those whose `seq` is between the two numbers of a pair in this JSON array. */
export function operationsOfRowWithin(pairs: Sql): Sql {
  return sql`(SELECT json_group_array(${OPERATION}) FROM json_each(${pairs}) AS pair CROSS JOIN outbox
    WHERE outbox.key = rows.key AND outbox.seq > pair.value ->> 0 AND outbox.seq < pair.value ->> 1)`
}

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
  return [
    seq < UNSAVED ? seq : null,
    id,
    row.key,
    row.collection,
    kind,
    revision,
    state,
    createdAt,
    blockedBy,
    progress.nextAttemptAt,
    progress.attendedUntil,
    progress.request && stamp,
    lane,
    refs,
    change,
    progress,
  ]
}

export function upsertOperations(operations: PlacedOperation[]): Sql {
  const inOrder = operations.toSorted((one, other) => one.operation.seq - other.operation.seq)
  const { columns, from } = tableOf(inOrder.map(encodeOperation))
  return sql`INSERT INTO outbox
    SELECT ${columns(0, 10)}, min(${columns(11)}, ${CLOCK}), ${columns(12, 15)} FROM ${from} WHERE TRUE
    ON CONFLICT (seq) DO UPDATE SET key = excluded.key, kind = excluded.kind, revision = excluded.revision,
      state = excluded.state, blocked_by = excluded.blocked_by, next_attempt_at = excluded.next_attempt_at,
      attended_until = excluded.attended_until, stamp = excluded.stamp, refs = excluded.refs,
      change = excluded.change, progress = excluded.progress`
}

export function deleteOperations(seqs: number[]): Sql {
  return sql`DELETE FROM outbox WHERE seq IN ${list(seqs)}`
}

export const CLEAR_OUTBOX = raw('DELETE FROM outbox')

/** Frees the operations that wait for this one, as its deletion would. The drain then looks at each of them again. */
export function unblockWaitersOf(seq: number): Sql {
  return sql`UPDATE outbox SET blocked_by = NULL WHERE blocked_by = ${seq}`
}

/** Frees the operations of other rows that wait for one of this row's. The drain then looks at each of them again. */
export function unblockWaitersOfRow({ key }: StoredRow): Sql {
  return sql`UPDATE outbox SET blocked_by = NULL WHERE key != ${key} AND blocked_by IN (SELECT seq FROM outbox WHERE key = ${key})`
}
