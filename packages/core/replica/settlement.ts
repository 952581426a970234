import {
  changedParts,
  editBetween,
  fieldsOf,
  HoldfastError,
  type JsonObject,
  type Model,
  type Models,
  overlapTest,
  partOf,
  withParts,
} from '../model/index.js'
import { type Draft, needsDecision, type ServerCopy, type StoredOperation, type StoredRow } from '../storage/index.js'
import { advance, isAction, tryAdvance } from './advance.js'
import { couldDeadlock, sealTargets, setsFields, withCurrentRefs, withEdit } from './amend.js'
import { withGivenUp } from './authorship.js'
import { withChangedEffect } from './bases.js'
import { amend, decided, insist, mineOnTheirs } from './decisions.js'
import { discard } from './discard.js'
import { clashesUnseen, newOperation } from './enqueue.js'
import { afterOwnChange } from './field-history.js'
import { rebased, ruledFields, withValues } from './merging.js'
import { type NetChange, netChangeOf } from './net-change.js'
import { findOperation, type OperationContext } from './operation-context.js'
import { isEmptyUpdate, restated } from './reconcile.js'
import { refKeys, withOwnKeys } from './refs.js'
import { applyToData, saveWithReplay } from './replay.js'

/** A decision to keep the user's changes: all of them, those that nobody contests, or all with a correction. */
export type Keeping = 'mine' | 'keep-uncontested' | { data: object }

/** Drops every unsent change of the row, and whatever cannot be sent without them. */
export function dropAll(draft: Draft, models: Models, { row }: OperationContext): Promise<void> {
  return drop(draft, models, row, row.operations)
}

/**
 * Settles a row's problem in the user's favour. `context` has the operation that needs the decision. The row's
 * operations are rewritten to what the user wants now, so that no older value is sent and a later operation does not
 * raise the same problem again.
 */
export async function keep(
  draft: Draft,
  models: Models,
  context: OperationContext,
  choice: Keeping,
  now: number,
): Promise<void> {
  const { model, row, operation: troubled } = context
  const fields = typeof choice === 'object' ? choice.data : undefined
  const net = netChangeOf(model, row.operations, row.copy?.data)
  if (choice === 'keep-uncontested') refuseIfNotByField(context, !net.mine)
  const deletes = !net.mine && !fields
  if (fields && !net.mine && isAction(troubled.kind)) {
    throw new HoldfastError(
      'invalid-data',
      `${model.name}: ${troubled.kind} comes before the delete, so fields cannot settle this. Choose 'mine' or 'theirs'.`,
    )
  }
  // The user wants the row gone, so an action that was refused, or may have run already, is not sent again.
  const dropsAction = deletes && isAction(troubled.kind) && row.operations[0]?.id === troubled.id
  if ((!dropsAction && !canRewriteQueue(context)) || (fields && isAction(troubled.kind))) {
    return fields && troubled.state === 'failed' ? amend(draft, context, fields) : insist(draft, context, fields)
  }

  const last = row.operations.at(-1)
  const isUnmade =
    troubled.kind === 'create' && !row.copy && (!troubled.progress.maybeApplied || !!troubled.progress.onlySuspected)
  if (deletes && isUnmade) return dropAll(draft, models, context)
  const isSuperseded = (operation: StoredOperation): boolean =>
    deletes
      ? operation !== last &&
        (['update', 'delete'].includes(operation.kind) || (dropsAction && operation.id === troubled.id))
      : operation.kind === 'delete'
  const correction = fields && (await correctionOf(draft, context, fields, now))
  await drop(draft, models, row, row.operations.filter(isSuperseded))

  const stored = (await draft.row(row.key)) as StoredRow
  let queue = [...stored.operations, ...(correction ? [correction] : [])]
  if (choice === 'keep-uncontested')
    queue = queue.map((operation) => withoutTheirChanges(model, operation, net, row.copy?.data ?? {}))
  const isAboutCopy = troubled.state === 'version-conflict' || troubled.state === 'deleted-conflict'
  const merged = await withLatestFirst(draft, context, queue, !isAboutCopy && queue[0]?.id === troubled.id)
  // The user has seen the other side only in a conflict. After a rejection, the bases stay, and may still meet one.
  const hasSeenTheirs = isAboutCopy || choice === 'keep-uncontested'
  const [first, ...rest] = hasSeenTheirs
    ? await restatedOnTheirs(model, stored, merged, choice === 'keep-uncontested')
    : merged
  const head = reopened(model, first as StoredOperation, isAboutCopy || first !== stored.operations[0])
  await sealTargets(draft, refKeys(model, head.change.payload))

  const operations = [head, ...rest.filter((operation) => operation.id !== correction?.id || !isEmptyUpdate(operation))]
  const copy = hasSeenTheirs ? withAcknowledged(stored.copy, net.changedByThem) : stored.copy
  const next = { ...stored, copy, operations: withoutLeadingEmpty(model, operations) }
  saveWithReplay(draft, model, head.progress.request ? next : withGivenUp(model, next, troubled))
}

