import {
  changedFields,
  editBetween,
  fieldsOf,
  fingerprint,
  isFileField,
  isSameValue,
  isStoredAs,
  type JsonObject,
  type Model,
  partOf,
} from '../model/index.js'
import type { StoredOperation, StoredRow } from '../storage/index.js'
import { isAction } from './advance.js'
import { withReplaced } from './field-history.js'
import { fileRulesOf } from './file-rules-port.js'
import { hasSentValue, replayEdit, ruledFields } from './merging.js'
import { applyToData } from './replay.js'
import { type Resolution, strategy } from './strategies.js'

/** What is to become of an operation, given the server's copy. */
export type Ruling =
  /** The operation can be sent unchanged. */
  | { type: 'send' }
  /** The server already has the result, so no request is needed. */
  | { type: 'done' }
  /** The server refused the operation as out of date, but the row has not changed. */
  | { type: 'not-stale' }
  | Resolution

/** Whether an operation of this kind may only be applied to the version of the row that it was made on. */
export function isConditional({ remote, actions }: Model, kind: string): boolean {
  return !!remote.versions && kind !== 'create' && (!isAction(kind) || !!actions.get(kind)?.conditional)
}

/**
 * Whether the operation is compared with the server's copy before every attempt. That is needed when the server itself
 * would not refuse an out-of-date write.
 */
export function comparesEveryTime({ remote }: Model, { kind, change }: StoredOperation): boolean {
  if (kind === 'create') return remote.ids === 'client'
  return !isAction(kind) && (remote.versions === 'read-first' || (!remote.versions && !!change.onRow))
}

/** Compares an operation with the server's copy, and runs the conflict strategy if they conflict. */
export async function reconcile(model: Model, row: StoredRow, operation: StoredOperation): Promise<Ruling> {
  const ruling = await compare(model, row, operation)
  const theirs = row.copy?.data
  const sendsAsItIs = ruling.type === 'send' || (ruling.type === 'mine' && !ruling.data)
  // The server checks the version in a frozen request, so it applies the request only to the copy that was validated.
  const isChecked = !!operation.progress.request && model.remote.versions === 'checked'
  if (operation.kind !== 'update' || !theirs || !sendsAsItIs || isChecked) return ruling
  if (await model.shape.isValid(replayEdit(model, theirs, operation.change))) return ruling
  // Two valid edits can make an invalid row, as when a start moves past an end. No strategy may send that.
  const decided = await strategy(model, operation, theirs)
  return decided.type === 'mine' && !decided.data ? { type: 'ask' } : decided
}

async function compare(model: Model, row: StoredRow, operation: StoredOperation): Promise<Ruling> {
  const { kind, change, progress } = operation
  if (needsNoRequest(operation)) return { type: 'done' }
  if (progress.request && !comparesEveryTime(model, operation)) return { type: 'send' }
  const theirs = row.copy?.data

  if (kind === 'create' && theirs) {
    if (holds(model, theirs, operation)) return { type: 'done' }
    // Nobody else can have chosen this row's own key as an id, unless the row has been on the server before.
    const isOurs = !!progress.maybeApplied && row.id === row.key && row.createdStamp === undefined
    if (!isOurs) return strategy(model, operation, theirs)
    if (progress.request && !change.correctedInDoubt) return { type: 'done' }
    // The create was corrected after the attempt that made the row. The user is asked if someone has edited it since.
    return { type: hasOnlyOwnValues(model, theirs, operation) ? 'mine' : 'ask' }
  }
  // An earlier attempt may have created the row, and someone has deleted it since. Without an idempotency key, sending
  // the create again would bring the row back.
  const wasDeletedSince = !!progress.maybeApplied && (row.deletedAt ?? 0) > (progress.firstAttemptAt ?? 0)
  if (kind === 'create' && wasDeletedSince && progress.request?.keyKeptForMs === undefined)
    return strategy(model, operation, undefined)
  if (kind === 'delete' && !theirs)
    return { type: change.unproved && !change.rebuffed && row.id !== undefined ? 'send' : 'done' }
  if (kind !== 'create' && !theirs) return strategy(model, operation, undefined)

  const isStale = !!change.rebuffed && change.rebuffed.version !== row.copy?.version
  // An update that moves its row to another route gets a 404 when it is repeated.
  const mayHaveMoved = !!change.rebuffed && progress.error?.httpStatus === 404 && !!model.remote.routeFields?.length
  if (theirs && (isStale || mayHaveMoved) && kind === 'update' && holds(model, theirs, operation))
    return { type: 'done' }

  const compares = isConditional(model, kind) || !!change.rebuffed || (!!change.onRow && !isAction(kind))
  if (theirs && compares && changedFields(model, change.base ?? {}, theirs).length > 0) {
    if (kind === 'update' && holds(model, theirs, operation)) return { type: 'done' }
    return hasOnlyFilesLeft(model, theirs, operation) ? { type: 'mine' } : strategy(model, operation, theirs)
  }
  // An update that is not compared wins, but it must not undo pulled changes to other parts of a merged field.
  const isOutdated = (field: string): boolean => !isSameValue(change.base?.[field], theirs?.[field])
  if (kind === 'update' && ruledFields(model, change).some(isOutdated)) return { type: 'mine' }
  return change.rebuffed && !isStale ? { type: 'not-stale' } : { type: 'send' }
}

