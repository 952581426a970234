import { changedFields, isSameValue, type JsonObject, type Model, withFieldsFrom } from '../model/index.js'
import type { StoredOperation, StoredRow } from '../storage/index.js'
import { applyToData, hasEnded, touchedFields, withOperation } from './replay.js'

interface Shift {
  /** What the row was thought to be before the first operation concerned, and what it really is. */
  from: JsonObject | undefined
  to: JsonObject | undefined
  /** Only the operations after this one are concerned. */
  afterSeq?: number
  /** Someone else may have changed these fields, so an operation that changes one too keeps its base for it. */
  unsure?: string[]
}

/**
 * Moves the bases of a row's operations along with a change that is this device's own, so that it is no conflict.
 * A base follows only in the fields in which it agreed with `from`: what the user had seen of a pull stays.
 */
export function withShiftedBases(
  model: Model,
  row: StoredRow,
  { from, to, afterSeq = 0, unsure = [] }: Shift,
): StoredRow {
  let [was, is] = [from, to]
  const operations = row.operations.map((operation) => {
    if (operation.seq <= afterSeq || hasEnded(operation)) return operation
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
    return { ...operation, change: { ...operation.change, base: withFieldsFrom(base, fresh, fields) } }
  })
  return { ...row, operations }
}

/** The row once an operation has been corrected or dropped. */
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

/** What `shown` would have been without these operations, each of which the user made on the one before. */
export function withoutEffects(model: Model, shown: JsonObject, operations: StoredOperation[]): JsonObject {
  return operations.reduceRight(
    (data, operation) => withFieldsFrom(data, operation.change.base ?? {}, touchedFields(model, operation)),
    shown,
  )
}

/** A delete replaces every field. That is held against it only where the server has versions to make it certain. */
function replaces(model: Model, operation: StoredOperation, field: string): boolean {
  return operation.kind === 'delete'
    ? model.remote.versions === 'checked'
    : touchedFields(model, operation).includes(field)
}
