/*
 * Shows, in a few bytes, that a pass over numbered or offset pages skipped no row.
 *
 * A row is skipped when an earlier row leaves its page between two requests. Suppose that a pass brought N different
 * rows, and that the next pass brings all of them again. Then all N still existed when the first pass read its last
 * page. That page also showed that the list had at most N rows, so the first pass had seen them all.
 *
 * If a pass brought its ids in ascending or descending order, its rows are known to differ, and comparing ids is
 * enough. In any other order a row may have come twice because it was edited, so the timestamps must be equal too.
 */

/** One row of a page. */
export interface TimedRow {
  id: unknown
  timestamp: unknown
}

type Hash = [number, number]

/** The rows that a pass has brought so far, in their order. */
export interface PassDigest {
  count: number
  firstId?: unknown
  last?: TimedRow
  ids: Hash
  idsAndTimes: Hash
  isAscending: boolean
  isDescending: boolean
  /** A page began with rows of the page before it, so `count` is more than the number of different rows. */
  hasRepeats: boolean
}

/** How much of an earlier pass the current one has brought again. */
export interface Comparison {
  count: number
  hash: Hash
}

const EMPTY_HASH: Hash = [0x811c9dc5, 0x9e3779b9]

export const EMPTY_DIGEST: PassDigest = {
  count: 0,
  ids: EMPTY_HASH,
  idsAndTimes: EMPTY_HASH,
  isAscending: true,
  isDescending: true,
  hasRepeats: false,
}

export const NOTHING_COMPARED: Comparison = { count: 0, hash: EMPTY_HASH }

export function digestPage(before: PassDigest, rows: TimedRow[]): PassDigest {
  const digest = { ...before }
  digest.hasRepeats ||= before.count > 0 && rows.some(({ id }) => id === before.last?.id)
  for (const row of rows) {
    if (digest.last) {
      digest.isAscending &&= isLess(digest.last.id, row.id)
      digest.isDescending &&= isLess(row.id, digest.last.id)
    } else digest.firstId = row.id
    digest.ids = hashed(digest.ids, [row.id])
    digest.idsAndTimes = hashed(digest.idsAndTimes, [row.id, row.timestamp])
    digest.last = row
    digest.count++
  }
  return digest
}

/** Rows before and after those of the earlier pass are passed over, since new rows usually join a list at one end. */
export function comparePage(earlier: PassDigest, before: Comparison, rows: TimedRow[]): Comparison {
  let { count, hash } = before
  for (const { id, timestamp } of rows) {
    if (count === earlier.count || (count === 0 && id !== earlier.firstId)) continue
    hash = hashed(hash, isInOrder(earlier) ? [id] : [id, timestamp])
    count++
  }
  return { count, hash }
}

/** Whether the comparison shows that the earlier pass skipped nothing. */
export function provesComplete(earlier: PassDigest, { count, hash }: Comparison): boolean {
  const expected = isInOrder(earlier) ? earlier.ids : earlier.idsAndTimes
  return !earlier.hasRepeats && count === earlier.count && String(hash) === String(expected)
}

/** A short text that is equal for two pages with the same rows. */
export function hashOfPage(rows: TimedRow[]): string {
  return String(hashed(EMPTY_HASH, rows))
}

function isInOrder({ isAscending, isDescending }: PassDigest): boolean {
  return isAscending || isDescending
}

function isLess(one: unknown, other: unknown): boolean {
  return typeof one === typeof other && (one as string | number) < (other as string | number)
}

/** Adds a value to a 64-bit hash. It is not cryptographic, since it only has to detect accidental differences. */
function hashed([low, high]: Hash, value: unknown): Hash {
  const text = JSON.stringify(value)
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193)
    high = Math.imul(high ^ (high >>> 15) ^ low, 0x85ebca6b)
  }
  return [low, high]
}