/** Whether the server's copy has every value that a create or an update sets. */
export function holds(model: Model, theirs: JsonObject, { change }: Pick<StoredOperation, 'change'>): boolean {
  const { payload, base = {} } = change
  // If the old value is still there, an edit that only adds white space has not been applied.
  const isHeld = (field: string): boolean =>
    isSameValue(theirs[field], payload[field]) ||
    (isStoredAs(payload[field], theirs[field]) && !isSameValue(theirs[field], base[field]))
  const isMergedIn = (field: string): boolean => hasSentValue(model, theirs, replayEdit(model, theirs, change), field)
  return fieldsOf(change).every(
    (field) => model.serverFields.includes(field) || (model.mergeRules.has(field) ? isMergedIn(field) : isHeld(field)),
  )
}

/** Whether the server's copy differs from an update's base only by the values that go before the update's files. */
function hasOnlyFilesLeft(model: Model, theirs: JsonObject, operation: StoredOperation): boolean {
  const { kind, change } = operation
  const later = kind === 'update' ? (fileRulesOf(model)?.laterFields(model, operation) ?? []) : []
  const sent = fieldsOf(change).filter((field) => !later.includes(field))
  return (
    later.length > 0 &&
    changedFields(model, change.base ?? {}, theirs).every((field) => sent.includes(field)) &&
    holds(model, theirs, { change: { ...change, ...partOf(change, sent) } })
  )
}

/** Whether each field of a create has, in the server's copy, either its present value or one that it had before. */
function hasOnlyOwnValues(model: Model, theirs: JsonObject, { change }: StoredOperation): boolean {
  const wasReplaced = (field: string): boolean =>
    !!change.replaced?.some(([name, value]) => name === field && value === fingerprint(theirs[field]))
  const isYetToBeSent = (field: string): boolean => isFileField(field) && !theirs[field]
  const others = fieldsOf(change).filter((field) => !wasReplaced(field) && !isYetToBeSent(field))
  return holds(model, theirs, { change: { ...change, ...partOf(change, others) } })
}

/**
 * Rebases the operation on the server's copy, with `data` as the wanted result if given. If the server has no copy, the
 * operation becomes a create.
 */
export function restated(model: Model, row: StoredRow, operation: StoredOperation, data?: JsonObject): StoredOperation {
  const theirs = row.copy?.data
  const { mode, sealed, onRow, base, folds } = operation.change
  // An open form may still show the values of the old base, so record them as replaced by this operation.
  const replaced = base
    ? withReplaced(operation.change.replaced, base, fieldsOf(operation.change))
    : operation.change.replaced
  const common = { mode, sealed, onRow, replaced, base: theirs, folds, settledFolds: folds ?? 0 }
  if (!theirs) {
    const payload = data ?? applyToData(model, operation, base)
    return payload ? { ...operation, kind: 'create', change: { ...common, payload } } : operation
  }
  if (!data && operation.kind !== 'create' && operation.kind !== 'update') {
    return { ...operation, change: { ...operation.change, ...common, rebuffed: undefined } }
  }
  const result = data ?? replayEdit(model, theirs, operation.change)
  return { ...operation, kind: 'update', change: { ...common, ...editBetween(model, theirs, result) } }
}

/**
 * Whether this is an empty update that needs no request: a form saved with no changes, or an update whose fields have
 * moved to an earlier operation. An update that the app made by key is sent even if it is empty.
 */
export function needsNoRequest(operation: StoredOperation): boolean {
  return isEmptyUpdate(operation) && !!operation.change.onRow
}

export function isEmptyUpdate({ kind, change }: StoredOperation): boolean {
  return kind === 'update' && fieldsOf(change).length === 0
}
