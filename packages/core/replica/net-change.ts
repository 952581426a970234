import { changedFields, fieldsOf, type JsonObject, type Model, withFieldsFrom } from '../model/index.js'
import type { StoredOperation } from '../storage/index.js'
import { isAction } from './advance.js'
import { collides } from './merging.js'
import { applyToData, touchedFields } from './replay.js'

/** What a row's queued operations add up to. */
export interface NetChange {
  /** Each field as the user saw it before they first changed it. Absent for a new row. */
  base?: JsonObject
  /** The row with all of the user's changes. Absent if the last operation is a delete. */
  mine?: JsonObject
  /** The fields in which the server's copy differs from `base`. */
  changedByThem: string[]
  /** The fields of `changedByThem` that the user has also changed, to a different value. */
  contested: string[]
}

export function netChangeOf(model: Model, operations: StoredOperation[], theirs: JsonObject | undefined): NetChange {
  // An edit can follow a delete only if the row was shown again, and then the user no longer wants it gone.
  const edits = operations.filter(({ kind }) => kind !== 'delete')
  const changedBy = (operation: StoredOperation): string[] =>
    operation.kind === 'create' ? fieldsOf(operation.change) : touchedFields(model, operation)
  const start = operations[0]?.change.base
  const base =
    start && edits.reduceRight((data, each) => withFieldsFrom(data, each.change.base ?? {}, changedBy(each)), start)
  const isDeleted = operations.at(-1)?.kind === 'delete'
  const mine = isDeleted
    ? undefined
    : edits.reduce<JsonObject | undefined>((data, each) => applyToData(model, each, data), base)

  const changedByThem = theirs ? changedFields(model, base ?? {}, theirs) : []
  const changedByMe = edits.flatMap(changedBy)
  const isContested = (field: string): boolean =>
    changedByMe.includes(field) && collides(model, base, mine ?? {}, theirs ?? {}, field)
  return { base, mine, changedByThem, contested: mine ? changedByThem.filter(isContested) : [] }
}

/**
 * The overall kind of a row's operations: 'create', 'update', 'delete' or an action's name. `troubled` is the operation
 * that needs a decision.
 */
export function netKindOf(operations: StoredOperation[], troubled: StoredOperation): string {
  // Before a row can be deleted, the user has to say what became of its create.
  if (troubled.kind === 'create' && troubled.state === 'outcome-unknown') return 'create'
  if (operations.at(-1)?.kind === 'delete') return 'delete'
  if (isAction(troubled.kind)) return troubled.kind
  const kinds = operations.map(({ kind }) => kind)
  return ['create', 'update'].find((kind) => kinds.includes(kind)) ?? (kinds.at(-1) as string)
}
