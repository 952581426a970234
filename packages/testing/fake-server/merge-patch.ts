import { isFields, type ServerRequest } from './messages.js'
import type { Fields } from './table.js'

export function isMergePatch({ headers }: ServerRequest): boolean {
  return /^application\/merge-patch\+json\s*(;|$)/i.test(headers['content-type'] ?? '')
}

/** Applies a patch as RFC 7396 says: null removes a key, objects are merged, and anything else replaces. */
export function mergePatch(target: unknown, patch: Fields): Fields {
  const merged = new Map(Object.entries(isFields(target) ? target : {}))
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) merged.delete(name)
    else merged.set(name, isFields(value) ? mergePatch(merged.get(name), value) : value)
  }
  return Object.fromEntries(merged)
}
