import { v7 } from 'uuid'

/** A row's local identity. It never changes, not even when the server assigns an id. */
export type Key = string

/** A row's identity on the server. `7` and `'7'` are the same id. */
export type ServerId = string | number

/** Ids that grow with time land on one page of an index, so a commit writes fewer pages. */
export function newId(): string {
  return v7()
}

/**
 * A larger integer has been rounded by parsing. A URL would resolve `.` and `..` to another resource. Half of a
 * surrogate pair has no form in UTF-8, so neither a URL nor SQLite can hold it.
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
