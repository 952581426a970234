import { HoldfastError, type Key, type Model, type Models, modelOrStandIn } from '../model/index.js'
import { type Draft, havingOperation, referringTo, type StoredOperation, type StoredRow } from '../storage/index.js'
import { tryAdvance } from './advance.js'
import { withDropped, withGivenUp } from './authorship.js'
import { withChangedEffect } from './bases.js'
import { withoutReference } from './lost-targets.js'
import { findOperation } from './operation-context.js'
import { saveWithReplay, withOperation } from './replay.js'

/** Drops an operation, and whatever cannot be sent without it. */
export async function discard(draft: Draft, models: Models, row: StoredRow, operation: StoredOperation): Promise<void> {
  if (dropOwn(draft, modelOrStandIn(models, row.collection), row, operation))
    await discardDependants(draft, models, row.key)
}

/**
 * Drops the operations that refer to a row which will never be created, or removes the reference if the rest can still
 * be sent. If that drops another create, its dependants are handled too. Returns whether there were any.
 */
export async function discardDependants(draft: Draft, models: Models, key: Key): Promise<boolean> {
  const referrers = new Map<Key, Set<Key>>()
  function note(row: StoredRow | undefined): void {
    for (const target of row?.operations.flatMap(({ refs = [] }) => refs) ?? [])
      referrers.set(target, (referrers.get(target) ?? new Set<Key>()).add((row as StoredRow).key))
  }
  for (const row of draft.rows.values()) note(row)

  // Each round reads the referrers of all the rows that the round before has lost.
  for (let lost = [key]; lost.length > 0; ) {
    for (const stored of await draft.readSet.loadWhere(havingOperation(referringTo(lost)))) note(draft.loaded(stored))
    const targets = lost
    lost = []
    for (const target of targets) {
      for (const referrer of referrers.get(target) ?? [])
        if (await dropReferences(draft, models, referrer, target)) lost.push(referrer)
    }
  }
  return referrers.has(key)
}

/** Handles one row's operations that refer to `target`. Returns true if this row will now never exist either. */
async function dropReferences(draft: Draft, models: Models, key: Key, target: Key): Promise<boolean> {
  let isLost = false
  for (const { id } of draft.loaded(key)?.operations.filter(({ refs }) => refs?.includes(target)) ?? []) {
    const context = await findOperation(draft, models, key, id)
    if (!context) continue
    const { model, row, operation } = context
    const rest = withoutReference(context, target)
    if (rest) saveWithReplay(draft, model, withChangedEffect(model, row, operation, rest))
    else if (dropOwn(draft, model, row, operation)) isLost = true
  }
  return isLost
}

/** Drops one operation of a row. Returns true if it was the row's create and the row will now never exist. */
export function dropOwn(draft: Draft, model: Model, row: StoredRow, operation: StoredOperation): boolean {
  const isLost = operation.kind === 'create' && !row.copy
  const successors = isLost ? row.operations.filter(({ seq }) => seq > operation.seq) : []
  const rest = successors.map((each) => discarded(model, each)).reduce(withOperation, row)
  const mayBeApplied = !!operation.progress.maybeApplied || operation.state === 'handed-over'
  const stale = row.stale || (mayBeApplied && row.id !== undefined)
  const without = withChangedEffect(model, rest, operation, discarded(model, operation))
  saveWithReplay(draft, model, { ...withGivenUp(model, withDropped(model, without, operation), operation), stale })
  return isLost
}

function discarded(model: Model, operation: StoredOperation): StoredOperation {
  const next = tryAdvance(model, operation, { type: 'discarded' })
  if (next) return next
  throw new HoldfastError('stale-decision', 'This operation is in flight, so it cannot be dropped now.', {
    operationId: operation.id,
  })
}
