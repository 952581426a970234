const FIRST_DELAY_MS = 1_000

/** The longest backoff. If a stored retry time is further away than this, the clock has been set back. */
export const MAX_BACKOFF_MS = 60_000

/**
 * The delay after `failures` failures in a row. Its upper limit doubles with each failure, up to `MAX_BACKOFF_MS`.
 * `jitter` (0 to 1) chooses a delay between half of that limit and the whole limit.
 */
export function backoffMs(failures: number, jitter: number): number {
  const ceiling = Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), MAX_BACKOFF_MS)
  return Math.round((ceiling * (1 + jitter)) / 2)
}
