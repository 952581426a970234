import { dequal } from 'dequal/lite'
import {
  changedFields,
  changedParts,
  isFileField,
  isLocalFile,
  isPlainObject,
  isSameValue,
  type JsonObject,
  type Model,
  type Part,
  pick,
  valuesOf,
  withFieldsFrom,
} from '../model/index.js'
import type { CopyNotes, ServerCopy, StoredOperation, StoredRow } from '../storage/index.js'
import { isAction } from './advance.js'
import { withShiftedBases } from './bases.js'
import { afterForeignChange, afterOwnChange, withReplaced } from './field-history.js'
import { foreignPartsAfter, hasSentValue } from './merging.js'
import { applyToData, touchedFields } from './replay.js'

type Sent = NonNullable<CopyNotes['sent']>[number]

/** The changed fields of a new copy that are this device's own doing. All others are someone else's. */
export interface Authorship {
  set?: string[]
  effect?: string[]
  unsure?: string[]
}

/** An abandoned request may still reach the server at any time. The values of this many requests are remembered. */
const MAX_SENT = 8

/**
 * Replaces a row's copy, and works out whose changes the new one brings. Those of this device must never look like a
 * conflict, neither to the operations in the queue nor to a form that is still open.
 */
export function withCopy(model: Model, row: StoredRow, copy: ServerCopy, known?: Authorship): StoredRow {
  const old = row.copy
  if (!old) return { ...row, copy }
  const changed = changedFields(model, old.data, copy.data)
  const {
    set = [],
    effect = [],
    unsure = [],
  } = known ?? (changed.length > 0 ? authorshipOf(model, old, copy, changed) : {})
  const own = [...set, ...effect, ...unsure]

  let history = afterForeignChange(
    old.notes?.history,
    old.data,
    changed.filter((field) => !own.includes(field)),
  )
  history = afterOwnChange(history, old.data, set, 'set')
  history = afterOwnChange(history, old.data, effect, 'effect')
  history = afterOwnChange(history, old.data, unsure, 'unsure')
  const sent = changed.length === 0 && !old.notes?.isGuess ? old.notes?.sent : undefined
  const lastWrite = old.notes?.lastWrite && { ...old.notes.lastWrite, isUnmade: undefined }
  const partsOf = (fields: string[]): Part[] => changedParts(model.mergeRules, old.data, copy.data, fields)
  const surelyOwn = [...set, ...effect]
  const foreignParts = foreignPartsAfter(
    old.notes?.foreignParts,
    partsOf(surelyOwn),
    partsOf(changed.filter((field) => !surelyOwn.includes(field))),
  )
  const hasNotes = copy.notes || history || sent || lastWrite || foreignParts
  const next = {
    ...row,
    copy: hasNotes ? { ...copy, notes: { ...copy.notes, history, sent, lastWrite, foreignParts } } : copy,
  }
  if (own.length === 0) return next
  return withShiftedBases(model, next, { from: old.data, to: withFieldsFrom(old.data, copy.data, own), unsure })
}

/** The values that an operation sends, or for an action the values that it should bring about. */
export function sentBy(model: Model, operation: StoredOperation): Sent {
  if (!isAction(operation.kind)) return { values: valuesOf(operation.change), by: 'set' }
  return {
    values: pick(applyToData(model, operation, operation.change.base) ?? {}, touchedFields(model, operation)),
    by: 'effect',
  }
}

/** Records values that this device has sent, so that a later copy with those values is not taken for a conflict. */
export function withSent(copy: ServerCopy, sent: Sent): ServerCopy {
  return { ...copy, notes: { ...copy.notes, sent: [...(copy.notes?.sent ?? []), sent].slice(-MAX_SENT) } }
}

/**
 * An operation that is corrected or dropped may already have been applied. This records its effect as this device's own
 * change, whether the current copy or a later one shows it. Pass the operation as it was before the correction or drop.
 */
export function withGivenUp(model: Model, row: StoredRow, operation: StoredOperation): StoredRow {
  const { base } = operation.change
  if (!row.copy || !base || !operation.progress.maybeApplied || operation.kind === 'delete') return row
  const sent = sentBy(model, operation)
  const next = withHeld(model, row, operation, base)
  return { ...next, copy: withSent(next.copy as ServerCopy, sent) }
}

