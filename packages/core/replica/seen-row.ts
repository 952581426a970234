import { changedFields, fieldsOf, isSameValue, type JsonObject, type Model, withFieldsFrom } from '../model/index.js'
import type { StoredRow } from '../storage/index.js'
import { isAction } from './advance.js'
import { hasReplaced } from './field-history.js'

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

/** Compares a Row's data with `current`, the row as it is shown now. It goes by values, so a copy of a Row will do. */
export function changesSince(
  model: Model,
  { copy, operations }: StoredRow,
  seen: JsonObject,
  current: JsonObject,
): ChangesSince {
  const histories = new Map(copy?.notes?.history)
  const queued = operations.filter(({ change }) => change.mode === 'optimistic')
  const own: string[] = []
  const written: string[] = []
  const unsure: string[] = []
  const overwritten = new Map<string, JsonObject[string]>()

  for (const field of changedFields(model, seen, current)) {
    const history = histories.get(field)
    const isQueued = queued.some(({ kind, change }) => !isAction(kind) && fieldsOf(change).includes(field))
    const wasReplaced = hasReplaced(history, seen[field])
    // Only queued actions stand between such a value and the one that is shown.
    const isBeforeAction = [
      copy?.data,
      ...queued
        .filter(({ kind }) => isAction(kind))
        .slice(1)
        .map(({ change }) => change.base),
    ].some((data) => data && isSameValue(data[field], seen[field]))

    if (isQueued || history?.by === 'set' || (history?.by === 'dropped' && wasReplaced)) written.push(field)
    else if (isBeforeAction || (history?.by === 'effect' && wasReplaced)) own.push(field)
    else if (history?.by === 'other' && wasReplaced) overwritten.set(field, history.last ?? null)
    else if (history?.isUnsure) unsure.push(field)
  }

  return {
    written: [...written, ...overwritten.keys()],
    baseFor(touched) {
      const adopted = [...written, ...own, ...unsure.filter((field) => !touched.includes(field))]
      // This device wrote the field, and then someone else did. Putting the seen value back is a change of its own.
      const restored = [...overwritten].filter(([field]) => !touched.includes(field))
      return { ...withFieldsFrom(seen, current, [...adopted, ...model.serverFields]), ...Object.fromEntries(restored) }
    },
  }
}
