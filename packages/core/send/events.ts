import type { OutboxItemEvent } from 'holdfast/machines'
import { type Failure, isReplayed } from '../http/index.js'

/** What a failed request means to the outbox item machine. */
export function eventOfFailure({ verdict, error, retryAt, answer, keepsDoubt }: Failure, now: number): OutboxItemEvent {
  const setback = { error, now, retryAt, jitter: Math.random() }
  switch (verdict) {
    case 'auth':
      return { type: 'unauthorized', error }
    case 'retry':
      return { type: 'deferred', ...setback }
    case 'unknown':
      return { type: 'unanswered', ...setback }
    case 'aborted':
      return { type: 'abandoned', ...setback }
    case 'version-conflict':
    case 'gone':
      return { type: 'rebuffed', reason: 'stale', replayed: isReplayed(answer), ...setback }
    case 'business-conflict':
      return { type: 'rebuffed', reason: 'business', replayed: isReplayed(answer), ...setback }
    case 'rejected':
    case 'cursor-expired':
      // An error page comes from a proxy or the web framework, before the idempotency key is looked up. So it does not
      // show whether an earlier attempt was applied.
      return { type: 'rejected', error, keepsDoubt: keepsDoubt || answer?.isPage }
  }
}

/** The event for a request whose sender stopped before the response arrived. */
export function abandoned(now: number): OutboxItemEvent {
  return eventOfFailure(
    { verdict: 'aborted', error: { category: 'network', message: 'The app closed before the answer came.' } },
    now,
  )
}

/** The event for a failed read. A read changes nothing, so it is never in doubt and never in conflict. */
export function eventOfRead(failure: Failure, now: number): OutboxItemEvent {
  const { verdict } = failure
  if (verdict === 'retry' || verdict === 'unknown') return eventOfFailure({ ...failure, verdict: 'retry' }, now)
  return eventOfFailure(
    verdict === 'auth' || verdict === 'aborted' ? failure : { ...failure, verdict: 'rejected' },
    now,
  )
}
