import { dequal } from 'dequal/lite'
import type { Key, SqlRow } from '../model/index.js'
import { writeDocument } from './documents.js'
import type { Draft } from './draft.js'
import type { Commit, Notice, OutcomeNotice, RowChange, Topic } from './notice.js'
import { deleteOperations, type PlacedOperation, unblockWaitersOfRow, upsertOperations } from './outbox-table.js'
import { isSettled, mostUrgent, STATUS_OF_STATE, type StoredOperation, type StoredRow, THIS_COMMIT } from './records.js'
import { deleteRecords, repackRecords, SELECT_LAST_SEQ, upsertRecords, withKeys } from './rows-table.js'
import type { Sql } from './sql.js'
import { restamp } from './stamps-table.js'

/** A finished draft: what to run, what to log, and what to tell this tab. */
export interface CommitBatch {
  statements: Sql[]
  notice: Notice
  commit: Commit
  /** Completes `commit` with the results of `statements`. */
  takeResults(results: SqlRow[][]): void
}

/** Turns a finished draft into statements and a notice. Returns `undefined` if there is nothing to commit. */
export function batchOf(draft: Draft): CommitBatch | undefined {
  const rows = rowChanges(draft)
  const added = rows.written.filter(({ key }) => !draft.readSet.seqs.has(key))
  // A write that refers to a deleted row waits for that row's edits, but only for as long as the row is deleted.
  const restored = rows.written.filter(
    ({ key, deletedAt, operations }) =>
      operations.length > 0 && deletedAt === undefined && draft.readSet.rows.get(key)?.deletedAt !== undefined,
  )
  const operations = operationChanges(draft)
  const documents = [...draft.documents.values()]
  const unlessEmpty = <T>(items: T[], build: (items: T[]) => Sql): Sql[] => (items.length > 0 ? [build(items)] : [])

  const statements = [
    ...unlessEmpty(rows.removed, (keys) => deleteRecords(withKeys(keys))),
    ...unlessEmpty(rows.written, upsertRecords),
    ...unlessEmpty(added, () => SELECT_LAST_SEQ),
    ...unlessEmpty(rows.emptied, (keys) => repackRecords(withKeys(keys))),
    ...unlessEmpty(rows.restamped, restamp),
    // Write before deleting. A written operation may be blocked by one that this commit deletes, and the foreign key
    // then clears its `blocked_by`.
    ...unlessEmpty(operations.written, upsertOperations),
    ...unlessEmpty(operations.removed, deleteOperations),
    ...restored.map(unblockWaitersOfRow),
    ...documents.map(({ document, value }) => writeDocument(document, value)),
    ...draft.statements,
  ]
  if (statements.length === 0 && draft.signals.length === 0 && draft.ended.length === 0) return undefined

  const topics = new Set<Topic>([...draft.topics, ...documents.map(({ document }) => document.table)])
  for (const collection of new Set(rows.shown.map(({ collection }) => collection))) topics.add(`rows:${collection}`)
  if (rows.hasMovedId) topics.add('ids')
  if (operations.written.length + operations.removed.length > 0) topics.add('outbox')

  const moved = [...operations.moved, ...draft.ended]
  const notice = { topics: [...topics], outcomes: moved.flatMap(outcomeOf), signals: draft.signals }
  const leftStale = rows.written.some(({ stale }) => stale)
  function takeResults(results: SqlRow[][]): void {
    // SQLite has numbered the new rows one after another.
    const lastSeq = Number(results[statements.indexOf(SELECT_LAST_SEQ)]?.[0]?.seq)
    const seqs = new Map(added.map(({ key }, index) => [key, lastSeq - added.length + 1 + index]))
    for (const change of rows.shown) change.seq ??= seqs.get(change.key)
  }
  return { statements, notice, commit: { ...notice, rows: rows.shown, moved, leftStale }, takeResults }
}

interface RowChanges {
  written: StoredRow[]
  removed: Key[]
  /** Those of the written rows that have lost all their content, as when one becomes a tombstone. */
  emptied: Key[]
  /** The `seq` of each row that needs only a new stamp. */
  restamped: number[]
  shown: RowChange[]
  hasMovedId?: boolean
}

