import type { Operation } from 'holdfast'
import type { StateValue } from 'xstate'
import { pathsOf } from '../chart/chart.js'

/**
 * An operation's state in the outbox item machine. Only the tab that changes an operation gets an event with its exact
 * state, and no tab does after a reload. So the stored fields decide. `lastReported`, the state in the last such event,
 * is used only where they fit several states.
 */
export function stateOf(
  operation: Operation,
  lastReported: StateValue | undefined,
  mayBeSendingElsewhere: boolean,
): StateValue {
  const { status, conflict, blockedBy, nextAttemptAt, attempts, error, progress } = operation
  const [path = ''] = pathsOf(lastReported)
  if (conflict) return { conflict: conflict.reason === 'outcome-unknown' ? 'outcomeUnknown' : conflict.reason }
  if (status === 'waiting-auth') return 'waitingAuth'
  if (status === 'permanent-failure') return 'permanentFailure'
  if (nextAttemptAt !== undefined) {
    // While the device is offline, even a delayed operation has an error, but that error has no HTTP status.
    const isDelayed = attempts === 0 && path !== 'pending.backingOff' && error?.httpStatus === undefined
    return { pending: isDelayed ? 'delayed' : 'backingOff' }
  }
  if (blockedBy) return { pending: 'blocked' }
  if (lastReported && /^pending\.(checking|preparing|sending|handedOver)/.test(path)) return lastReported
  const mayBeInFlight = mayBeSendingElsewhere && (attempts > 0 || !!progress)
  return mayBeInFlight ? 'pending' : { pending: 'ready' }
}

/** The categories of error in which the server itself says that it has not applied a request. */
const REFUSALS = ['rejected', 'auth', 'rate-limited', 'configuration']

/**
 * Whether the server may have applied an operation that it has not confirmed. Only the last attempt's error is known,
 * so the answer is yes if there was an earlier one.
 */
export function mayBeApplied({ status, conflict, attempts, error }: Operation): boolean {
  if (conflict) return conflict.reason === 'outcome-unknown' || (conflict.reason === 'business' && attempts > 1)
  const wasRefused = status === 'waiting-auth' || (!!error && REFUSALS.includes(error.category))
  return attempts > (wasRefused ? 1 : 0)
}
