import { edited, omit } from '../collections/fields.js'
import type { Model } from '../collections/model.js'
import type { Json, JsonObject } from '../json.js'
import type { Draft } from '../storage/draft.js'
import { STATUS_OF_STATE, type StoredOperation, type StoredRow } from '../storage/records.js'

type Data = JsonObject | undefined

/** Stores a row as the user is to see it: the server's copy, with the unconfirmed operations replayed on it. */
export function save(draft: Draft, model: Model, changed: StoredRow): void {
  const operations = changed.operations.filter((operation) => !hasEnded(operation))
  const row = { ...changed, operations }
  for (const operation of changed.operations.filter(hasEnded)) draft.end({ row, operation })

  let data = row.withheld ? undefined : row.copy?.data
  for (const operation of operations.filter((operation) => shows(model, operation))) {
    // An edit of a row that someone else has deleted stays on screen until it is decided.
    data = applied(model, operation, data ?? (row.deletedAt === undefined ? undefined : operation.change.base))
  }
  const isEmpty = operations.length === 0 && row.id === undefined && row.deletedAt === undefined
  if (isEmpty) draft.remove(row.key)
  else draft.put({ ...row, data })
}

/** The row with this state of one of its operations. */
export function withOperation(row: StoredRow, operation: StoredOperation): StoredRow {
  return { ...row, operations: row.operations.map((other) => (other.id === operation.id ? operation : other)) }
}

/** What the operation makes of a row. */
export function applied(model: Model, { kind, change }: StoredOperation, data: Data): Data {
  if (kind === 'delete') return undefined
  if (kind === 'create') return data ? { ...data, ...omit(change.payload, model.serverFields) } : change.payload
  if (!data) return undefined
  if (kind === 'update') return edited(data, change)
  try {
    return appliedAction(model, kind, data, change.input)
  } catch {
    // It worked on the copy that the user saw. On this one, the server is the judge.
    return data
  }
}

export function appliedAction(
  { actions, shape }: Model,
  name: string,
  data: JsonObject,
  input: Json | undefined,
): JsonObject {
  const action = actions.get(name)
  return action ? shape.encode(action.apply(shape.lend(data), structuredClone(input))) : data
}

export function hasEnded({ state }: StoredOperation): boolean {
  return state === 'confirmed' || state === 'discarded'
}

function shows(model: Model, { kind, state, change }: StoredOperation): boolean {
  const status = STATUS_OF_STATE[state]
  if (change.mode !== 'optimistic') return false
  if (kind === 'delete') return status !== 'conflict' && status !== 'permanent-failure'
  return status !== 'permanent-failure' || model.whenRejected === 'keep'
}
