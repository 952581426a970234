import {
  changedFields,
  changedParts,
  fieldsOf,
  fingerprint,
  isSameValue,
  type JsonObject,
  type Model,
  type Part,
  withFieldsFrom,
  withParts,
} from '../model/index.js'
import type { FieldHistory, StoredOperation, StoredRow } from '../storage/index.js'
import { isAction } from './advance.js'

/** How a row has changed since the user saw it. */
export interface ChangesSince {
  /** The fields that this device has set since. A write sends them even if it puts the seen value back. */
  written: string[]
  /**
   * The base for a write that changes these fields: the row as the user saw it, with this device's own later changes.
   * What still differs from the server's copy is someone else's doing.
   */
  baseFor(touched: string[]): JsonObject
}

/** What the user saw: a Row's data as JSON, and its `stamp`. */
export interface SeenRow {
  data: JsonObject
  stamp: number
  /** Set for a provisional Row: the fields that writes on it have set. */
  savedFields?: Set<string>
}

/**
 * Who has changed a field since the user saw it.
 * - `written`: only this device, which set it.
 * - `followed`: only this device, as an effect of another write.
 * - `unsure`: probably only this device.
 * - `overwritten`: this device set it, and then someone else changed it.
 * - `others`: someone else, or nobody.
 */
type Author = 'written' | 'followed' | 'unsure' | 'overwritten' | 'others'

/** Compares a Row with `current`, the data that is shown now. It goes by values, so a copy of a Row will do. */
export function changesSince(model: Model, row: StoredRow, seen: SeenRow, current: JsonObject): ChangesSince {
  const histories = new Map(row.copy?.notes?.history)
  const changed = changedFields(model, seen.data, current)
  const authors = [...new Set([...changed, ...histories.keys()])].map((field) => ({
    field,
    author: authorOf(row, histories.get(field), field, seen, changed.includes(field)),
  }))
  const fieldsBy = (wanted: Author): string[] =>
    authors.filter(({ author }) => author === wanted).map(({ field }) => field)
  // Writes that are not optimistic do not show in `current`, but their fields also count as written.
  const unshown = row.operations
    .filter(({ change }) => change.mode !== 'optimistic')
    .flatMap(({ change }) => fieldsOf(change))

  return {
    written: [...fieldsBy('written'), ...fieldsBy('overwritten'), ...unshown],
    baseFor(touched) {
      const unsure = fieldsBy('unsure').filter((field) => !touched.includes(field))
      const base = withFieldsFrom(seen.data, current, [
        ...fieldsBy('written'),
        ...fieldsBy('followed'),
        ...unsure,
        ...model.serverFields,
      ])
      // If either side has gone back to the seen value, a base with that value would hide the change. Use the value
      // that this device last set instead.
      const wentBack = fieldsBy('overwritten').filter((field) => !touched.includes(field) || !changed.includes(field))
      const lastSet = Object.fromEntries(wentBack.map((field) => [field, histories.get(field)?.last ?? null]))
      const merged = authors
        .filter(({ field, author }) => author !== 'others' && model.mergeRules.has(field))
        .map(({ field }) => field)
      return withFieldsFrom({ ...base, ...lastSet }, withOwnParts(model, row, seen, current, merged), merged)
    },
  }
}

/**
 * The seen values of fields with a merge rule, with the parts that this device has changed since. The current value will
 * not do as a base: it may hold a member that someone else has added, and a form that lacks it would remove it.
 */
function withOwnParts(
  { mergeRules }: Model,
  { copy, operations }: StoredRow,
  seen: SeenRow,
  current: JsonObject,
  fields: string[],
): JsonObject {
  if (fields.length === 0) return current
  const { foreignParts } = copy?.notes ?? {}
  const foreign = new Set(foreignParts === 'all' ? [] : foreignParts)
  const queued = new Set(
    operations.flatMap(({ change }) => changedParts(mergeRules, change.base ?? {}, change.payload, fieldsOf(change))),
  )
  const isForeign = (part: Part): boolean =>
    !queued.has(part) && (foreignParts === 'all' || foreign.has(fingerprint(part)))
  return withParts(mergeRules, current, seen.data, fields, isForeign)
}

function authorOf(
  { copy, operations }: StoredRow,
  history: FieldHistory | undefined,
  field: string,
  seen: SeenRow,
  hasChanged: boolean,
): Author {
  const value = fingerprint(seen.data[field])
  const queued = operations.filter(({ change }) => change.mode === 'optimistic')
  const setters = queued.filter(({ kind, change }) => !isAction(kind) && fieldsOf(change).includes(field))
  const startsFromSeen = ({ kind, change }: StoredOperation): boolean =>
    isSameValue(change.base?.[field], seen.data[field]) && kind !== 'create'
  const hadSeenValue = (operation: StoredOperation): boolean =>
    startsFromSeen(operation) ||
    isSameValue(operation.change.payload[field], seen.data[field]) ||
    !!operation.change.replaced?.some(([name, each]) => name === field && each === value)
  if (setters.some(hadSeenValue)) return hasChanged ? 'written' : 'others'

  const wasReplaced = !!history?.replaced.includes(value)
  if (history?.by === 'other' && wasReplaced && (history.overwrittenAt ?? 0) > seen.stamp) return 'overwritten'
  if (!hasChanged) return 'others'
  const isOwn = history?.by !== 'other' && (wasReplaced || (history?.by === 'set' && history.isUnsure))
  if (isOwn) return history?.by === 'effect' && setters.length === 0 ? 'followed' : 'written'
  // If the user saw the row before a queued action, and nobody else has changed it, the rest is that action's effect.
  const isUntouched = !copy || isSameValue(queued[0]?.change.base?.[field], copy.data[field])
  const actions = queued.filter(({ kind }) => isAction(kind))
  if (actions.some(startsFromSeen) && isUntouched) return setters.length > 0 ? 'written' : 'followed'
  return history?.isUnsure ? 'unsure' : 'others'
}
