import type { Model } from '../collections/model.js'
import { type Key, newId } from '../identity.js'
import type { JsonObject } from '../json.js'
import { fieldOf } from '../queries/query-sql.js'
import type { Draft } from '../storage/draft.js'
import { renameMember } from '../storage/list-members-table.js'
import { havingOperation, referringTo } from '../storage/outbox-scans.js'
import type { StoredOperation, StoredRow } from '../storage/records.js'
import { inCollection } from '../storage/rows-table.js'
import { sql } from '../storage/sql.js'
import { save } from './replay.js'

/** `echo` has turned out to be the same row as `row`. Its key becomes an alias, and what it held moves over. */
export async function merged(draft: Draft, model: Model, row: StoredRow, echo: StoredRow): Promise<StoredRow> {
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
    for (const other of rows) save(draft, referrer, repointed(other, field, echo.key, row.key))
  }
  return (await draft.row(row.key)) as StoredRow
}

/** The server has given this row's id to a new one, so this one is gone. */
export function evict(draft: Draft, model: Model, row: StoredRow, now: number): void {
  save(draft, model, {
    ...row,
    id: undefined,
    copy: undefined,
    stale: false,
    withheld: false,
    deletedAt: row.deletedAt ?? now,
  })
}

/** The row is about to be made again, under a new id. The old id keeps a tombstone against late reads. */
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
