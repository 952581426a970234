import { dequal } from 'dequal/lite'
import {
  changedFields,
  fieldsOf,
  HoldfastError,
  type Json,
  type JsonObject,
  type Model,
  omit,
  withFieldsFrom,
  withFilesOf,
} from '../model/index.js'
import { type Change, type Draft, needsDecision, type StoredOperation, type StoredRow } from '../storage/index.js'
import { isAction } from './advance.js'
import { replayEdit } from './merging.js'

type Data = JsonObject | undefined

/** Stores a row as the user is to see it: the server's copy, with the unconfirmed operations replayed on it. */
export function saveWithReplay(draft: Draft, model: Model, changed: StoredRow): void {
  const ended = changed.operations.filter(hasEnded)
  const operations = ended.length > 0 ? changed.operations.filter((each) => !hasEnded(each)) : changed.operations
  const row = ended.length > 0 ? { ...changed, operations } : changed
  for (const operation of ended) draft.end({ row, operation })

  const data = visibleData(model, row)
  const isEmpty = operations.length === 0 && row.id === undefined && row.deletedAt === undefined
  if (isEmpty) draft.remove(row.key)
  else draft.put({ ...row, data })
}

/** Repairs a row whose stored data is invalid, if a new replay gives valid data. Returns whether it did. */
export function replayIfInvalid(draft: Draft, model: Model, row: StoredRow): boolean {
  const data = visibleData(model, { ...row, data: undefined })
  const helps = !!data && !dequal(data, row.data) && model.shape.accepts(data)
  if (helps) draft.put({ ...row, data })
  return helps
}

/** The row with `operation` in place of the operation that has the same id. */
export function withOperation(row: StoredRow, operation: StoredOperation): StoredRow {
  return { ...row, operations: row.operations.map((other) => (other.id === operation.id ? operation : other)) }
}

/** Applies one operation to a row's data. Returns `undefined` if there is no row afterwards. */
export function applyToData(model: Model, { kind, change }: StoredOperation, data: Data): Data {
  if (kind === 'delete') return undefined
  if (kind === 'create') return data ? { ...data, ...omit(change.payload, model.serverFields) } : change.payload
  if (!data) return undefined
  if (kind === 'update') return replayEdit(model, data, change)
  try {
    return applyAction(model, kind, data, change.input)
  } catch (error) {
    // The action worked on the data that the user saw, but fails on this data. Show no effect, and let the server
    // decide.
    if (!(error instanceof HoldfastError)) model.report(error, `actions.${kind}.apply`)
    return data
  }
}

/** One operation's part in a replay. */
export interface ReplayStep {
  kind: string
  input: Data
  output: Data
  /** Whether `input` is the operation's base. `withShiftedBases` fills it in. */
  startsFromBase?: boolean
}

const lastSteps = new WeakMap<Change, ReplayStep>()

/**
 * As `applyToData`, but it remembers each operation's last step. A long queue is replayed for every change to its row,
 * and most of its operations then get the same data as last time.
 */
export function replayStep(model: Model, operation: StoredOperation, input: Data): ReplayStep {
  const { kind, change } = operation
  const last = lastSteps.get(change)
  if (last?.kind === kind && (last.input === input || dequal(last.input, input))) return last
  const step = { kind, input, output: applyToData(model, operation, input) }
  lastSteps.set(change, step)
  return step
}

export function applyAction(
  { actions, shape }: Model,
  name: string,
  data: JsonObject,
  input: Json | undefined,
): JsonObject {
  const action = actions.get(name)
  return action ? withFilesOf(shape.encode(action.apply(shape.lend(data), structuredClone(input))), data) : data
}

export function hasEnded({ state }: StoredOperation): boolean {
  return state === 'confirmed' || state === 'discarded'
}

/** The fields of its base that an operation changes. */
export function touchedFields(model: Model, operation: StoredOperation): string[] {
  const { base = {} } = operation.change
  return changedFields(model, base, applyToData(model, operation, base) ?? base)
}

/** Whether the server's copy may already hold the effect of an action whose answer was lost. */
export function mayHoldAction(model: Model, { copy }: StoredRow, operation: StoredOperation): boolean {
  const { kind, change, progress } = operation
  if (!copy || !isAction(kind) || !progress.maybeApplied) return false
  const news = changedFields(model, change.base ?? {}, copy.data)
  return touchedFields(model, operation).some((field) => news.includes(field))
}

function visibleData(model: Model, row: StoredRow): Data {
  const copy = row.withheld ? undefined : row.copy?.data
  const shown = row.operations.filter((operation) => shows(model, row, operation))
  let data = copy
  for (const operation of shown) {
    const { base, onRow } = operation.change
    // An edit of a row that someone else has deleted, or that is no longer stored, stays on screen until it is decided.
    const showsOnBase = row.deletedAt !== undefined || (onRow && row.stale)
    const input = data ?? (showsOnBase ? base : undefined)
    data = shown.length > 1 ? replayStep(model, operation, input).output : applyToData(model, operation, input)
  }

  // A row that needs a decision stays visible even if the server no longer has it.
  if (!data && row.deletedAt !== undefined) return row.operations.find(needsDecision)?.change.base

  // An update whose fields have moved into an earlier operation adds nothing to what the user sees.
  const last = shown.findLast(({ kind, change }) => kind !== 'update' || fieldsOf(change).length > 0)
  if (!data || !last?.change.base || dequal(data, row.data) || model.shape.accepts(data)) return data
  // Two valid edits can make an invalid row, as when a start moves past an end. The user goes on seeing their own.
  const own = applyToData(model, last, last.change.base)
  const valid = [own, row.data, copy].find((candidate) => candidate && model.shape.accepts(candidate))
  return valid && closestValid(model, valid, data)
}

/** Takes as many fields of the invalid row `wanted` into `valid` as keep it valid. */
function closestValid(model: Model, valid: JsonObject, wanted: JsonObject): JsonObject {
  return [...changedFields(model, valid, wanted), ...model.serverFields].reduce((data, field) => {
    const closer = withFieldsFrom(data, wanted, [field])
    return model.shape.accepts(closer) ? closer : data
  }, valid)
}

function shows(model: Model, row: StoredRow, operation: StoredOperation): boolean {
  const { kind, state, change } = operation
  if (change.mode !== 'optimistic') return false
  // A queued delete does not hide a row that has a problem, since the user must see the row to decide.
  if (kind === 'delete') return !row.operations.some(needsDecision)
  if (needsDecision(operation) && mayHoldAction(model, row, operation)) return false
  return state !== 'failed' || model.whenRejected === 'keep'
}
