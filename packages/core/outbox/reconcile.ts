import { changedFields, editBetween, edited, fieldsOf, isSameValue, withFieldsFrom } from '../collections/fields.js'
import type { Model } from '../collections/model.js'
import type { JsonObject } from '../json.js'
import type { StoredOperation, StoredRow } from '../storage/records.js'
import { isAction } from './advance.js'
import { applied } from './replay.js'

/** What is to become of an operation, given the server's copy. */
export type Ruling =
  /** It can go as it is. */
  | { type: 'send' }
  /** The server already holds what it asks for. */
  | { type: 'done' }
  /** The server refused it as stale, yet nothing had changed. */
  | { type: 'not-stale' }
  | { type: 'ask' }
  | { type: 'theirs' }
  /** Restate it on their copy: as it is, or with this row as its result. */
  | { type: 'mine'; data?: JsonObject }

export function isConditional({ remote, actions }: Model, kind: string): boolean {
  return !!remote.versions && kind !== 'create' && (!isAction(kind) || !!actions.get(kind)?.conditional)
}

/** Nothing but a fresh read protects these, so each attempt compares again. */
export function comparesEveryTime({ remote }: Model, kind: string): boolean {
  return kind === 'create' ? remote.ids === 'client' : remote.versions === 'read-first' && !isAction(kind)
}

export async function reconcile(model: Model, row: StoredRow, operation: StoredOperation): Promise<Ruling> {
  const { kind, change, progress } = operation
  if (progress.request && !comparesEveryTime(model, kind)) return { type: 'send' }
  const theirs = row.copy?.data

  if (kind === 'create' && theirs) {
    if (holds(model, theirs, operation)) return { type: 'done' }
    // Nobody else can have chosen this row's own key as an id.
    const isOurs = !!progress.maybeApplied && row.id === row.key
    // Without its frozen request, it has been corrected since the attempt that made the row.
    if (isOurs) return { type: progress.request ? 'done' : 'ask' }
    return strategy(model, operation, theirs)
  }
  if (kind !== 'create' && !theirs) return kind === 'delete' ? { type: 'done' } : strategy(model, operation, undefined)

  const compares = isConditional(model, kind) || !!change.rebuffed
  if (theirs && compares && changedFields(model, change.base ?? {}, theirs).length > 0) {
    return kind === 'update' && holds(model, theirs, operation) ? { type: 'done' } : strategy(model, operation, theirs)
  }
  return change.rebuffed && change.rebuffed.version === row.copy?.version ? { type: 'not-stale' } : { type: 'send' }
}

function holds({ serverFields }: Model, theirs: JsonObject, { change }: StoredOperation): boolean {
  return fieldsOf(change).every(
    (field) => serverFields.includes(field) || isSameValue(theirs[field], change.payload[field]),
  )
}

async function strategy(model: Model, operation: StoredOperation, theirs: JsonObject | undefined): Promise<Ruling> {
  const { conflict, shape } = model
  const { base } = operation.change
  const mine = applied(model, operation, base)

  // Whoever waits for an online-only write must hear that it failed, not that it was dropped.
  if (conflict === 'server-wins') return { type: operation.change.mode === 'online-only' ? 'ask' : 'theirs' }
  if (conflict === 'replay') return { type: theirs ? 'mine' : 'ask' }
  if (conflict === 'manual' || isAction(operation.kind)) return { type: 'ask' }
  if (conflict === 'last-write-wins') return { type: 'mine' }
  if (conflict === 'merge-fields')
    return mine && theirs ? mergeFields(model, base ?? {}, mine, theirs) : { type: 'ask' }
  try {
    const result = conflict({ base: shape.lend(base), mine: shape.lend(mine), theirs: shape.lend(theirs) })
    return result === 'manual' ? { type: 'ask' } : { type: 'mine', data: await shape.fromApp(result) }
  } catch {
    return { type: 'ask' }
  }
}

async function mergeFields(model: Model, base: JsonObject, mine: JsonObject, theirs: JsonObject): Promise<Ruling> {
  const changedByMe = changedFields(model, base, mine)
  const changedByThem = changedFields(model, base, theirs)
  const collides = changedByMe.some(
    (field) => changedByThem.includes(field) && !isSameValue(mine[field], theirs[field]),
  )
  if (collides) return { type: 'ask' }
  // Two valid edits can make an invalid row, as when a start moves past an end.
  return model.shape.fromJson(withFieldsFrom(theirs, mine, changedByMe)).then(
    (data) => ({ type: 'mine', data }),
    () => ({ type: 'ask' }),
  )
}

/** The operation as if it had been made on their copy. Without one, it makes the row again. */
export function restated(model: Model, row: StoredRow, operation: StoredOperation, data?: JsonObject): StoredOperation {
  const theirs = row.copy?.data
  const { mode, sealed, base } = operation.change
  const common = { mode, sealed, merged: true, base: theirs }
  if (!theirs) {
    const payload = data ?? applied(model, operation, base)
    return payload ? { ...operation, kind: 'create', change: { ...common, payload } } : operation
  }
  if (!data && operation.kind !== 'create' && operation.kind !== 'update') {
    return { ...operation, change: { ...operation.change, ...common, rebuffed: undefined } }
  }
  const result = data ?? edited(theirs, operation.change)
  return { ...operation, kind: 'update', change: { ...common, ...editBetween(model, theirs, result) } }
}

export function isEmptyUpdate({ kind, change }: StoredOperation): boolean {
  return kind === 'update' && fieldsOf(change).length === 0
}