/** Call it when an operation ends without a request, because the copy already holds its values. */
export function withAlreadyApplied(model: Model, row: StoredRow, operation: StoredOperation): StoredRow {
  const { base = {} } = operation.change
  const expected = applyToData(model, operation, base) ?? {}
  const shifted = withShiftedBases(model, row, { from: operation.change.base, to: expected })
  return withHeld(model, shifted, operation, expected)
}

/**
 * Call this when an operation is discarded. An open form may still show the discarded values, so they are recorded in
 * the field history. Otherwise their removal would look like someone else's change.
 */
export function withDropped(model: Model, row: StoredRow, operation: StoredOperation): StoredRow {
  const { copy } = row
  const { base } = operation.change
  const shown = base && applyToData(model, operation, base)
  if (!copy || !base || !shown) return row
  const untouched = touchedFields(model, operation).filter((field) => isSameValue(base[field], copy.data[field]))
  const history = afterOwnChange(copy.notes?.history, shown, untouched, 'dropped', operation.change.replaced)
  return { ...row, copy: { ...copy, notes: { ...copy.notes, history } } }
}

/** Whether every field of `summary.raw` has the same value in `whole.raw`. */
export function isSummaryOf(summary: ServerCopy, whole: ServerCopy): boolean {
  const [part, all] = [summary.raw, whole.raw]
  return (
    isPlainObject(part) && isPlainObject(all) && Object.keys(part).every((field) => dequal(part[field], all[field]))
  )
}

/**
 * Records the sent values that the copy already has as this device's own changes, and shifts the bases of the queued
 * operations from `expected` to those values.
 */
function withHeld(model: Model, row: StoredRow, operation: StoredOperation, expected: JsonObject): StoredRow {
  const { values, by } = sentBy(model, operation)
  const { base = {}, replaced } = operation.change
  const { copy } = row
  if (!copy) return row
  const held = Object.keys(values).filter((field) => hasSentValue(model, copy.data, values, field))
  // A form may still show a value as it was typed, before the server tidied it.
  const tidied = held.filter((field) => !isSameValue(values[field], copy.data[field]))
  const history = afterOwnChange(copy.notes?.history, base, held, by, withReplaced(replaced, values, tidied))
  const foreignParts = foreignPartsAfter(
    copy.notes?.foreignParts,
    changedParts(model.mergeRules, base, values, Object.keys(values)),
  )
  const next = { ...row, copy: { ...copy, notes: { ...copy.notes, history, foreignParts } } }
  return withShiftedBases(model, next, { from: expected, to: withFieldsFrom(expected, copy.data, held) })
}

function authorshipOf(model: Model, old: ServerCopy, copy: ServerCopy, changed: string[]): Authorship {
  const { isGuess, isWhole, sent = [] } = old.notes ?? {}
  const isSameVersion = old.version !== undefined && old.version === copy.version
  const brought = (by: Sent['by']): string[] =>
    changed.filter((field) =>
      sent.some(
        ({ values, by: how }) =>
          how === by && Object.hasOwn(values, field) && hasSentValue(model, copy.data, values, field),
      ),
    )
  // A guessed copy has a version only if the write returned it. So under that version, every difference is an effect of
  // the write.
  if (isGuess && isSameVersion) return { effect: changed }
  // A guess has an uploaded file under its local name. The file that the server now names is probably that one.
  const uploaded = changed.filter((field) => isFileField(field) && isLocalFile(old.data[field]))
  if (uploaded.length > 0) return { set: brought('set'), effect: brought('effect'), unsure: uploaded }
  // A read of the row alone adds the fields that its list left out. Nobody has changed those.
  const addsDetails = !isWhole && !isGuess && !!copy.notes?.isWhole && isSummaryOf(old, copy)
  if (addsDetails && isSameVersion) return { effect: changed }
  const added = (model.remote.detailFields ?? []).filter((field) => !isWhole && !(field in Object(old.raw)))
  const details = changed.filter(
    (field) => added.includes(field) && (field in Object(copy.raw) || old.data[field] === undefined),
  )
  if (details.length > 0) return { set: brought('set'), effect: [...brought('effect'), ...details] }
  // `fromServer` may give a detail field another name.
  if (addsDetails && added.some((field) => field in Object(copy.raw))) return { unsure: changed }
  const mayBeDetails =
    addsDetails && model.remote.replacesRow && (old.version === undefined || copy.version === undefined)
  return mayBeDetails ? { unsure: changed } : { set: brought('set'), effect: brought('effect') }
}