function rowChanges({ rows, readSet }: Draft): RowChanges {
  const changes: RowChanges = { written: [], removed: [], emptied: [], restamped: [], shown: [] }
  const givingUpId: StoredRow[] = []
  for (const [key, after] of rows) {
    const before = readSet.rows.get(key)
    if (before && after && hasOnlyNewStamp(before, after)) {
      changes.restamped.push(readSet.seqs.get(key) as number)
      continue
    }
    if (after) (before?.id !== undefined && before.id !== after.id ? givingUpId : changes.written).push(after)
    else if (before) changes.removed.push(key)
    if (before?.id !== undefined && (before.id !== after?.id || before.aliasOf !== after.aliasOf))
      changes.hasMovedId = true
    if (after && hasContent(before) && !hasContent(after)) changes.emptied.push(key)
    if (looksTheSame(before, after)) continue
    const { collection, id } = (after ?? before) as StoredRow
    changes.shown.push({
      key,
      collection,
      id,
      seq: readSet.seqs.get(key),
      row: after,
      before: before?.data,
      after: after?.data,
    })
  }
  // Ids are unique, so a row that gives up its id must be written before the row that takes it.
  givingUpId.sort((one, other) => Number(one.id !== undefined) - Number(other.id !== undefined))
  return { ...changes, written: givingUpId.concat(changes.written) }
}

const hasContent = (row: StoredRow | undefined): boolean => !!(row?.data ?? row?.copy)

/** Whether the server has sent a row again, and that has changed nothing else about it. */
function hasOnlyNewStamp(before: StoredRow, after: StoredRow): boolean {
  const [old, fresh] = [before.copy, after.copy]
  if (after.stamp !== THIS_COMMIT || !old || !fresh || !isSettled(before) || !isSettled(after)) return false
  return (
    before.id === after.id &&
    before.createdStamp === after.createdStamp &&
    old.version === fresh.version &&
    dequal(old.raw, fresh.raw) &&
    dequal(old.data, fresh.data) &&
    // Stored notes lack their undefined members.
    JSON.stringify(old.notes) === JSON.stringify(fresh.notes) &&
    dequal(before.refs, after.refs) &&
    dequal(before.files, after.files)
  )
}

function looksTheSame(before: StoredRow | undefined, after: StoredRow | undefined): boolean {
  return before?.data && after?.data ? dequal(appearance(before), appearance(after)) : !before?.data && !after?.data
}

function appearance(row: StoredRow): unknown {
  const urgent = mostUrgent(row.operations)
  return [row.id, urgent?.id, urgent && STATUS_OF_STATE[urgent.state], row.data, row.files]
}

function operationChanges(draft: Draft): { written: PlacedOperation[]; moved: PlacedOperation[]; removed: number[] } {
  const written: PlacedOperation[] = []
  /** The stored operations that their rows no longer hold as they were read. */
  const replaced = new Map<number, StoredOperation>()
  for (const [key, row] of draft.rows) {
    const stored = draft.readSet.rows.get(key)?.operations ?? []
    // Both lists are in the order of `seq`, so one pass compares them.
    let place = 0
    for (const operation of row?.operations ?? []) {
      for (let old = stored[place]; old && old !== operation && old.seq <= operation.seq; old = stored[++place])
        replaced.set(old.seq, old)
      if (stored[place] === operation) place++
      else written.push({ row: row as StoredRow, operation })
    }
    for (const old of stored.slice(place)) replaced.set(old.seq, old)
  }
  const moved = written.filter(({ operation }) => replaced.get(operation.seq)?.state !== operation.state)
  for (const { operation } of written) replaced.delete(operation.seq)
  return { written, moved, removed: [...replaced.keys()] }
}

function outcomeOf({ row: { collection, key }, operation: { id, kind, state } }: PlacedOperation): OutcomeNotice[] {
  const outcome = STATUS_OF_STATE[state]
  return outcome === 'pending' ? [] : [{ operationId: id, collection, key, kind, outcome }]
}
