/** Why an attempt failed. */
export type ErrorCategory =
  'network' | 'timeout' | 'server' | 'rate-limited' | 'intercepted' | 'auth' | 'rejected' | 'conflict' | 'configuration'

/** The last failure of an operation. */
export interface AttemptError {
  category: ErrorCategory
  message: string
  httpStatus?: number
  body?: unknown
  /** The server's messages for each field, by the schema's names where the remote can tell. */
  fields?: Record<string, string[]>
}

/**
 * A request is frozen when it is built and stored, so that every retry sends the same bytes. The machine reads only the
 * field below, and keeps the object's other fields unchanged.
 */
export interface FrozenRequest {
  /** How long the server remembers the request's idempotency key. Absent if the request has no key. */
  keyKeptForMs?: number
}

/** The context of the outbox item machine: plain data, so that it can be stored in a table. */
export interface OutboxItem {
  /**
   * What would happen if the server received the request twice without an idempotency key.
   * - `harmless`: nothing more, because the request sets or deletes a value.
   * - `detectable`: it creates a row with a known id, so a read can tell whether the first request arrived.
   * - `harmful`: the write would be applied twice.
   */
  repeat: 'harmless' | 'detectable' | 'harmful'
  /** Whether the remote can search for the row that a create made, with `findCreated`. */
  canLookUp?: boolean
  maxAttempts?: number
  /**
   * Set only for an online-only write: the time until which its caller waits for the request to be sent. It becomes 0
   * when the caller stops waiting.
   */
  attendedUntil?: number

  request?: FrozenRequest
  attempts: number
  /** The number of failures in a row, which determines the backoff delay. */
  failures?: number
  /** The number of failures that the server itself reported. Only these count towards `maxAttempts`. */
  strikes?: number
  /** The number of responses in a row which said that the request's version was stale. */
  rebuffs?: number
  /** How often this request was repeated after a 409, which can mean that the server is still processing it. */
  repeats?: number
  /**
   * The server may have applied an earlier attempt. The write is then called "in doubt". For the current attempt, the
   * state `sending` means the same.
   */
  maybeApplied?: boolean
  /** `maybeApplied` was set only because of a 409, which may also have been an ordinary rejection. */
  onlySuspected?: boolean
  /** When the last attempt ended without an answer. */
  unansweredAt?: number
  /** The user chose to repeat the request although it may have been applied. */
  insisted?: boolean
  /** The start time of the first attempt that may have been applied. The idempotency key's age counts from then. */
  firstAttemptAt?: number
  nextAttemptAt?: number
  /** The sequence number of the operation that this one waits for. */
  blockedBy?: number
  error?: AttemptError
}

/** A failed attempt. The event carries the time and the random number, so that transitions stay pure. */
export interface Setback {
  error: AttemptError
  now: number
  /** Between 0 and 1. */
  jitter: number
  /** The time at which the server's Retry-After header allows the next attempt. */
  retryAt?: number
}

/**
 * Everything that can happen to an operation. The events whose names need explaining are:
 * - `claimed`: the drain has picked the operation, to send it.
 * - `frozen`: the request is built and about to be sent.
 * - `diverged`: the server's copy of the row conflicts with the write.
 * - `released`: the drain gives the operation back without having sent it.
 * - `abandoned`: the attempt was interrupted, for example by a crash.
 * - `withdrawn`: the caller of an online-only write has stopped waiting.
 * - `handedOver`, `recalled`: the request was given to the service worker, or taken back from it.
 * - `continued`: the server has applied the request, and the operation has files left to send.
 * - `unanswered`: the attempt failed, and the server may have applied it.
 * - `deferred`: the attempt failed for a temporary reason, and the server did not apply it.
 * - `rebuffed`: the server answered with a conflict, such as 409 or 412.
 * - `amended`: the write was changed to resolve a conflict or a rejection.
 * - `delayed`: the app has asked to keep the request back for a while.
 * - `folded`: a later edit was merged into this unsent operation.
 */
export type OutboxItemEvent =
  // From the drain
  | { type: 'claimed'; now: number; blockedBy?: number; needsCopy?: boolean }
  | { type: 'frozen'; now: number; request: FrozenRequest }
  | { type: 'diverged'; reason: 'version' | 'deleted' | 'business'; error?: AttemptError }
  /** With `isProof`, the lookup is conclusive: no earlier attempt was applied, and none can be applied later. */
  | { type: 'notFound'; isProof?: boolean; error?: AttemptError }
  | { type: 'checked' | 'released' | 'unblocked' | 'due' | 'authResumed' | 'withdrawn' }
  | ({ type: 'abandoned' } & Setback)
  | { type: 'handedOver' }
  | { type: 'recalled'; repeated: boolean }
  // From the server
  | { type: 'accepted' }
  | { type: 'continued' }
  | { type: 'unauthorized'; error: AttemptError }
  /** With `keepsDoubt`, the refusal says nothing of earlier attempts, as when only one of them was compressed. */
  | { type: 'rejected'; error: AttemptError; keepsDoubt?: boolean }
  | ({ type: 'unanswered' | 'deferred' } & Setback)
  /** With `replayed`, the server marked the answer as the stored result of this idempotency key. */
  | ({ type: 'rebuffed'; reason: 'stale' | 'business'; replayed?: boolean } & Setback)
  // From the user, or the conflict strategy
  | { type: 'retried' | 'amended' | 'folded' | 'discarded' }
  | { type: 'delayed'; until: number }

/** Whether the request can be sent again without the risk that the server applies it twice. */
export function isRepeatable({ repeat, request, firstAttemptAt }: OutboxItem, now: number): boolean {
  if (repeat !== 'harmful') return true
  const age = now - (firstAttemptAt ?? now)
  // A negative age means that the clock has been set back, so the key's real age is unknown.
  return age >= 0 && age < (request?.keyKeptForMs ?? 0)
}
