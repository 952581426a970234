import {
  fieldsOf,
  HoldfastError,
  type Key,
  type Model,
  type Models,
  modelOrStandIn,
  omit,
  pick,
} from '../model/index.js'
import { type Draft, havingOperation, referringTo, type StoredOperation, type StoredRow } from '../storage/index.js'
import { isAction, tryAdvance } from './advance.js'
import { withCurrentRefs } from './amend.js'
import { withDropped, withGivenUp } from './authorship.js'
import { withChangedEffect } from './bases.js'
import { findOperation, type OperationContext } from './operation-context.js'
import { saveWithReplay, withOperation } from './replay.js'

/** Drops an operation, and whatever cannot be sent without it. */
export async function discard(draft: Draft, models: Models, row: StoredRow, operation: StoredOperation): Promise<void> {
  if (dropOwn(draft, modelOrStandIn(models, row.collection), row, operation))
    await discardDependants(draft, models, row.key)
}

/**
 * Drops the operations that refer to a row which will never be created, or removes the reference if the rest can still
 * be sent. If that drops another create, its dependants are handled too.
 */
export async function discardDependants(draft: Draft, models: Models, key: Key): Promise<void> {
  const lost = [key]
  for (const target of lost) {
    const mentions = ({ refs }: StoredOperation): boolean => !!refs?.includes(target)
    const referrers = await draft.select(havingOperation(referringTo(target)), (row) => row.operations.some(mentions))
    for (const referrer of referrers) {
      for (const { id } of referrer.operations.filter(mentions)) {
        const context = await findOperation(draft, models, referrer.key, id)
        if (!context) continue
        const { model, row, operation } = context
        const rest = withoutReference(context, target)
        if (rest) saveWithReplay(draft, model, withChangedEffect(model, row, operation, rest))
        else if (dropOwn(draft, model, row, operation)) lost.push(row.key)
      }
    }
  }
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

/**
 * The operation without its reference to `target`, or `undefined` if it cannot be sent without it. An update keeps its
 * other fields. A create survives only if a later edit has replaced the reference.
 */
function withoutReference({ model, row, operation }: OperationContext, target: Key): StoredOperation | undefined {
  const { kind, change, seq, revision } = operation
  // If the collection is not declared, there is no way to tell which field holds the reference.
  if (isAction(kind) || model.isUndeclared) return undefined
  const broken = [...model.refs.keys()].filter((field) => change.payload[field] === target)
  let payload = omit(change.payload, broken)

  for (const field of kind === 'create' ? broken : []) {
    const replaces = (later: StoredOperation): boolean =>
      later.seq > seq && fieldsOf(later.change).includes(field) && later.change.payload[field] !== target
    const replacement = row.operations.find(replaces)
    if (!replacement) return undefined
    payload = { ...payload, ...pick(replacement.change.payload, [field]) }
  }
  const rest = withCurrentRefs(model, { ...operation, revision: revision + 1, change: { ...change, payload } })
  return kind === 'update' && fieldsOf(rest.change).length === 0 ? undefined : rest
}

function discarded(model: Model, operation: StoredOperation): StoredOperation {
  const next = tryAdvance(model, operation, { type: 'discarded' })
  if (next) return next
  throw new HoldfastError('stale-decision', 'This operation is in flight, so it cannot be dropped now.', {
    operationId: operation.id,
  })
}
