import { changedFields, type JsonObject, type Model, newId } from '../model/index.js'
import {
  type Change,
  type Draft,
  type Fold,
  needsDecision,
  type StoredOperation,
  type StoredRow,
} from '../storage/index.js'
import { advance, tryAdvance } from './advance.js'
import { couldDeadlock, sealReferrers, sealTargets, setsFields, withEdit } from './amend.js'
import { withGivenUp } from './authorship.js'
import { withChangedEffect, withoutEffects } from './bases.js'
import type { Undo } from './cancel.js'
import { dropOwn } from './discard.js'
import { foldOf } from './folds.js'
import { writeLocally } from './local-write.js'
import type { OperationContext } from './operation-context.js'
import { refKeys } from './refs.js'
import { applyToData, hasEnded, saveWithReplay, withOperation } from './replay.js'

/** A checked write, on its way into the outbox. */
export interface NewWrite {
  kind: string
  change: Change
  /** The fields that it sets, in which its references are found. */
  sets: JsonObject
  now: number
  attendedUntil?: number
  /** How long its request is kept back. */
  holdMs?: number
}

/** A write that has been added to its row. */
export interface Enqueued {
  /** The operation that carries it: a new one, or one that it joined. */
  operation: StoredOperation
  undo?: Undo
}

/** Adds a write to its row. */
export async function enqueue(draft: Draft, model: Model, row: StoredRow, entry: NewWrite): Promise<Enqueued> {
  if (model.remote.isLocal)
    return { operation: await writeLocally(draft, model, row, newOperation(draft, model, entry, [])) }
  const keys = refKeys(model, entry.sets)
  const awaitsCreate = keys.length > 0 && (await sealTargets(draft, keys))
  // If the row refers to itself, `sealTargets` has just changed it, so read it from the draft again.
  const sealed = (keys.includes(row.key) && (await draft.row(row.key))) || row
  const isEdit = entry.change.mode === 'optimistic' && entry.kind !== 'delete' && entry.kind !== 'create'
  const current = isEdit ? withoutWaitingDelete(model, sealed) : sealed
  const context = { model, row: current, operation: newOperation(draft, model, entry, keys) }

  if (entry.kind === 'delete' && model.sendInOrder && model.referrers.length > 0) await sealReferrers(draft, row.key)
  if (entry.change.mode === 'optimistic' && entry.kind === 'delete') return addDelete(draft, context)
  const { operation, undo } =
    isEdit && entry.kind === 'update' ? addUpdate(draft, context, awaitsCreate) : append(draft, context)
  return { operation, undo: current === sealed ? undo : { ...undo, queueWithDelete: sealed.operations } }
}

function append(draft: Draft, context: OperationContext): Required<Enqueued> {
  saveWithReplay(draft, context.model, appended(context))
  return { operation: context.operation, undo: { carriers: [carrierOf(context.operation)] } }
}

function carrierOf({ id, kind }: StoredOperation, fold?: Fold): Undo['carriers'][number] {
  return { id, kind, fold }
}

/** A row with a problem stays visible even if its delete is queued. Editing such a row cancels the queued delete. */
function withoutWaitingDelete(model: Model, row: StoredRow): StoredRow {
  const last = row.operations.at(-1)
  const isWaiting = last?.kind === 'delete' && !needsDecision(last) && row.operations.some(needsDecision)
  const dropped = isWaiting && tryAdvance(model, last, { type: 'discarded' })
  return dropped ? withOperation(row, dropped) : row
}

