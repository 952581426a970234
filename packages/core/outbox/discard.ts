import { type Model, type Models, modelNamed } from '../collections/model.js'
import { refKeys } from '../collections/refs.js'
import { HoldfastError } from '../errors.js'
import type { Key } from '../identity.js'
import type { Draft } from '../storage/draft.js'
import { havingOperation, referringTo } from '../storage/outbox-scans.js'
import type { StoredOperation, StoredRow } from '../storage/records.js'
import { isAction, tryAdvance } from './advance.js'
import { rebased, save, withOperation } from './replay.js'

/** Drops an operation, and whatever cannot be sent without it. */
export async function discard(draft: Draft, models: Models, row: StoredRow, operation: StoredOperation): Promise<void> {
  if (dropOwn(draft, modelNamed(models, row.collection), row, operation))
    await discardDependants(draft, models, row.key)
}

/** Drops the operations that refer to a row which will now never exist, and so on down. */
export async function discardDependants(draft: Draft, models: Models, key: Key): Promise<void> {
  const lost = [key]
  for (const target of lost) {
    const mentions = ({ refs }: StoredOperation): boolean => !!refs?.includes(target)
    const referrers = await draft.select(havingOperation(referringTo(target)), (row) => row.operations.some(mentions))
    for (const referrer of referrers) {
      const model = modelNamed(models, referrer.collection)
      // A later edit may have replaced the reference.
      const needsIt = (operation: StoredOperation): boolean =>
        mentions(operation) && (isAction(operation.kind) || refKeys(model, operation.change.payload).includes(target))
      for (const { id } of referrer.operations.filter(needsIt)) {
        const row = await draft.row(referrer.key)
        const operation = row?.operations.find((other) => other.id === id)
        if (row && operation && dropOwn(draft, model, row, operation)) lost.push(row.key)
      }
    }
  }
}

/** Tells whether the row itself is lost with the operation. */
function dropOwn(draft: Draft, model: Model, row: StoredRow, operation: StoredOperation): boolean {
  const isLost = operation.kind === 'create' && !row.copy
  const dropped = isLost ? row.operations.filter(({ seq }) => seq >= operation.seq) : [operation]
  const without = dropped.map((each) => discarded(model, each)).reduce(withOperation, row)
  const mayBeApplied = !!operation.progress.maybeApplied || operation.state === 'handed-over'
  const stale = row.stale || (mayBeApplied && row.id !== undefined)
  save(draft, model, { ...rebased(model, without, operation, operation.change.base), stale })
  return isLost
}

function discarded(model: Model, operation: StoredOperation): StoredOperation {
  const next = tryAdvance(model, operation, { type: 'discarded' })
  if (next) return next
  throw new HoldfastError('stale-decision', 'This operation is in flight, so it cannot be dropped now.', {
    operationId: operation.id,
  })
}
