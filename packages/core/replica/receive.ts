import { type BigInteger, HoldfastError, type Item, type Model, newId, type ServerId } from '../model/index.js'
import type { Draft, StoredRow } from '../storage/index.js'
import { confirm } from './confirm.js'
import { copyOf } from './copy-of-item.js'
import { mayBeEchoOf, openCreates } from './echoes.js'
import { loadRefTargets } from './refs.js'
import { storeServerCopy } from './server-copy.js'

/** What one request brought. `stamp` is from when it started. */
export interface Delivery {
  items: Item[]
  /** The rows that a change feed says were deleted. */
  deleted: ServerId[]
  /** The rows for which a read got 404. */
  missing?: ServerId[]
  stamp: number
}

/** An item that could not be stored, because the schema or the remote refused it. */
export interface SkippedItem {
  raw: unknown
  id?: ServerId
  bigIntegers?: BigInteger[]
  error: HoldfastError
}

/** Stores rows and deletions from the server. Call `reviewEchoes` in the same draft. */
export async function receive(
  draft: Draft,
  model: Model,
  { items, deleted, missing = [], stamp }: Delivery,
  now: number,
): Promise<SkippedItem[]> {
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

  const skipped: SkippedItem[] = []
  for (const item of items) {
    const copy = await copyOf(draft, model, item).catch((error: HoldfastError) => error)
    if (copy instanceof HoldfastError) {
      skipped.push({ raw: item.raw, id: item.id, bigIntegers: item.bigIntegers, error: copy })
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
    // A new row may be an echo, unless it has an idempotency key: the keys of this device's creates were matched above.
    const isNew = !row.copy && row.operations.length === 0
    await storeServerCopy(
      draft,
      model,
      isNew
        ? { ...row, withheld: !item.idempotencyKey && creates.some((create) => mayBeEchoOf(model, create, copy.data)) }
        : row,
      copy,
      stamp,
      now,
    )
  }
  for (const id of deleted) await storeServerCopy(draft, model, rowOf(id), 'deleted', stamp, now)
  for (const id of missing) await storeServerCopy(draft, model, rowOf(id), 'missing', stamp, now)
  return skipped
}
