import {
  changedFields,
  changedParts,
  fieldsOf,
  isFileField,
  isLocalFile,
  type JsonObject,
  type Model,
  pick,
  withFieldsFrom,
} from '../model/index.js'
import type { ServerCopy, StoredOperation, StoredRow } from '../storage/index.js'
import { isAction } from './advance.js'
import { type Authorship, sentBy, withCopy, withSent } from './authorship.js'
import { withShiftedBases } from './bases.js'
import { afterOwnChange } from './field-history.js'
import { isWithin, lagsBehind, lastWriteAfter, leftTrace, OLD_COPY_MS } from './lagging-reads.js'
import { foreignPartsAfter, hasSentValue } from './merging.js'
import type { OperationContext } from './operation-context.js'
import { isConditional } from './reconcile.js'
import { applyToData, mayHoldAction, touchedFields } from './replay.js'

/** What the server has shown of a row since it confirmed a write. */
export interface WriteResult {
  /** The row in the answer to the write itself, so that nobody can have written in between. */
  answered?: ServerCopy
  /** The version in that answer, which a 204 may give without the row. */
  version?: string | number
  /** The answer was 202, so the effect may show only later. */
  isDeferred?: boolean
  /** The row has taken an id that a deleted row had. */
  reusesId?: boolean
  /** The newest copy that is known: the answer, or a read after it. */
  latest?: ServerCopy
}

/**
 * The row with the copy that a confirmed write has left. `replaced` is the copy from before the write, if it is known.
 * Without a copy that shows the write, the row gets a guess and is marked to be read again.
 */
export function withWriteResult(
  context: OperationContext,
  result: WriteResult,
  replaced: ServerCopy | undefined,
  now: number,
): StoredRow {
  const { model, row, operation } = context
  const expected = expectedCopy(context, result, replaced, now)
  if (!expected) return { ...row, copy: result.latest, stale: !result.latest }

  const { answered, latest: read, version, isDeferred } = result
  const isOld = read && read !== answered && lagsBehind(model, expected.notes?.lastWrite, expected, read, now)
  const latest = isOld ? undefined : read
  const exact = answered ?? (version !== undefined && latest?.version === version ? latest : undefined)
  // Without checked versions, the closest to the write's own result is a read straight after it.
  const isPrompt =
    !isDeferred && !operation.progress.maybeApplied && isWithin(OLD_COPY_MS, operation.progress.firstAttemptAt, now)
  const own = exact ?? (isPrompt && model.remote.versions !== 'checked' ? latest : undefined)

  // An operation that was queued while this one was not shown has a base without its effect.
  let next = withShiftedBases(model, { ...row, copy: expected }, { from: rowBefore(context), to: expected.data })
  if (own) next = withCopy(model, next, own, authorshipOfResult(model, operation, expected.data, own.data, !!exact))
  if (!latest) return withGuess(context, next, result)
  if (latest !== own) next = withCopy(model, next, latest)

  const { lastWrite } = next.copy?.notes ?? {}
  const written = Object.keys(sentBy(model, operation).values)
  if (!replaced || !lastWrite || isDeferred || leftTrace(model, replaced, latest, written))
    return { ...next, stale: false }
  const notes = { ...next.copy?.notes, lastWrite: { ...lastWrite, replaced: lastWrite.replaced.slice(0, -1) } }
  return { ...next, stale: false, copy: { ...(next.copy as ServerCopy), notes } }
}

/** Whether the server can only have applied the operation to its base: it is a create or a conditional write. */
function isGuarded(model: Model, { kind }: StoredOperation): boolean {
  return kind === 'create' || isConditional(model, kind)
}

/** The row that the server applied the write to, as far as is known. */
function rowBefore({ model, row, operation }: OperationContext): JsonObject | undefined {
  const { kind, change } = operation
  if (kind === 'create') return undefined
  const wasCompared = isGuarded(model, operation) || (change.onRow && !isAction(kind))
  if (wasCompared || !row.copy) return change.base
  // A pull may have brought the effect of this same write already.
  const { data } = row.copy
  const held = mayHoldAction(model, row, operation)
    ? touchedFields(model, operation)
    : fieldsOf(change).filter((field) => hasSentValue(model, data, change.payload, field))
  return withFieldsFrom(data, change.base ?? {}, held)
}

