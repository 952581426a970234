import {
  changedFields,
  type JsonObject,
  type Key,
  type Model,
  mapAt,
  mapElements,
  newId,
  type ServerId,
  stepsIn,
} from '../model/index.js'
import {
  containingText,
  type Draft,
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
import { withCopy } from './authorship.js'
import { matchesExactly } from './echoes.js'
import { lastWriteAfter } from './lagging-reads.js'
import type { OperationContext } from './operation-context.js'
import { refKeys } from './refs.js'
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

  for (const { referrer, other } of await rowsMentioning(draft, model, echo.key)) {
    saveWithReplay(draft, referrer, repointed(referrer, other, echo.key, row.key))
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
 * back. The server's copies of other rows hold the old id, so their references move to that tombstone.
 */
export async function withoutOldId(draft: Draft, model: Model, row: StoredRow): Promise<StoredRow> {
  const { collection, id, stamp, deletedAt } = row
  if (model.remote.ids === 'client' || id === undefined) return row
  const key = newId()
  draft.put({ key, collection, id, stamp, deletedAt, operations: [] })
  for (const { referrer, other } of await rowsMentioning(draft, model, row.key)) {
    if (!other.copy || other.key === row.key) continue
    const data = withKeyReplaced(referrer, other.copy.data, row.key, key)
    const effect = changedFields(referrer, other.copy.data, data)
    saveWithReplay(draft, referrer, withCopy(referrer, other, { ...other.copy, data }, { effect }))
  }
  return { ...row, id: undefined }
}

/** The rows that refer to this row of `model`, in their copy or in an operation. It reads their whole collections. */
async function rowsMentioning(draft: Draft, model: Model, key: Key): Promise<{ referrer: Model; other: StoredRow }[]> {
  const found: { referrer: Model; other: StoredRow }[] = []
  for (const referrer of new Set(model.referrers.map((each) => each.model))) {
    const refers = ({ collection, copy, operations }: StoredRow): boolean =>
      collection === referrer.name &&
      ((!!copy && refKeys(referrer, copy.data).includes(key)) || operations.some(({ refs }) => refs?.includes(key)))
    await draft.load([havingOperation(referringTo([key]))])
    const rows = await draft.select(sql`${inCollection(referrer.name)} AND ${containingText(key)}`, refers)
    for (const other of rows) found.push({ referrer, other })
  }
  return found
}

function repointed(model: Model, row: StoredRow, from: Key, to: Key): StoredRow {
  const fix = (data: JsonObject): JsonObject => withKeyReplaced(model, data, from, to)
  const operations = row.operations.map(
    ({ change, refs, ...operation }): StoredOperation => ({
      ...operation,
      refs: refs?.map((key) => (key === from ? to : key)),
      change: { ...change, payload: fix(change.payload), base: change.base && fix(change.base) },
    }),
  )
  return { ...row, operations, copy: row.copy && { ...row.copy, data: fix(row.copy.data) } }
}

function withKeyReplaced({ refs }: Model, data: JsonObject, from: Key, to: Key): JsonObject {
  // An array that has both keys would otherwise name the row twice.
  const replace = (found: unknown): unknown => {
    if (!Array.isArray(found)) return found === from ? to : found
    return found.includes(to) ? found.filter((key) => key !== from) : mapElements(found, replace)
  }
  return refs.reduce((mapped, ref) => mapAt(mapped, stepsIn(mapped, ref), replace), data)
}
