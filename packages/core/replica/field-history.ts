import { fingerprint, isSameValue, type JsonObject } from '../model/index.js'
import type { CopyNotes, FieldHistory, ReplacedValue } from '../storage/index.js'

type History = CopyNotes['history']

/** Limits the replaced values that are remembered per field, since a form can save any number of times. */
const MAX_REPLACED = 16

/** Why a field's value is this device's own doing. `unsure` means that it probably is. */
type Cause = 'set' | 'effect' | 'dropped' | 'unsure'

/**
 * Records in the history that this device has replaced the values that `fields` have in `before`. `alsoReplaced` holds
 * further values that the same write replaced, from `Change.replaced`.
 */
export function afterOwnChange(
  history: History,
  before: JsonObject,
  fields: string[],
  cause: Cause,
  alsoReplaced: ReplacedValue[] = [],
): History {
  if (fields.length === 0) return history
  const next = new Map(history)
  for (const field of fields) {
    const old = next.get(field)
    if (cause === 'unsure') {
      next.set(field, { by: 'effect', replaced: [], isUnsure: true, overwrittenAt: old?.overwrittenAt })
      continue
    }
    // A pull may have brought this write before its response, so that it was recorded as someone else's. Then the
    // earlier history still applies.
    const isUnbroken = old?.by !== 'other' || isSameValue(old.last, before[field])
    const earlier = isUnbroken ? old : undefined
    const added = [
      ...alsoReplaced.flatMap(([name, value]) => (name === field ? [value] : [])),
      fingerprint(before[field]),
    ]
    const replaced = [...new Set([...(earlier?.replaced ?? []).filter((value) => !added.includes(value)), ...added])]
    next.set(field, {
      by: earlier?.by === 'set' ? 'set' : cause,
      replaced: replaced.slice(-MAX_REPLACED),
      isUnsure: earlier?.isUnsure || replaced.length > MAX_REPLACED || undefined,
      overwrittenAt: old?.overwrittenAt,
    })
  }
  return [...next]
}

/** The history once someone else has changed these fields. It keeps only the fields that this device had set. */
export function afterForeignChange(history: History, before: JsonObject, fields: string[]): History {
  const overwrittenAt = 1 + Math.max(0, ...(history ?? []).map(([, each]) => each.overwrittenAt ?? 0))
  return history?.flatMap(([field, old]): [string, FieldHistory][] => {
    if (!fields.includes(field) || old.by === 'other') return [[field, old]]
    return old.by === 'set'
      ? [[field, { by: 'other', replaced: old.replaced, last: before[field], overwrittenAt }]]
      : []
  })
}

/**
 * Adds the values that `data` has for `fields` to a `Change.replaced` list. An open form may still show one of them.
 */
export function withReplaced(replaced: ReplacedValue[] = [], data: JsonObject, fields: string[]): ReplacedValue[] {
  const added = fields.map((field): ReplacedValue => [field, fingerprint(data[field])])
  return mergeReplaced(replaced, added)
}

/** Joins two lists of replaced values without duplicates, and keeps the latest `MAX_REPLACED` for each field. */
export function mergeReplaced(earlier: ReplacedValue[] = [], later: ReplacedValue[] = []): ReplacedValue[] {
  const byField = new Map<string, string[]>()
  for (const [field, value] of [...earlier, ...later]) {
    byField.set(field, [...(byField.get(field) ?? []).filter((other) => other !== value), value].slice(-MAX_REPLACED))
  }
  return [...byField].flatMap(([field, values]) => values.map((value): ReplacedValue => [field, value]))
}