/**
 * Records that the user has seen the server's changes to `fields`. If an open form saves again, one of these fields
 * conflicts only if the form changes it.
 */
function withAcknowledged(copy: ServerCopy | undefined, fields: string[]): ServerCopy | undefined {
  return (
    copy && {
      ...copy,
      notes: { ...copy.notes, history: afterOwnChange(copy.notes?.history, copy.data, fields, 'unsure') },
    }
  )
}

/**
 * Whether `keep` may rewrite the row's operations. It may not if the first may have been applied, since its request
 * must be repeated unchanged. All but later actions must also be optimistic, and only the first may be a create.
 */
function canRewriteQueue({ model, row, operation }: OperationContext): boolean {
  const [first, ...later] = row.operations
  const isPlain =
    operation.change.mode === 'optimistic' &&
    later.every(({ kind, change }) => isAction(kind) || (kind !== 'create' && change.mode === 'optimistic'))
  return first?.id === operation.id && isPlain && !!tryAdvance(model, operation, { type: 'amended' })
}

function refuseIfNotByField(context: OperationContext, isDeletedByMe: boolean): void {
  const { model, row, operation } = context
  const refuse = (reason: string): never => {
    throw new HoldfastError(
      'invalid-data',
      `${model.name}: ${reason}, so there is nothing to choose by field. Choose 'mine' or 'theirs'.`,
    )
  }
  if (isDeletedByMe || (!row.copy && operation.kind !== 'create')) refuse('one side has deleted the row')
  if (operation.state === 'outcome-unknown') refuse('the write may have been applied')
  if (isAction(operation.kind)) refuse(`${operation.kind} is an action`)
  if (!canRewriteQueue(context)) refuse('these writes can only be sent as they are')
}

async function drop(draft: Draft, models: Models, { key }: StoredRow, operations: StoredOperation[]): Promise<void> {
  for (const { id } of operations) {
    const context = await findOperation(draft, models, key, id)
    if (context) await discard(draft, models, context.row, context.operation)
  }
}

/** The correction as one more update, made on the row as the user's other changes leave it. */
async function correctionOf(
  draft: Draft,
  { model, row }: OperationContext,
  fields: object,
  now: number,
): Promise<StoredOperation> {
  const edits = row.operations.filter(({ kind }) => kind !== 'delete')
  const replayOn = (start: JsonObject | undefined): JsonObject =>
    edits.reduce((data, operation) => applyToData(model, operation, data), start) ?? {}
  const own = replayOn(netChangeOf(model, row.operations, undefined).base)
  const onTheirs = row.copy && replayOn(row.copy.data)
  const shown = onTheirs && model.shape.accepts(onTheirs) ? onTheirs : own
  const after = await withOwnKeys(draft, model, await model.shape.edit(shown, fields))
  const edit = editBetween(model, shown, after, Object.keys(fields))
  const change = { mode: 'optimistic', ...edit, base: shown } as const
  return newOperation(draft, model, { kind: 'update', change, sets: edit.payload, now }, refKeys(model, edit.payload))
}

/** Takes out of an operation the fields that the server's copy has changed. Of a merged field, only those parts go. */
function withoutTheirChanges(
  model: Model,
  operation: StoredOperation,
  { base = {}, changedByThem }: NetChange,
  theirs: JsonObject,
): StoredOperation {
  const { mergeRules } = model
  const rest = withoutFields(
    model,
    operation,
    changedByThem.filter((field) => !mergeRules.has(field)),
  )
  const { change } = rest
  const fields = setsFields(rest) ? ruledFields(model, change) : []
  if (fields.length === 0) return rest
  const isTheirs = overlapTest(changedParts(mergeRules, base, theirs, fields))
  const data = withParts(mergeRules, change.payload, change.base ?? {}, fields, isTheirs)
  return withCurrentRefs(model, { ...rest, change: withValues(change, data, fields) })
}

