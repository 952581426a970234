import { isObject } from './is-object.js'

/** RFC 7396 merges objects key by key, so a key that an edit has removed from one must be sent as null. */
export function mergePatch(before: unknown, after: unknown): unknown {
  if (!isObject(before) || !isObject(after)) return after
  return Object.fromEntries(
    Object.keys({ ...before, ...after }).map((key) => [
      key,
      Object.hasOwn(after, key) && after[key] !== undefined ? mergePatch(before[key], after[key]) : null,
    ]),
  )
}
