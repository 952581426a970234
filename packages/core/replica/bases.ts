import { changedFields, isSameValue, type JsonObject, type Model, withFieldsFrom } from '../model/index.js'
import type { StoredOperation, StoredRow } from '../storage/index.js'
import { rebased } from './merging.js'
import { applyToData, hasEnded, replayStep, touchedFields, withOperation } from './replay.js'

interface Shift {
  /** `from` is the row as it was assumed to be before the first affected operation. `to` is what it really is. */
  from: JsonObject | undefined
  to: JsonObject | undefined
  /** Only the operations after this one are concerned. */
  afterSeq?: number
  /** Someone else may have changed these fields, so an operation that changes one too keeps its base for it. */
  unsure?: string[]
}

/**
 * A change made by this device must not look like a conflict, so the bases of the row's operations are updated to
 * include it. Only fields in which a base equals `from` are updated, so pulled values that the user had seen stay in
 * the base.
 */
export function withShiftedBases(
  model: Model,
  row: StoredRow,
  { from, to, afterSeq = 0, unsure = [] }: Shift,
): StoredRow {
  const lastSeq = lastSeqOffBase(model, row, to, afterSeq)
  if (lastSeq === undefined) return row
  let [was, is] = [from, to]
  const operations = row.operations.map((operation) => {
    if (operation.seq <= afterSeq || operation.seq > lastSeq || hasEnded(operation)) return operation
    const { base } = operation.change
    const [old, fresh] = [was, is]
    was = applyToData(model, operation, was)
    is = applyToData(model, operation, is)
    if (!base || !old || !fresh) return operation
    const contested = unsure.filter((field) => replaces(model, operation, field))
    const fields = changedFields(model, old, fresh).filter(
      (field) => isSameValue(base[field], old[field]) && !contested.includes(field),
    )
    if (fields.length === 0) return operation
    const shifted = withFieldsFrom(base, fresh, fields)
    // The user's version of the row is the base with the edit, so a shift must not make that invalid.
    const mine = applyToData(model, operation, shifted)
    return mine && !model.shape.accepts(mine)
      ? operation
      : { ...operation, change: rebased(model, operation.change, shifted) }
  })
  return { ...row, operations }
}

/**
 * The `seq` of the last operation whose base is not what replaying on `data` gives. The bases after it are right as they
 * are, and usually all are.
 */
function lastSeqOffBase(
  model: Model,
  row: StoredRow,
  data: JsonObject | undefined,
  afterSeq: number,
): number | undefined {
  let [current, lastSeq]: [JsonObject | undefined, number?] = [data]
  for (const operation of row.operations) {
    if (operation.seq <= afterSeq || hasEnded(operation)) continue
    const { base } = operation.change
    const step = replayStep(model, operation, current)
    step.startsFromBase ??= !base || !current || changedFields(model, base, current).length === 0
    if (!step.startsFromBase) lastSeq = operation.seq
    current = step.output
  }
  return lastSeq
}

/**
 * Replaces the operation `before` with its corrected or dropped form `after`, and shifts the bases of later operations.
 */
export function withChangedEffect(
  model: Model,
  row: StoredRow,
  before: StoredOperation,
  after: StoredOperation,
): StoredRow {
  const { base } = before.change
  const to = hasEnded(after) ? base : applyToData(model, after, base)
  return withShiftedBases(model, withOperation(row, after), {
    from: applyToData(model, before, base),
    to,
    afterSeq: before.seq,
  })
}

/** Undoes `operations` on `shown`, newest first, by restoring the changed fields from each operation's base. */
export function withoutEffects(model: Model, shown: JsonObject, operations: StoredOperation[]): JsonObject {
  return operations.reduceRight(
    (data, operation) => withFieldsFrom(data, operation.change.base ?? {}, touchedFields(model, operation)),
    shown,
  )
}

/**
 * Whether the operation overwrites `field`. A delete counts as overwriting every field, but only if the server checks
 * versions.
 */
function replaces(model: Model, operation: StoredOperation, field: string): boolean {
  return operation.kind === 'delete'
    ? model.remote.versions === 'checked'
    : touchedFields(model, operation).includes(field)
}