/** The copy that the write should have produced. The operations queued after the write were made on this data. */
function expectedCopy(
  { model, row, operation }: OperationContext,
  { reusesId, latest }: WriteResult,
  replaced: ServerCopy | undefined,
  now: number,
): ServerCopy | undefined {
  const before = rowBefore({ model, row, operation })
  const data = applyToData(model, operation, before)
  // The answer to a repeated request may be the first attempt's, from before the row was deleted.
  const staysDeleted = before && row.deletedAt !== undefined && operation.progress.maybeApplied && !latest
  if (!data || staysDeleted) return undefined

  const { notes = {}, raw } = row.copy ?? {}
  const sent = sentBy(model, operation)
  const { replaced: earlier } = operation.change
  // A new row has no earlier values, except those of the edits that were folded into its create.
  const fields = before ? Object.keys(sent.values) : [...new Set(earlier?.map(([field]) => field))]
  const history = afterOwnChange(notes.history, before ?? data, fields, sent.by, earlier)
  const lastWrite = { ...lastWriteAfter(model, notes.lastWrite, replaced, now), ...(reusesId && { reusedIdAt: now }) }
  const foreignParts = foreignPartsAfter(notes.foreignParts, changedParts(model.mergeRules, before ?? data, data))
  const guess = withSent(
    { raw, data, notes: { isGuess: true, sent: notes.sent, history, lastWrite, foreignParts } },
    sent,
  )
  // An action that was sent again may have run twice. That result is this device's doing too.
  const twice = isAction(operation.kind) && operation.progress.maybeApplied && applyToData(model, operation, data)
  return twice ? withSent(guess, { values: pick(twice, Object.keys(sent.values)), by: 'effect' }) : guess
}

/** Which differences between the expected row and the write's result are the server's answer to this write. */
function authorshipOfResult(
  model: Model,
  operation: StoredOperation,
  expected: JsonObject,
  actual: JsonObject,
  isExact: boolean,
): Authorship {
  const changed = changedFields(model, expected, actual)
  const set = changed.filter((field) => fieldsOf(operation.change).includes(field))
  const others = changed.filter((field) => !set.includes(field))
  // Reading first is no proof: the read may have lagged, or someone may have written just after it.
  const isProved = operation.kind === 'create' || model.remote.versions === 'checked'
  if (isExact && isProved && isGuarded(model, operation)) return { set, effect: others }
  // An action that was sent again may have run twice.
  const repeated = isAction(operation.kind) && operation.progress.maybeApplied ? touchedFields(model, operation) : []
  // The other fields may have been changed by this write or by someone else. If the server has versions and the write
  // was not conditional, they count as someone else's. The exceptions are those in `repeated`, and an uploaded file that
  // still has its local name.
  return !model.remote.versions || isGuarded(model, operation)
    ? { set, unsure: others }
    : {
        set,
        unsure: others.filter(
          (field) => repeated.includes(field) || (isFileField(field) && isLocalFile(expected[field])),
        ),
      }
}

/**
 * Gives the row a guessed copy, the expected result of the write, and marks it stale so that it is read again. `known`
 * is the row with the expected copy and its notes.
 */
function withGuess(
  { model, row, operation }: OperationContext,
  known: StoredRow,
  { version, isDeferred }: WriteResult,
): StoredRow {
  const result = known.copy as ServerCopy
  const stored = row.copy?.data
  const replayed =
    stored && withFieldsFrom(applyToData(model, operation, stored) ?? stored, result.data, fieldsOf(operation.change))
  const candidate = mayHold(model, row, operation) ? stored : replayed
  const data = candidate && model.shape.accepts(candidate) ? candidate : result.data
  const isExact = isGuarded(model, operation) && changedFields(model, data, result.data).length === 0

  const next = withCopy(model, known, { raw: row.copy?.raw, data, version: isExact ? version : undefined })
  const { notes: { lastWrite, history, foreignParts } = {} } = next.copy as ServerCopy
  const isUnmade = (isDeferred && operation.kind === 'create') || undefined
  const notes = {
    isGuess: true,
    history,
    foreignParts,
    sent: result.notes?.sent,
    lastWrite: lastWrite && { ...lastWrite, isUnmade },
  }
  return { ...next, stale: true, copy: { ...(next.copy as ServerCopy), notes } }
}

/** Whether a pull may have brought the write's effect already, and perhaps a later edit on top of it. */
function mayHold(model: Model, row: StoredRow, operation: StoredOperation): boolean {
  const { kind, change } = operation
  if (!row.copy || kind === 'create') return !!row.copy
  // The server has checked that the write came straight after its base, so any other copy is from after the write.
  const isChecked = isConditional(model, kind) && model.remote.versions === 'checked'
  return isChecked
    ? changedFields(model, change.base ?? {}, row.copy.data).length > 0
    : mayHoldAction(model, row, operation)
}
