import type { Model } from '../collections/model.js'
import { loadRefTargets } from '../collections/refs.js'
import { HoldfastError } from '../errors.js'
import { newId, type ServerId } from '../identity.js'
import { confirm } from '../outbox/confirm.js'
import { storeNews } from '../outbox/news.js'
import type { Draft } from '../storage/draft.js'
import type { StoredRow } from '../storage/records.js'
import { mayBeEcho, openCreates } from './echoes.js'
import { copyOf, type Item } from './items.js'

/** What one request brought. `stamp` is from when it started. */
export interface Delivery {
  items: Item[]
  /** The rows that a change feed says were deleted. */
  deleted: ServerId[]
  /** The rows for which a read got 404. */
  missing?: ServerId[]
  stamp: number
}

/** Stores rows and deletions from the server. Returns the reasons for the items that it skipped. */
export async function receive(
  draft: Draft,
  model: Model,
  { items, deleted, missing = [], stamp }: Delivery,
  now: number,
): Promise<HoldfastError[]> {
  const { name } = model
  const ids = items.map(({ id }) => id)
  const [creates] = await Promise.all([
    openCreates(draft, model),
    draft.loadIds(name, [...ids, ...deleted, ...missing]),
  ])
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
    await storeNews(
      draft,
      model,
      isNew ? { ...row, withheld: !item.idempotencyKey && mayBeEcho(model, creates, copy.data) } : row,
      copy,
      stamp,
      now,
    )
  }
  for (const id of deleted) await storeNews(draft, model, rowOf(id), 'deleted', stamp, now)
  for (const id of missing) await storeNews(draft, model, rowOf(id), 'missing', stamp, now)
  return skipped
}