/** Adds an update. It corrects the row's rejected operation, is folded into the last operation, or is appended. */
function addUpdate(draft: Draft, context: OperationContext, awaitsCreate: boolean): Required<Enqueued> {
  const { model, row, operation: edit } = context
  const queue = row.operations.filter((operation) => !hasEnded(operation))
  const [first, last] = [queue[0], queue.at(-1)]
  const isRejected = first?.state === 'failed' && setsFields(first) && !couldDeadlock(first, awaitsCreate)
  const reopened = isRejected ? tryAdvance(model, first, { type: 'amended' }) : undefined
  // The first operation reaches the server before the others, so its base must not hold their effects.
  const baseOfFirst = (): JsonObject => withoutEffects(model, edit.change.base ?? {}, queue.slice(1))
  const corrected = reopened && withEdit(model, reopened, edit.change, baseOfFirst())
  const amended = corrected && !clashesUnseen(model, corrected) ? corrected : undefined
  const corrections = first && amended ? [carrierOf(first, foldOf(model, first.change, edit.change))] : []
  if (first && amended && first === last) {
    saveWithReplay(draft, model, withGivenUp(model, withOperation(row, amended), first))
    return { operation: amended, undo: { carriers: corrections } }
  }

  // Later operations may set the same fields, so an edit that corrects the first operation is also added at the end.
  const open = last && !awaitsCreate && last.lane === undefined && followsOn(model, last, edit) && foldable(model, last)
  const carrier = open ? withEdit(model, open, edit.change, undefined) : edit
  const next = open ? withOperation(row, carrier) : appended(context)
  saveWithReplay(
    draft,
    model,
    first && amended ? withGivenUp(model, withChangedEffect(model, next, first, amended), first) : next,
  )
  const fold = foldOf(model, open ? open.change : undefined, edit.change)
  return { operation: carrier, undo: { carriers: [...corrections, carrierOf(carrier, fold)] } }
}

/** Under 'rollback' the user does not see the rejected values, so a valid edit may make an invalid row with them. */
export function clashesUnseen(model: Model, corrected: StoredOperation): boolean {
  const data = model.whenRejected === 'rollback' && applyToData(model, corrected, corrected.change.base)
  return !!data && !model.shape.accepts(data)
}

/** A delete cancels a create that the server has not taken, and supersedes a rejected edit or delete. */
function addDelete(draft: Draft, context: OperationContext): Enqueued {
  const { model, row, operation } = context
  const [first, second] = row.operations
  const isRejected = first?.state === 'failed' && first.change.mode === 'optimistic'
  // If the server may have created the row, dropping the create is not enough: a delete has to be sent.
  const isUnborn = first?.kind === 'create' && !row.copy && !first.progress.maybeApplied
  if (isUnborn && (isRejected || (!second && foldable(model, first)))) {
    dropOwn(draft, model, row, first)
    return { operation: advance(model, first, { type: 'discarded' }), undo: { carriers: [], dropped: row } }
  }
  const supersedes = isRejected && (first.kind === 'update' || first.kind === 'delete')
  if (supersedes) dropOwn(draft, model, appended(context), first)
  else saveWithReplay(draft, model, appended(context))
  return { operation, undo: { carriers: [carrierOf(operation)], dropped: supersedes ? row : undefined } }
}

function appended({ row, operation }: OperationContext): StoredRow {
  return { ...row, operations: [...row.operations, operation] }
}

/** The operation after a `folded` event, or `undefined` if no other write may be folded into it. */
function foldable(model: Model, operation: StoredOperation): StoredOperation | undefined {
  const mayFold = model.coalesce && setsFields(operation) && !operation.change.sealed
  return mayFold ? tryAdvance(model, operation, { type: 'folded' }) : undefined
}

/**
 * Whether `later` was made on the result of `earlier`, or bases are not compared at all. If a pull changed the row in
 * between, the two edits need separate bases and cannot be folded.
 */
function followsOn(model: Model, earlier: StoredOperation, later: StoredOperation): boolean {
  const left = applyToData(model, earlier, earlier.change.base) ?? {}
  const isCompared = model.remote.versions || model.mergeRules.size > 0 || earlier.change.onRow || later.change.onRow
  return !isCompared || changedFields(model, left, later.change.base ?? {}).length === 0
}

/** Builds the operation for a write, without adding it to a row. */
export function newOperation(draft: Draft, model: Model, entry: NewWrite, refs: string[]): StoredOperation {
  const { name, sendInOrder } = model
  const { kind, change, sets, now, attendedUntil, holdMs } = entry
  const laneValue = sendInOrder === true || (sendInOrder && ({ ...change.base, ...sets }[sendInOrder] ?? null))
  const operation: StoredOperation = {
    id: newId(),
    seq: draft.nextSeq(),
    revision: 1,
    kind,
    state: 'ready',
    createdAt: now,
    lane: sendInOrder && JSON.stringify([name, laneValue]),
    refs: refs.length > 0 ? refs : undefined,
    change,
    progress: { attempts: 0, attendedUntil },
  }
  return holdMs ? advance(model, operation, { type: 'delayed', until: now + holdMs }) : operation
}
