import { dequal } from 'dequal/lite'
import type { Model } from '../collections/model.js'
import { loadRefTargets } from '../collections/refs.js'
import { HoldfastError } from '../errors.js'
import { newId, type ServerId } from '../identity.js'
import { advance, isAction, isInDoubt } from '../outbox/advance.js'
import { confirm } from '../outbox/confirm.js'
import { save } from '../outbox/replay.js'
import type { Draft } from '../storage/draft.js'
import {
  type ServerCopy,
  STATUS_OF_STATE,
  type StoredOperation,
  type StoredRow,
  THIS_COMMIT,
} from '../storage/records.js'
import { mayBeEcho, openCreates } from './echoes.js'
import { copyOf, type Item } from './items.js'

/** What one request brought. `stamp` is from when it started. */
export interface Delivery {
  items: Item[]
  deleted: ServerId[]
  stamp: number
}

/** Stores rows and deletions from the server. Returns the reasons for the items that it skipped. */
export async function receive(
  draft: Draft,
  model: Model,
  { items, deleted, stamp }: Delivery,
  now: number,
): Promise<HoldfastError[]> {
  const { name } = model
  const ids = items.map(({ id }) => id)
  const [creates] = await Promise.all([openCreates(draft, model), draft.loadIds(name, [...ids, ...deleted])])
  await loadRefTargets(
    draft,
    model,
    items.map(({ fields }) => fields),
  )
  const rowOf = (id: ServerId): StoredRow =>
    draft.withId(name, id) ?? { key: newId(), collection: name, id, stamp: 0, operations: [] }

  const skipped: HoldfastError[] = []
  for (const item of items) {
    const copy = await copyOf(draft, model, item).catch((error: HoldfastError) => error)
    if (copy instanceof HoldfastError) {
      skipped.push(copy)
      continue
    }
    const own = creates.findIndex(
      ({ operation }) =>
        item.idempotencyKey && operation.progress.request?.intent.idempotencyKey === item.idempotencyKey,
    )
    const [created] = own < 0 ? [] : creates.splice(own, 1)
    if (created) {
      const row = (await draft.row(created.row.key)) ?? created.row
      await confirm(
        draft,
        { model, row, operation: created.operation },
        { id: item.id, seen: { copy, stamp }, adopted: true },
        now,
      )
      continue
    }
    const row = rowOf(item.id)
    // An item with a key that is not ours is no echo of ours.
    const isNew = !row.copy && row.operations.length === 0
    store(
      draft,
      model,
      isNew ? { ...row, withheld: !item.idempotencyKey && mayBeEcho(model, creates, copy.data) } : row,
      copy,
      stamp,
      now,
    )
  }
  for (const id of deleted) store(draft, model, rowOf(id), undefined, stamp, now)
  return skipped
}

/** Replaces the server's copy of one row, unless what is stored may be newer. `undefined`: the row was deleted. */
export function store(
  draft: Draft,
  model: Model,
  row: StoredRow,
  copy: ServerCopy | undefined,
  stamp: number,
  now: number,
): void {
  save(draft, model, withNews(model, row, copy, stamp, now))
}

function withNews(model: Model, row: StoredRow, copy: ServerCopy | undefined, stamp: number, now: number): StoredRow {
  const isSame = dequal(row.copy?.raw, copy?.raw) && !!row.copy === !!copy
  // The copy may or may not hold an action that is under way, and replaying it could show it twice.
  const [first] = row.operations
  const isMurky = !isSame && !!copy && !!first && isAction(first.kind) && isInDoubt(first)
  if (isMurky) return { ...row, stale: true, stamp: THIS_COMMIT }
  // A stale row's data may be a guess, which its raw copy does not show.
  if (row.stamp > stamp && (!isSame || row.stale)) return { ...row, stale: true }

  const version = copy?.version ?? (isSame ? row.copy?.version : undefined)
  const showsOther = !dequal(row.copy?.data, copy?.data)
  return {
    ...row,
    copy: copy && { ...copy, version },
    deletedAt: copy ? undefined : (row.deletedAt ?? now),
    withheld: row.withheld && !!copy,
    stale: false,
    stamp: THIS_COMMIT,
    operations: showsOther ? row.operations.map((operation) => withNewSide(model, operation, copy)) : row.operations,
  }
}

/** A conflict shows the server's copy, so a decision on the old one is now stale. */
function withNewSide(model: Model, operation: StoredOperation, copy: ServerCopy | undefined): StoredOperation {
  if (STATUS_OF_STATE[operation.state] !== 'conflict') return operation
  const changed = { ...operation, revision: operation.revision + 1 }
  return copy ? changed : advance(model, changed, { type: 'diverged', reason: 'deleted' })
}
