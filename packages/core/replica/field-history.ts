import { fingerprint, type JsonObject } from '../model/index.js'
import type { CopyNotes, FieldHistory } from '../storage/index.js'

type History = CopyNotes['history']

/** A form may save without end, and each save replaces a value. */
const MAX_REPLACED = 16

/** The history once this device has replaced the values that these fields have in `before`. */
export function afterOwnChange(
  history: History,
  before: JsonObject,
  fields: string[],
  by: 'set' | 'effect' | 'dropped' | 'unsure',
): History {
  if (fields.length === 0) return history
  const next = new Map(history)
  for (const field of fields) {
    const old = next.get(field)
    const run = old?.by === 'other' ? undefined : old
    const replaced = by === 'unsure' ? [] : [...new Set([...(run?.replaced ?? []), fingerprint(before[field])])]
    // Once this device has set a value, nothing of anyone else's is left in it, whatever follows from it.
    const author = run?.by === 'set' && by !== 'unsure' ? 'set' : by === 'unsure' ? 'effect' : by
    const isUnsure = by === 'unsure' || run?.isUnsure || replaced.length > MAX_REPLACED || undefined
    next.set(field, { by: author, replaced: replaced.slice(-MAX_REPLACED), isUnsure })
  }
  return [...next]
}

/** The history once someone else has changed these fields. */
export function afterForeignChange(history: History, before: JsonObject, after: JsonObject, fields: string[]): History {
  return history?.flatMap(([field, old]): [string, FieldHistory][] => {
    if (!fields.includes(field)) return [[field, old]]
    if (old.by !== 'set' && old.by !== 'other') return []
    // A Row that has the new value was most likely read after this change, not before this device's write.
    const replaced = old.replaced.filter((value) => value !== fingerprint(after[field]))
    return [[field, { by: 'other', replaced, last: old.by === 'other' ? old.last : before[field] }]]
  })
}

export function hasReplaced(history: FieldHistory | undefined, value: unknown): boolean {
  return !!history?.replaced.includes(fingerprint(value))
}
