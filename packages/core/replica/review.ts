import { changedParts, type Edit, fieldsOf, joinEdits, type Model } from '../model/index.js'
import { needsDecision, type StoredOperation, type StoredRow } from '../storage/index.js'
import { advance, isAction } from './advance.js'
import { withAlreadyApplied } from './authorship.js'
import { isWithin, NOT_FOUND_MS } from './lagging-reads.js'
import { replayEdit } from './merging.js'
import { netChangeOf } from './net-change.js'
import { holds } from './reconcile.js'
import { withOperation } from './replay.js'

/**
 * Call this when a row's copy has changed. If the new copy resolves the row's problem, the operations are ended or
 * queued again without asking the user.
 */
export function reviewProblem(model: Model, row: StoredRow, now: number): StoredRow {
  const [first] = row.operations
  if (!first || !needsDecision(first) || first.change.mode !== 'optimistic') return row
  return (
    withoutNeedlessOperations(model, row) ??
    (isWorthAnotherTry(model, row, first, now) ? withOperation(row, reopened(model, first)) : row)
  )
}

/**
 * Whether a later read may still explain a refusal. The server may have called a version stale that a lagging replica
 * shows as the latest, or have answered 409 while an earlier delivery of the same request was running.
 */
export function mayBeDueToLag({ state, progress: { error, firstAttemptAt } }: StoredOperation, now: number): boolean {
  const isUnexplained = state === 'business-conflict' || (state === 'failed' && error?.httpStatus === 412)
  return isUnexplained && isWithin(NOT_FOUND_MS, firstAttemptAt, now)
}

/**
 * Ends the row's operations if the server already has all their final values, or if both sides want the row deleted.
 * Otherwise returns `undefined`.
 */
export function withoutNeedlessOperations(model: Model, row: StoredRow): StoredRow | undefined {
  const { copy, operations } = row
  const last = operations.at(-1) as StoredOperation
  const updates = operations.filter(({ kind, change }) => kind === 'update' && change.mode === 'optimistic')

  if (!copy) {
    const earlier = operations.slice(0, -1)
    // Whether an action has run may matter although its row is gone, as with a payment.
    const isMoot = (operation: StoredOperation): boolean =>
      updates.includes(operation) ||
      (isAction(operation.kind) && operation.change.mode === 'optimistic' && !operation.progress.maybeApplied)
    if (row.deletedAt === undefined || last.kind !== 'delete' || !earlier.every(isMoot)) return undefined
    const dropped = earlier.map((operation) => advance(model, operation, { type: 'discarded' }))
    const remove = last.change.unproved ? reopened(model, last) : advance(model, last, { type: 'accepted' })
    return { ...row, operations: [...dropped, remove] }
  }

  if (updates.length !== operations.length) return undefined
  const [first] = updates as [StoredOperation]
  const edit = updates.reduce<Edit>((joined, { change }) => joinEdits(joined, change), { payload: {} })
  const all = { ...first, change: { ...first.change, ...edit } }
  // The updates may have different bases, so for a merged field only replaying each tells what they add up to.
  const result = updates.reduce((data, { change }) => replayEdit(model, data, change), copy.data)
  if (!holds(model, copy.data, all) || changedParts(model.mergeRules, copy.data, result).length > 0) return undefined
  const confirmed = updates.map((update) => advance(model, update, { type: 'accepted' }))
  return withAlreadyApplied(model, { ...row, operations: confirmed }, all)
}

/**
 * Whether the new copy may have removed the cause of the problem. A wrong yes is cheap, because the drain compares the
 * operation with the copy again before it sends anything.
 */
function isWorthAnotherTry(model: Model, { copy }: StoredRow, operation: StoredOperation, now: number): boolean {
  const { kind, state, progress } = operation
  if (!copy) return false
  if (state === 'deleted-conflict') return true
  // Only a refusal that was taken for a stale version has lost its frozen request.
  if (mayBeDueToLag(operation, now) && !progress.request) return true
  if (state === 'failed') return progress.error?.category === 'configuration' && progress.error.httpStatus === 412
  const setsFields = kind === 'update' || (kind === 'create' && model.remote.ids === 'client')
  if (setsFields && fieldsOf(operation.change).length > 0 && holds(model, copy.data, operation))
    return state === 'version-conflict' || kind === 'create'
  if (state !== 'version-conflict') return false
  const { changedByThem, contested } = netChangeOf(model, [operation], copy.data)
  return (
    changedByThem.length === 0 || (kind === 'update' && model.conflict === 'merge-fields' && contested.length === 0)
  )
}

function reopened(model: Model, operation: StoredOperation): StoredOperation {
  if (!needsDecision(operation)) return operation
  const isAboutCopy = operation.state === 'version-conflict' || operation.state === 'deleted-conflict'
  return advance(model, operation, { type: isAboutCopy ? 'amended' : 'retried' })
}
