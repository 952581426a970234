const FIRST_DELAY_MS = 1_000

/** No backoff is longer, so a stored retry time further away than this means that the clock has gone back. */
export const MAX_BACKOFF_MS = 60_000

/** The delay after `failures` failures in a row: doubling, and spread over its upper half by `jitter` (0 to 1). */
export function backoffMs(failures: number, jitter: number): number {
  const ceiling = Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), MAX_BACKOFF_MS)
  return Math.round((ceiling * (1 + jitter)) / 2)
}
