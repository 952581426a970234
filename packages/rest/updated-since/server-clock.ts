import { parseTimestamp, type Timestamp } from './timestamps.js'

/**
 * What is known of the clock that stamps the server's rows. The Date header may come from another clock, so it is used
 * only to measure how much time has passed, and to limit a timestamp that lies in the future.
 */
export interface ServerClock {
  /** The latest timestamp seen so far, in milliseconds. The clock has surely reached it. */
  newest: number
  /** That timestamp as it came, to copy its form. */
  example: Timestamp
  /** The Date header of a response at which the clock had reached `newest`. */
  seenAt?: number
}

/**
 * A Date header is written after the query has run, so the time between two headers may be too long by up to this much.
 */
const DATE_ERROR_MS = 60_000

/** Learns from the timestamps of one response. `date` is its Date header, if it has one that the page may read. */
export function observe(
  known: ServerClock | undefined,
  timestamps: unknown[],
  date: number | undefined,
): ServerClock | undefined {
  let clock = known && { ...known, seenAt: known.seenAt ?? date }
  for (const timestamp of timestamps) {
    const time = parseTimestamp(timestamp)
    if (!time) continue
    // One row that is dated next year would otherwise hide all changes until then.
    const newest = time.hasZone && date !== undefined ? Math.min(time.ms, date) : time.ms
    if (!clock || newest > clock.newest) clock = { newest, example: timestamp as Timestamp, seenAt: date }
  }
  return clock
}

/** What one response tells of the server's time. */
export interface Moment {
  /** The clock's `newest` just after that response. */
  newest?: number
  date?: number
}

/** The latest time that the server's clock had surely reached at that moment. */
export function timeAt({ newest, seenAt }: ServerClock, moment: Moment): number {
  const byDate = seenAt === undefined || moment.date === undefined ? 0 : newest + moment.date - seenAt - DATE_ERROR_MS
  return Math.max(moment.newest ?? 0, byDate)
}
