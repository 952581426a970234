import { type JsonObject, type Key, type Model, newId, type ServerId } from '../model/index.js'
import {
  type Draft,
  fieldOf,
  havingOperation,
  inCollection,
  ownDeletion,
  referringTo,
  renameMember,
  type StoredOperation,
  type StoredRow,
  sql,
  THIS_COMMIT,
} from '../storage/index.js'
import { matchesExactly } from './echoes.js'
import { lastWriteAfter } from './lagging-reads.js'
import type { OperationContext } from './operation-context.js'
import { saveWithReplay } from './replay.js'

/**
 * Gives a row the id that the server returned for its create or rename. Another stored row may already have that id. An
 * echo or a placeholder for a reference is merged into this row, and an old row whose id was reused is evicted.
 */
export async function takeId(
  draft: Draft,
  { model, row, operation }: OperationContext,
  { id = row.id, adopted }: { id?: ServerId; adopted?: boolean },
  now: number,
): Promise<StoredRow> {
  const isCreate = operation.kind === 'create'
  if (!isCreate) {
    // The old id keeps a tombstone, so that a late read cannot bring it back. `aliasOf` leads references to the renamed
    // row.
    const { collection, key: aliasOf } = row
    const key = newId()
    draft.put({ key, collection, id: row.id, aliasOf, stamp: THIS_COMMIT, deletedAt: now, operations: [] })
    draft.putDocument(ownDeletion(key), lastWriteAfter(model, row.copy?.notes?.lastWrite, row.copy, now))
  }
  if (id !== undefined) await draft.loadIds(model.name, [id])
  const holder = id === undefined ? undefined : draft.withId(model.name, id)
  const placed = { id, createdStamp: isCreate ? THIS_COMMIT : row.createdStamp }
  if (!holder || holder.key === row.key) return { ...row, ...placed }

  const isOlder =
    holder.stamp <= (operation.stamp ?? 0) && !!holder.copy && !matchesExactly(model, operation, holder.copy.data)
  if (holder.deletedAt !== undefined || (isOlder && !adopted)) {
    evict(draft, model, holder, now)
    return { ...row, ...placed }
  }
  return { ...(await merged(draft, model, row, holder)), ...placed, copy: holder.copy ?? row.copy }
}

/**
 * Merges `echo` into `row`, which is the same server row. The echo's key becomes an alias, and its operations, list
 * memberships and incoming references move to `row`.
 */
async function merged(draft: Draft, model: Model, row: StoredRow, echo: StoredRow): Promise<StoredRow> {
  draft.put({ key: echo.key, collection: echo.collection, aliasOf: row.key, stamp: 0, operations: [] })
  draft.run('everything', renameMember(echo.key, row.key))
  const moved = echo.operations.map((operation) => ({ ...operation }))
  draft.put({ ...row, operations: [...row.operations, ...moved].sort((one, other) => one.seq - other.seq) })

  for (const { model: referrer, field } of model.referrers) {
    const refers = (other: StoredRow): boolean =>
      other.collection === referrer.name &&
      (other.data?.[field] === echo.key || other.operations.some(({ refs }) => refs?.includes(echo.key)))
    await draft.select(havingOperation(referringTo(echo.key)), refers)
    const rows = await draft.select(sql`${inCollection(referrer.name)} AND ${fieldOf(field)} = ${echo.key}`, refers)
    for (const other of rows) saveWithReplay(draft, referrer, repointed(other, field, echo.key, row.key))
  }
  return (await draft.row(row.key)) as StoredRow
}

/** Marks a row as deleted and removes its id, because the server has given that id to a new row. */
function evict(draft: Draft, model: Model, row: StoredRow, now: number): void {
  saveWithReplay(draft, model, {
    ...row,
    id: undefined,
    copy: undefined,
    stale: false,
    withheld: false,
    deletedAt: row.deletedAt ?? now,
  })
}

/**
 * Removes the id of a row that will be created again. The old id keeps a tombstone, so a late read cannot bring it
 * back.
 */
export function withoutOldId(draft: Draft, model: Model, row: StoredRow): StoredRow {
  const { collection, id, stamp, deletedAt } = row
  if (model.remote.ids === 'client' || id === undefined) return row
  draft.put({ key: newId(), collection, id, stamp, deletedAt, operations: [] })
  return { ...row, id: undefined }
}

function repointed(row: StoredRow, field: string, from: Key, to: Key): StoredRow {
  const fix = <Data extends JsonObject | undefined>(data: Data): Data =>
    data?.[field] === from ? { ...data, [field]: to } : data
  const operations = row.operations.map(
    ({ change, refs, ...operation }): StoredOperation => ({
      ...operation,
      refs: refs?.map((key) => (key === from ? to : key)),
      change: { ...change, payload: fix(change.payload), base: fix(change.base) },
    }),
  )
  return { ...row, operations, copy: row.copy && { ...row.copy, data: fix(row.copy.data) } }
}
