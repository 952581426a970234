import { valueAt } from './json-path.js'

/**
 * Returns the object under `key`, or else the body itself. A body that has an id is already the row, and a field of
 * that name is then one of its columns.
 */
export function itemUnder(key: string, body: unknown, idField = 'id'): unknown {
  const inner = valueAt(body, key)
  return valueAt(body, idField) === undefined && typeof inner === 'object' && inner !== null ? inner : body
}

/** Returns the array under `key`, or else the body itself, which is the array when paging is off. */
export function listUnder(key: string, body: unknown): unknown {
  const inner = valueAt(body, key)
  return Array.isArray(inner) ? inner : body
}
