import {
  changedParts,
  type Edit,
  edited,
  fieldsOf,
  fingerprint,
  isSameValue,
  isStoredAs,
  type JsonObject,
  joinEdits,
  type Model,
  overlapTest,
  type Part,
  pick,
  withFieldsFrom,
  withParts,
} from '../model/index.js'
import type { CopyNotes } from '../storage/index.js'

/*
 * An update stores whole values. For a field with a merge rule, what it means is the difference from its base: the
 * members that it adds and removes, or the keys that it sets. These functions carry that difference to other data.
 */

/** An edit, with the row that it was made on. */
type BasedEdit = Edit & { base?: JsonObject }

/** Past this many, `CopyNotes.foreignParts` counts every part as someone else's, which can only cause a question. */
const MAX_FOREIGN_PARTS = 2_000

/** The fields of an edit that have a merge rule. */
export function ruledFields({ mergeRules }: Model, edit: Edit): string[] {
  return mergeRules.size === 0 ? [] : fieldsOf(edit).filter((field) => mergeRules.has(field))
}

/** Makes the changes that lead `from` one row `to` another in `target` too, for these fields with a merge rule. */
export function withDifference(
  { mergeRules }: Model,
  target: JsonObject,
  from: JsonObject,
  to: JsonObject,
  fields: string[],
): JsonObject {
  // Where the target is the same as `from`, the whole value is taken, so that it keeps its order.
  const untouched = fields.filter((field) => isSameValue(from[field], target[field]))
  const others = fields.filter((field) => !untouched.includes(field))
  const merged = withParts(mergeRules, target, to, others, overlapTest(changedParts(mergeRules, from, to, others)))
  return withFieldsFrom(merged, to, untouched)
}

/**
 * `data` with an edit applied. A field with a merge rule keeps the parts that the edit has not changed. A create has no
 * base and sets whole values: if it brings a deleted row back, the parts that it lacks may be ones that the user removed.
 */
export function replayEdit(model: Model, data: JsonObject, edit: BasedEdit): JsonObject {
  const [fields, plain] = [ruledFields(model, edit), edited(data, edit)]
  if (fields.length === 0 || !edit.base) return plain
  return withFieldsFrom(plain, withDifference(model, data, edit.base, plain, fields), fields)
}

/** The same edit, as if it had been made on `base`. */
export function rebased<T extends BasedEdit>(model: Model, edit: T, base: JsonObject | undefined): T {
  const fields = ruledFields(model, edit)
  if (fields.length === 0 || !base || !edit.base) return { ...edit, base }
  const moved = withValues(edit, replayEdit(model, base, edit), fields)
  // Taking parts out of a field that `base` lacks does nothing. It must not become a removal, which is sent as null.
  const removed = moved.removed?.filter((field) => Object.hasOwn(base, field) || edit.removed?.includes(field))
  return { ...moved, removed: removed?.length ? removed : undefined, base }
}

/** The edit, setting these fields as `data` has them. */
export function withValues<T extends Edit>(edit: T, data: JsonObject, fields: string[]): T {
  const removed = fields.filter((field) => !Object.hasOwn(data, field))
  return { ...edit, ...joinEdits(edit, { payload: pick(data, fields), removed }) }
}

/** Whether two edits of one base have changed a field, or the same part of it, to different values. */
export function collides(
  { mergeRules }: Model,
  base: JsonObject | undefined,
  mine: JsonObject,
  theirs: JsonObject,
  field: string,
): boolean {
  if (!base || !mergeRules.has(field)) return !isSameValue(mine[field], theirs[field])
  const changedBy = (side: JsonObject): ((part: Part) => boolean) =>
    overlapTest(changedParts(mergeRules, base, side, [field]))
  return changedParts(mergeRules, mine, theirs, [field]).filter(changedBy(mine)).some(changedBy(theirs))
}

/** Whether the server's `data` has the value that was sent for a field. It may tidy text, and reorder a set. */
export function hasSentValue({ mergeRules }: Model, data: JsonObject, sent: JsonObject, field: string): boolean {
  return mergeRules.has(field)
    ? changedParts(mergeRules, sent, data, [field]).length === 0
    : isStoredAs(sent[field], data[field])
}

/** The value of `CopyNotes.foreignParts` after this device has changed the parts `own`, and someone else `foreign`. */
export function foreignPartsAfter(
  known: CopyNotes['foreignParts'],
  own: Part[],
  foreign: Part[] = [],
): CopyNotes['foreignParts'] {
  if (known === 'all' || own.length + foreign.length === 0) return known
  const parts = new Set([...(known ?? []), ...foreign.map(fingerprint)])
  if (parts.size > 0) for (const part of own) parts.delete(fingerprint(part))
  return parts.size > MAX_FOREIGN_PARTS ? 'all' : parts.size > 0 ? [...parts] : undefined
}
