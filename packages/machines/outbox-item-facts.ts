/** Why an attempt failed. */
export type ErrorCategory =
  'network' | 'timeout' | 'server' | 'rate-limited' | 'intercepted' | 'auth' | 'rejected' | 'conflict' | 'configuration'

/** The last failure of an operation. */
export interface AttemptError {
  category: ErrorCategory
  message: string
  httpStatus?: number
  body?: unknown
}

/** What the machine knows of a frozen request. It keeps whatever else the object holds. */
export interface FrozenRequest {
  /** How long the server remembers the request's idempotency key. Absent if it carries none. */
  keyKeptForMs?: number
}

/** The context of the outbox item machine: plain data, so that it can be stored in a table. */
export interface OutboxItem {
  /**
   * What a second delivery would do without an idempotency key. `harmless`: it sets or deletes a value.
   * `detectable`: it creates a row under a known id, which a read can find. `harmful`: it would happen twice.
   */
  repeat: 'harmless' | 'detectable' | 'harmful'
  /** The remote can search for the row that a create made. */
  canLookUp?: boolean
  maxAttempts?: number
  /** Set for an online-only write: until when its caller waits for it to leave, and 0 once it has stopped waiting. */
  attendedUntil?: number

  request?: FrozenRequest
  attempts: number
  /** Failures in a row, which set the backoff. */
  failures?: number
  /** Failures that the server itself reported, which count towards `maxAttempts`. */
  strikes?: number
  /** Answers in a row that called the request's version stale. */
  rebuffs?: number
  /** How often this request was repeated after a 409, in case an earlier delivery of it was still running. */
  repeats?: number
  /** An earlier attempt may have reached the server. For the current attempt, the state `sending` says the same. */
  maybeApplied?: boolean
  /** The only reason for `maybeApplied` is a 409, which may as well be a plain refusal. */
  onlySuspected?: boolean
  /** When the last attempt ended without an answer. */
  unansweredAt?: number
  /** The user chose to repeat the request although it may have been applied. */
  insisted?: boolean
  /** When the first attempt that may have been applied began: the start of its key's life. */
  firstAttemptAt?: number
  nextAttemptAt?: number
  /** The sequence number of the operation that this one waits for. */
  blockedBy?: number
  error?: AttemptError
}

/** A failed attempt. Time and chance come in with the event, so that transitions stay pure. */
export interface Setback {
  error: AttemptError
  now: number
  /** Between 0 and 1. */
  jitter: number
  /** The server's Retry-After. */
  retryAt?: number
}

/** Everything that can happen to an operation. */
export type OutboxItemEvent =
  // From the drain
  | { type: 'claimed'; now: number; blockedBy?: number; needsCopy?: boolean }
  | { type: 'frozen'; now: number; request: FrozenRequest }
  | { type: 'diverged'; reason: 'version' | 'deleted' | 'business'; error?: AttemptError }
  /** With `isProof`, the lookup is conclusive: no earlier attempt was applied, and none still can be. */
  | { type: 'notFound'; isProof?: boolean; error?: AttemptError }
  | { type: 'checked' | 'released' | 'unblocked' | 'due' | 'authResumed' | 'withdrawn' }
  | ({ type: 'abandoned' } & Setback)
  | { type: 'handedOver' }
  | { type: 'recalled'; repeated: boolean }
  // From the server
  | { type: 'accepted' }
  | { type: 'unauthorized'; error: AttemptError }
  /** With `otherBytes`, this attempt may have differed from the earlier ones, as when only one was compressed. */
  | { type: 'rejected'; error: AttemptError; otherBytes?: boolean }
  | ({ type: 'unanswered' | 'deferred' } & Setback)
  /** With `replayed`, the server marked the answer as the stored result of this idempotency key. */
  | ({ type: 'rebuffed'; reason: 'stale' | 'business'; replayed?: boolean } & Setback)
  // From the user, or the conflict strategy
  | { type: 'retried' | 'amended' | 'folded' | 'discarded' }

/** Whether the request can go out once more without the risk of a second effect. */
export function isRepeatable({ repeat, request, firstAttemptAt }: OutboxItem, now: number): boolean {
  if (repeat !== 'harmful') return true
  const age = now - (firstAttemptAt ?? now)
  // After the clock has gone back, the key's real age is unknown.
  return age >= 0 && age < (request?.keyKeptForMs ?? 0)
}
