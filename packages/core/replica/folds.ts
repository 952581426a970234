import {
  changedParts,
  type Edit,
  edited,
  fieldsOf,
  type JsonObject,
  type Model,
  overlapTest,
  type Part,
  partOf,
  partOfKey,
  pick,
  withFieldsFrom,
  withParts,
} from '../model/index.js'
import type { Change, Fold, StoredOperation } from '../storage/index.js'
import { withValues } from './merging.js'

/*
 * Writes that are folded share one operation, and each can still be cancelled. The operation only records which write
 * set each field last. The values that a write replaced stay in memory, with its `Write`, so an editor that saves a
 * thousand times does not store a thousand versions.
 */

type BasedEdit = Edit & { base?: JsonObject }

const NOBODY = -1

/** The members of `Change` that record one more folded write. */
export function countFold(model: Model, change: Change, edit: BasedEdit): Pick<Change, 'folds' | 'writers'> {
  const { number, writers } = foldOf(model, change, edit)
  return {
    folds: number,
    writers: { ...change.writers, ...Object.fromEntries(Object.keys(writers).map((part) => [part, number])) },
  }
}

/** What it takes to cancel `edit` once it is folded into `change`. Without `change`, the edit is an operation's first. */
export function foldOf({ mergeRules }: Model, change: Change | undefined, edit: BasedEdit): Fold {
  const carried = change ? fieldsOf(change) : []
  const before = pick(edited(edit.base ?? change?.base ?? {}, change ?? { payload: {} }), fieldsOf(edit))
  const writers = fieldsOf(edit).flatMap((field) => {
    const parts = mergeRules.has(field)
      ? changedParts(mergeRules, edit.base ?? before, edit.payload, [field])
      : [partOfKey(field)]
    // An update of a merged field has set only the parts in which it differs from its base.
    const isSet =
      mergeRules.has(field) && change?.base
        ? overlapTest(changedParts(mergeRules, change.base, edited(change.base, change), [field]))
        : () => carried.includes(field)
    return parts.map((part) => [part, change?.writers?.[part] ?? (isSet(part) ? 0 : NOBODY)])
  })
  // A merged value is undone part by part, so it must be the one that the edit was compared with.
  const merged = edit.base ? fieldsOf(edit).filter((field) => mergeRules.has(field)) : []
  return {
    number: change ? (change.folds ?? 0) + 1 : 0,
    before: withFieldsFrom(before, edit.base ?? {}, merged),
    writers: Object.fromEntries(writers),
  }
}

/** The change of a create or an update without one of its writes. What a later write has set since stays. */
export function withoutFold({ mergeRules }: Model, { kind, change }: StoredOperation, fold: Fold): Change {
  const { base = {}, cancelled = [] } = change
  // A change no longer names a field that was removed from a create, or a merged field that is back at its base.
  const restorable = [fold, ...cancelled]
    .flatMap(({ before }) => Object.keys(before))
    .filter((field) => kind === 'create' || mergeRules.has(field))
  const fields = [...new Set([...fieldsOf(change), ...restorable])]
  const writers = { ...change.writers }
  const ownParts = Object.keys(fold.writers).filter((part) => (writers[part] ?? 0) === fold.number)
  const sources = new Map(ownParts.map((part) => [part, earliestCancelled(cancelled, fold, part)]))

  let data = edited(base, change)
  for (const source of new Set(sources.values())) {
    const plain = fields.filter((field) => !mergeRules.has(field) && sources.get(partOfKey(field)) === source)
    data = withFieldsFrom(
      withParts(mergeRules, data, source.before, fields, (part) => sources.get(part) === source),
      source.before,
      plain,
    )
  }
  for (const [part, source] of sources) writers[part] = source.writers[part] ?? NOBODY
  // A part that no write sets any more follows the base, which changes when an earlier operation is dropped.
  const isUnset = (part: Part): boolean => sources.has(part) && writers[part] === NOBODY
  if (kind === 'update') data = withParts(mergeRules, data, base, fields, isUnset)

  const isStillSet = (field: string): boolean =>
    mergeRules.has(field)
      ? changedParts(mergeRules, base, data, [field]).length > 0
      : writers[partOfKey(field)] !== NOBODY
  const edit =
    kind === 'create' ? { payload: data } : partOf(withValues(change, data, fields), fields.filter(isStillSet))
  const isReplaced = ownParts.length < Object.keys(fold.writers).length
  return { ...change, ...edit, writers, cancelled: isReplaced ? [...cancelled, fold] : change.cancelled }
}

/** Follows the writes that set a part before `fold`, for as long as they are cancelled. The last has the value to restore. */
function earliestCancelled(cancelled: Fold[], fold: Fold, part: Part): Fold {
  const earlier = cancelled.find(({ number, writers }) => number === fold.writers[part] && part in writers)
  return earlier ? earliestCancelled(cancelled, earlier, part) : fold
}
