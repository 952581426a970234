import { dequal } from 'dequal/lite'
import { writeDocument } from './documents.js'
import type { Draft } from './draft.js'
import type { Commit, Notice, OutcomeNotice, RowChange, Topic } from './notice.js'
import { deleteOperations, type PlacedOperation, upsertOperations } from './outbox-table.js'
import { mostUrgent, STATUS_OF_STATE, type StoredOperation, type StoredRow } from './records.js'
import { deleteRecords, upsertRecords, withKeys } from './rows-table.js'
import type { Sql } from './sql.js'

/** A finished draft: what to run, what to log, and what to tell this tab. */
export interface CommitBatch {
  statements: Sql[]
  notice: Notice
  commit: Commit
}

/** Turns a finished draft into statements and a notice. Returns `undefined` if there is nothing to commit. */
export function batchOf(draft: Draft): CommitBatch | undefined {
  const rows = rowChanges(draft)
  const operations = operationChanges(draft)
  const documents = [...draft.documents.values()]
  const unlessEmpty = <T>(items: T[], build: (items: T[]) => Sql): Sql[] => (items.length > 0 ? [build(items)] : [])

  const statements = [
    ...unlessEmpty(rows.removed, (keys) => deleteRecords(withKeys(keys))),
    ...unlessEmpty(rows.written, upsertRecords),
    // Write before deleting. A written operation may be blocked by one that this commit deletes, and the foreign key
    // then clears its `blocked_by`.
    ...unlessEmpty(operations.written, upsertOperations),
    ...unlessEmpty(operations.removed, deleteOperations),
    ...documents.map(({ document, value }) => writeDocument(document, value)),
    ...draft.statements,
  ]
  if (statements.length === 0 && draft.signals.length === 0 && draft.ended.length === 0) return undefined

  const topics = new Set<Topic>([...draft.topics, ...documents.map(({ document }) => document.table)])
  for (const { collection } of rows.shown) topics.add(`rows:${collection}`)
  if (operations.written.length + operations.removed.length > 0) topics.add('outbox')

  const moved = [...operations.moved, ...draft.ended]
  const notice = { topics: [...topics], outcomes: moved.flatMap(outcomeOf), signals: draft.signals }
  const leftStale = rows.written.some(({ stale }) => stale)
  return { statements, notice, commit: { ...notice, rows: rows.shown, moved, leftStale } }
}

function rowChanges(draft: Draft): { written: StoredRow[]; removed: string[]; shown: RowChange[] } {
  const [givingUpId, others, shown]: [StoredRow[], StoredRow[], RowChange[]] = [[], [], []]
  const removed: string[] = []
  for (const [key, after] of draft.rows) {
    const before = draft.readSet.rows.get(key)
    if (after) (before?.id !== undefined && before.id !== after.id ? givingUpId : others).push(after)
    else if (before) removed.push(key)
    if (dequal(appearance(before), appearance(after))) continue
    const { collection, id } = (after ?? before) as StoredRow
    shown.push({ key, collection, id, row: after, before: before?.data, after: after?.data })
  }
  // Ids are unique, so a row that gives up its id must be written before the row that takes it.
  givingUpId.sort((one, other) => Number(one.id !== undefined) - Number(other.id !== undefined))
  return { written: [...givingUpId, ...others], removed, shown }
}

function appearance(row: StoredRow | undefined): unknown {
  if (!row?.data) return undefined
  const urgent = mostUrgent(row.operations)
  return [row.id, urgent?.id, urgent && STATUS_OF_STATE[urgent.state], row.data, row.files]
}

function operationChanges(draft: Draft): { written: PlacedOperation[]; moved: PlacedOperation[]; removed: number[] } {
  const stored = new Map<number, StoredOperation>()
  for (const key of draft.rows.keys()) {
    for (const operation of draft.readSet.rows.get(key)?.operations ?? []) stored.set(operation.seq, operation)
  }
  const [written, moved]: [PlacedOperation[], PlacedOperation[]] = [[], []]
  for (const row of draft.rows.values()) {
    for (const operation of row?.operations ?? []) {
      const before = stored.get(operation.seq)
      stored.delete(operation.seq)
      if (row && before !== operation) written.push({ row, operation })
      if (row && before?.state !== operation.state) moved.push({ row, operation })
    }
  }
  return { written, moved, removed: [...stored.keys()] }
}

function outcomeOf({ row: { collection, key }, operation: { id, kind, state } }: PlacedOperation): OutcomeNotice[] {
  const outcome = STATUS_OF_STATE[state]
  return outcome === 'pending' ? [] : [{ operationId: id, collection, key, kind, outcome }]
}