function withoutFields(model: Model, operation: StoredOperation, fields: string[]): StoredOperation {
  if (!setsFields(operation)) return operation
  const { change } = operation
  const rest = partOf(
    change,
    fieldsOf(change).filter((field) => !fields.includes(field)),
  )
  return withCurrentRefs(model, {
    ...operation,
    revision: operation.revision + 1,
    change: { ...change, ...rest, onRow: true, settledFolds: change.folds ?? 0 },
  })
}

/**
 * Merges the updates that directly follow the first operation into it. They stay in the queue as empty updates, so that
 * their outcomes settle when the first is confirmed. An update that must keep its place gives the first operation only
 * the values that replace rejected ones.
 */
async function withLatestFirst(
  draft: Draft,
  { model, row }: OperationContext,
  queue: StoredOperation[],
  wasRejected: boolean,
): Promise<StoredOperation[]> {
  let [head, ...later] = queue as [StoredOperation, ...StoredOperation[]]
  if (!setsFields(head)) return queue
  const rest: StoredOperation[] = []
  let followsDirectly = true
  /** The first operation as the ones that keep their place saw it. */
  let seenByRest = head
  for (const operation of later) {
    const { kind, change, lane } = operation
    const keys = refKeys(model, change.payload)
    const refersToItself = head.kind === 'create' && keys.includes(row.key)
    const mayMove =
      kind === 'update' &&
      !refersToItself &&
      !couldDeadlock(head, await sealTargets(draft, keys)) &&
      !(wasRejected && clashesUnseen(model, withEdit(model, head, change, change.base)))
    followsDirectly &&= mayMove && lane === undefined
    const moved = followsDirectly ? change : partOf(change, mayMove && wasRejected ? fieldsOf(head.change) : [])
    if (fieldsOf(moved).length > 0) head = withEdit(model, head, { ...moved, base: change.base }, change.base)
    if (followsDirectly) seenByRest = head
    rest.push(followsDirectly ? withoutFields(model, operation, fieldsOf(change)) : operation)
  }
  return withChangedEffect(model, { ...row, operations: [head, ...rest] }, seenByRest, head).operations
}

/** The queue as if all of it had been made on the server's copy. */
async function restatedOnTheirs(
  model: Model,
  row: StoredRow,
  queue: StoredOperation[],
  keepsTheirs: boolean,
): Promise<StoredOperation[]> {
  const [first, ...later] = queue as [StoredOperation, ...StoredOperation[]]
  const theirs = row.copy?.data
  // With 'keep-uncontested', the mix of both sides may be invalid. Then this throws, and the user must choose again.
  if (keepsTheirs && theirs) await model.shape.fromJson(applyToData(model, first, theirs))
  const head = restated(model, row, first, await mineOnTheirs(model, first, theirs))
  let data = applyToData(model, head, theirs)
  const rest = later.map((operation) => {
    const base = data ?? operation.change.base
    data = applyToData(model, operation, base)
    return { ...operation, change: rebased(model, operation.change, base) }
  })
  return [isAction(head.kind) ? head : withCurrentRefs(model, head), ...rest]
}

/**
 * Queues an operation again after a decision. A changed one becomes a new request. An unchanged one keeps its
 * idempotency key while it is in doubt.
 */
function reopened(model: Model, operation: StoredOperation, isChanged: boolean): StoredOperation {
  return needsDecision(operation) ? decided(model, operation, { type: isChanged ? 'amended' : 'retried' }) : operation
}

/** Confirms the empty updates at the front of the queue, since they have nothing to send and nothing to wait for. */
function withoutLeadingEmpty(model: Model, queue: StoredOperation[]): StoredOperation[] {
  const count = queue.findIndex((operation) => !isEmptyUpdate(operation))
  return queue.map((operation, index) =>
    count < 0 || index < count ? advance(model, operation, { type: 'accepted' }) : operation,
  )
}
