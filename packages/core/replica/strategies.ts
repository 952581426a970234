import {
  changedFields,
  editBetween,
  isFileField,
  type JsonObject,
  type Model,
  messageOf,
  threwMessage,
  withFieldsFrom,
  withFilesOf,
} from '../model/index.js'
import type { StoredOperation } from '../storage/index.js'
import { isAction } from './advance.js'
import { collides, replayEdit } from './merging.js'
import { applyToData } from './replay.js'

/** What a conflict strategy makes of an operation. */
export type Resolution =
  /** Ask the user. `fault` is the error message if the reason is that the app's conflict function failed. */
  | { type: 'ask'; fault?: string }
  | { type: 'theirs' }
  /** Rebase the operation on the server's copy. `data`, if given, is the row that it should produce. */
  | { type: 'mine'; data?: JsonObject }

/** Runs the collection's conflict strategy. `theirs` is absent if someone has deleted the row. */
export async function strategy(
  model: Model,
  operation: StoredOperation,
  theirs: JsonObject | undefined,
): Promise<Resolution> {
  const { conflict, shape } = model
  const { base } = operation.change
  const mine = applyToData(model, operation, base)

  // Whoever waits for an online-only write must hear that it failed, not that it was dropped.
  if (conflict === 'server-wins') return { type: operation.change.mode === 'online-only' ? 'ask' : 'theirs' }
  if (conflict === 'replay') return { type: theirs ? 'mine' : 'ask' }
  if (conflict === 'manual' || isAction(operation.kind)) return { type: 'ask' }
  if (conflict === 'last-write-wins') return { type: 'mine' }
  if (conflict === 'merge-fields') return mine && theirs ? mergeFields(model, base, mine, theirs) : { type: 'ask' }
  // A base can be a mix of two valid rows that is not valid itself.
  if (![base, mine].every((side) => !side || shape.accepts(side))) return { type: 'ask' }
  // The app's function sees no files, so those are merged as 'merge-fields' would merge them.
  const filesChangedBy = (side: JsonObject | undefined): string[] =>
    side ? changedFields(model, base ?? {}, side).filter(isFileField) : []
  const myFiles = filesChangedBy(mine)
  if (filesChangedBy(theirs).some((field) => myFiles.includes(field))) return { type: 'ask' }
  const files = withFieldsFrom(theirs ?? mine ?? {}, mine ?? {}, myFiles)
  let result: unknown
  try {
    result = conflict({ base: shape.lend(base), mine: shape.lend(mine), theirs: shape.lend(theirs) })
  } catch (error) {
    model.report(error, 'conflict')
    return { type: 'ask', fault: threwMessage('The conflict function') }
  }
  if (result === 'manual') return { type: 'ask' }
  return shape.fromApp(result).then(
    (data) => ({ type: 'mine', data: withFilesOf(data, files) }),
    (error) => ({ type: 'ask', fault: `The conflict function returned an invalid row. ${messageOf(error)}` }),
  )
}

async function mergeFields(
  model: Model,
  base: JsonObject | undefined,
  mine: JsonObject,
  theirs: JsonObject,
): Promise<Resolution> {
  const start = base ?? {}
  const changedByMe = changedFields(model, start, mine)
  const changedByThem = changedFields(model, start, theirs)
  if (changedByMe.some((field) => changedByThem.includes(field) && collides(model, base, mine, theirs, field)))
    return { type: 'ask' }
  return model.shape.fromJson(replayEdit(model, theirs, { ...editBetween(model, start, mine), base })).then(
    (data) => ({ type: 'mine', data }),
    () => ({ type: 'ask' }),
  )
}
