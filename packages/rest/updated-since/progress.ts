/*
 * The state of an `updatedSince` feed, which is stored as its cursor.
 *
 * The invariant is that every change stamped at or before `since` has been received. A pass asks for all rows stamped
 * after `since`. Once a pass is known to be complete, `since` moves up to the time at which it began, less the overlap.
 * A row that changes during a pass may be missed by it, but then has a later timestamp, so the next pass brings it.
 */
import { type ListPage, type Pass, positionOf, withPage } from './pass.js'
import { type PassDigest, provesComplete } from './pass-digest.js'
import { type Moment, observe, type ServerClock, timeAt } from './server-clock.js'

export interface Progress {
  /** The item's field that the times come from. A cursor that was made for another field is not used. */
  field: string
  /** A whole second, in milliseconds. Without it, a pass lists everything. */
  since?: number
  clock?: ServerClock
  /** The pass that is under way. */
  pass?: Pass
  /** The last pass with the same `since`, if its pages may have shifted. */
  earlier?: { digest: PassDigest; ended: Moment }
  /** How many passes the current pull has ended. It is 0 between pulls. */
  passes: number
}

export interface Rules {
  overlapMs: number
  canShift: boolean
}

/** A pull stops after this many passes, even if none was shown to be complete. The next pull then tries again. */
const MAX_PASSES = 3
const SECOND_MS = 1000

/** A cursor from another kind of feed, as after an update of the app, starts this one from its beginning. */
export function progressOf(cursor: string | undefined, field: string): Progress {
  try {
    const stored = JSON.parse(cursor ?? '')
    if (stored.field === field && typeof stored.passes === 'number') return stored
  } catch {
    // There is no cursor, or it is not JSON.
  }
  return { field, passes: 0 }
}

/** Whether the current pull needs another request. */
export function hasMore({ pass, passes }: Progress): boolean {
  return !!pass || passes > 0
}

export function isLastPass({ passes }: Progress): boolean {
  return passes + 1 >= MAX_PASSES
}

/** Ends the current pass without moving `since`, and starts another if the pull may still make one. */
export function withAnotherPass(progress: Progress): Progress {
  return { ...progress, pass: undefined, passes: isLastPass(progress) ? 0 : progress.passes + 1 }
}

/** `date` is the response's Date header. */
export function afterPage(before: Progress, page: ListPage, date: number | undefined, rules: Rules): Progress {
  const timestamps = page.rows.map(({ timestamp }) => timestamp)
  const clock = observe(before.clock, timestamps, date)
  const now = { newest: clock?.newest, date }
  const pass = withPage(before.pass, page, now, before.earlier?.digest)
  const progress = { ...before, clock, pass }
  return positionOf(pass).cursor === undefined ? afterPass(progress, pass, now, rules) : progress
}

function afterPass(progress: Progress, pass: Pass, ended: Moment, { overlapMs, canShift }: Rules): Progress {
  if (pass.pages === 1 || !canShift) {
    const next = completeAt({ ...progress, earlier: undefined }, pass.began, overlapMs)
    // Rows may have changed behind a pass of several pages. One more pass fetches them, and is usually short.
    const catchesUp = pass.pages > 1 && progress.passes === 0 && next.since !== progress.since
    return catchesUp ? withAnotherPass(next) : next
  }

  const { earlier, passes } = progress
  const remembered = { ...progress, earlier: { digest: pass.digest, ended } }
  // A comparison with a pass of an earlier pull says nothing about the rows that have joined the list since then.
  const isRecent = passes > 0 || earlier?.digest.count === pass.digest.count
  const isProved = earlier && isRecent && provesComplete(earlier.digest, pass.comparison)
  // The earlier pass had all the rows that existed when it ended, and this pass has fetched each of them since then.
  return isProved ? completeAt(remembered, earlier.ended, overlapMs) : withAnotherPass(remembered)
}

/** Ends the pull, and records that all changes which were visible at `moment` have been received. */
function completeAt(progress: Progress, moment: Moment, overlapMs: number): Progress {
  const { clock, since: before = 0 } = progress
  const ended = { ...progress, pass: undefined, passes: 0 }
  if (!clock) return ended
  // The filter may mean "after" and not "at or after", so `since` stays below a time that more rows may still share.
  const safe = wholeSecond(timeAt(clock, moment) - overlapMs - 1)
  // Moving further than just past the newest row would save nothing, and would rely on the Date header alone.
  const since = Math.min(safe, wholeSecond(clock.newest) + SECOND_MS)
  return since > before ? { ...ended, since, earlier: undefined } : ended
}

function wholeSecond(ms: number): number {
  return Math.floor(ms / SECOND_MS) * SECOND_MS
}
