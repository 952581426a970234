import {
  type BigInteger,
  type HoldfastError,
  type Item,
  type Model,
  newId,
  Pacer,
  type ServerId,
} from '../model/index.js'
import type { Address, Draft, ServerCopy, StoredRow } from '../storage/index.js'
import { confirm } from './confirm.js'
import { copyOf } from './copy-of-item.js'
import { refTargets } from './refs.js'
import { SentCreates } from './sent-creates.js'
import { storeServerCopy } from './server-copy.js'

/** What one request brought. `stamp` and `askedAt` are from when it started. */
export interface Delivery {
  items: Item[]
  /** The rows that a change feed says were deleted. */
  deleted: ServerId[]
  /** The rows for which a read got 404. */
  missing?: ServerId[]
  stamp: number
  askedAt?: number
}

/** An item that could not be stored, because the schema or the remote refused it. */
export interface SkippedItem {
  raw: unknown
  id?: ServerId
  bigIntegers?: BigInteger[]
  error: HoldfastError
}

/** What `receive` will read. */
export function readsOf(model: Model, { items, deleted, missing = [] }: Delivery, creates: SentCreates): Address[] {
  const ids = items.map(({ id }) => id).concat(deleted, missing)
  const targets = refTargets(
    model,
    items.map(({ fields }) => fields),
  )
  return [{ collection: model.name, ids }, ...targets, ...creates.reads]
}

/** Stores rows and deletions from the server. Call `reviewEchoes` in the same draft. */
export async function receive(
  draft: Draft,
  model: Model,
  delivery: Delivery,
  now: number,
  sentCreates = new SentCreates(model),
): Promise<SkippedItem[]> {
  const { name } = model
  const { items, deleted, missing = [], stamp, askedAt } = delivery
  await draft.load(readsOf(model, delivery, sentCreates))
  const creates = await sentCreates.lookUp(draft, stamp)
  const rowOf = (id: ServerId): StoredRow =>
    draft.withId(name, id) ?? { key: newId(), collection: name, id, stamp: 0, operations: [] }

  const pacer = new Pacer()
  const skipped: SkippedItem[] = []
  for (const item of items) {
    if (pacer.isDue()) await pacer.pause()
    let copy: ServerCopy
    try {
      copy = await copyOf(draft, model, item)
    } catch (error) {
      skipped.push({ raw: item.raw, id: item.id, bigIntegers: item.bigIntegers, error: error as HoldfastError })
      continue
    }
    const created = creates && (await creates.withKeyOf(item))
    if (created) {
      await confirm(draft, { model, ...created }, { id: item.id, seen: { copy, stamp }, adopted: true }, now)
      continue
    }
    const row = rowOf(item.id)
    // A new row may be an echo, unless it has an idempotency key: the keys of this device's creates were matched above.
    const isNew = !row.copy && row.operations.length === 0
    const withheld = isNew ? !item.idempotencyKey && !!creates && (await creates.mayBeEcho(copy.data)) : row.withheld
    await storeServerCopy(
      draft,
      model,
      !withheld === !row.withheld ? row : { ...row, withheld },
      copy,
      stamp,
      now,
      askedAt,
    )
  }
  for (const [ids, news] of [
    [deleted, 'deleted'],
    [missing, 'missing'],
  ] as const) {
    for (const id of ids) {
      if (pacer.isDue()) await pacer.pause()
      await storeServerCopy(draft, model, rowOf(id), news, stamp, now)
    }
  }
  return skipped
}
