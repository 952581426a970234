import { v7 } from 'uuid'

/** A row's local identity. It never changes, not even when the server assigns an id. */
export type Key = string

/** A row's identity on the server. `7` and `'7'` are the same id. */
export type ServerId = string | number

/** Makes a UUID v7. These ids grow with time, so new ones share an index page and a commit writes fewer pages. */
export function newId(): string {
  return v7()
}

/**
 * Whether a value can be used as an id. An unsafe integer cannot, because parsing has rounded it. Nor can `.` or `..`,
 * which a URL resolves to another resource, or a string with a lone surrogate, which a URL and SQLite cannot hold.
 */
export function isServerId(value: unknown): value is ServerId {
  if (typeof value !== 'string') return Number.isSafeInteger(value)
  return !['', '.', '..'].includes(value) && !/\p{Cs}/u.test(value)
}

export function isSameId(one: ServerId | undefined, other: ServerId | undefined): boolean {
  return one !== undefined && other !== undefined && String(one) === String(other)
}

/** The end of an error message about an id that `isServerId` refuses. */
export const NOT_AN_ID = 'is not a usable id. It must be an integer, or a string of whole characters.'
