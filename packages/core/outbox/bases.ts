import { changedFields, isSameValue, withFieldsFrom } from '../collections/fields.js'
import type { Model } from '../collections/model.js'
import type { JsonObject } from '../json.js'
import type { StoredOperation, StoredRow } from '../storage/records.js'
import { applied, hasEnded, withOperation } from './replay.js'

/** Nobody else wrote before `copy`, so the operations after the confirmed one were in effect made on it. */
export function afterCleanConfirm(
  model: Model,
  row: StoredRow,
  confirmed: StoredOperation,
  copy: JsonObject,
): StoredRow {
  let base: JsonObject | undefined = copy
  return mapSuccessors(row, confirmed, (operation) => {
    const own = base
    base = applied(model, operation, base)
    return own
  })
}

/**
 * The row once an operation has been corrected or dropped. In the bases of later ones, only what came from that
 * operation changes: what the user had seen of a pull stays.
 */
export function withChangedEffect(
  model: Model,
  row: StoredRow,
  before: StoredOperation,
  after: StoredOperation,
): StoredRow {
  const { base: start } = before.change
  let was = applied(model, before, start)
  let is = hasEnded(after) ? start : applied(model, after, start)
  return mapSuccessors(withOperation(row, after), before, (operation) => {
    const { base } = operation.change
    const [old, fresh] = [was, is]
    was = applied(model, operation, was)
    is = applied(model, operation, is)
    if (!base || !old || !fresh) return base
    const fields = changedFields(model, old, fresh).filter((field) => isSameValue(base[field], old[field]))
    return withFieldsFrom(base, fresh, fields)
  })
}

/** What `shown` would have been without these operations, each of which the user made on the one before. */
export function withoutEffects(model: Model, shown: JsonObject, operations: StoredOperation[]): JsonObject {
  return operations.reduceRight(
    (data, operation) => withFieldsFrom(data, operation.change.base ?? {}, touchedFields(model, operation)),
    shown,
  )
}

/** The fields of its base that an operation changes. */
export function touchedFields(model: Model, operation: StoredOperation): string[] {
  const { base = {} } = operation.change
  return changedFields(model, base, applied(model, operation, base) ?? base)
}

function mapSuccessors(
  row: StoredRow,
  pivot: StoredOperation,
  baseOf: (operation: StoredOperation) => JsonObject | undefined,
): StoredRow {
  const operations = row.operations.map((operation) => {
    const base = operation.seq > pivot.seq && !hasEnded(operation) ? baseOf(operation) : undefined
    return base ? { ...operation, change: { ...operation.change, base } } : operation
  })
  return { ...row, operations }
}
