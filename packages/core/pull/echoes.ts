import { omit } from '../collections/fields.js'
import type { Model, Models } from '../collections/model.js'
import type { JsonObject } from '../json.js'
import { isInDoubt } from '../outbox/advance.js'
import { save } from '../outbox/replay.js'
import type { Draft } from '../storage/draft.js'
import { FROZEN_CREATES, havingOperation } from '../storage/outbox-scans.js'
import type { PlacedOperation } from '../storage/outbox-table.js'
import type { StoredOperation } from '../storage/records.js'
import { WITHHELD } from '../storage/rows-table.js'

/** The creates that the server may have applied without our knowing their ids. A pull may bring their rows. */
export async function openCreates(draft: Draft, model: Model): Promise<PlacedOperation[]> {
  if (model.remote.ids === 'client') return []
  const rows = await draft.select(
    havingOperation(FROZEN_CREATES),
    ({ collection, id }) => collection === model.name && id === undefined,
  )
  return rows.flatMap((row) => {
    const [operation] = row.operations
    return operation?.kind === 'create' && operation.progress.request ? [{ row, operation }] : []
  })
}

export function mayBeEcho(model: Model, creates: PlacedOperation[], data: JsonObject): boolean {
  return creates.some(({ row, operation }) => row.data && isInDoubt(operation) && resembles(model, operation, data))
}

/**
 * Whether a row could be what this create made. Servers trim, cut and decorate text, and overwrite some fields,
 * so it is enough that half of the text which was sent is found again.
 */
export function resembles(model: Model, { change }: StoredOperation, theirs: JsonObject): boolean {
  let balance = 0
  for (const [field, mine] of Object.entries(omit(change.payload, model.serverFields))) {
    const other = theirs[field]
    if (typeof mine !== 'string' || typeof other !== 'string' || model.refs.has(field)) continue
    const [one, two] = [mine.trim().toLowerCase(), other.trim().toLowerCase()]
    balance += two !== '' && (one.includes(two) || two.includes(one)) ? one.length : -one.length
  }
  return balance >= 0
}

/** Before the draft is committed, shows the withheld rows that no create of ours can account for any more. */
export function reviewEchoes(draft: Draft, models: Models): void {
  draft.finishWith('echoes', () => releaseEchoes(draft, models))
}

async function releaseEchoes(draft: Draft, models: Models): Promise<void> {
  for (const row of await draft.select(WITHHELD, ({ withheld }) => !!withheld)) {
    const model = models.get(row.collection)
    if (!model || (row.copy && mayBeEcho(model, await openCreates(draft, model), row.copy.data))) continue
    save(draft, model, { ...row, withheld: false })
  }
}
