import type { AttemptError, OutboxItem, OutboxItemEvent } from './index.js'

export const KEY_LIFE_MS = 1_000_000

const error = (category: AttemptError['category'], httpStatus?: number) => ({
  error: { category, httpStatus, message: `${category} ${httpStatus}` },
})

/** The event that the drain sends to the machine for each result of a request. */
export function results(now = 0) {
  const setback = { now, jitter: 1 }
  return {
    ok: { type: 'accepted' },
    noAnswer: { type: 'unanswered', ...setback, ...error('network') },
    loginPage: { type: 'unanswered', ...setback, ...error('intercepted', 302) },
    crash: { type: 'abandoned', ...setback, ...error('network') },
    401: { type: 'unauthorized', ...error('auth', 401) },
    403: { type: 'rejected', ...error('rejected', 403) },
    409: { type: 'rebuffed', reason: 'business', ...setback, ...error('conflict', 409) },
    412: { type: 'rebuffed', reason: 'stale', ...setback, ...error('conflict', 412) },
    422: { type: 'rejected', ...error('rejected', 422) },
    429: { type: 'deferred', ...setback, retryAt: now + 30_000, ...error('rate-limited', 429) },
    500: { type: 'unanswered', ...setback, ...error('server', 500) },
    503: { type: 'deferred', ...setback, ...error('server', 503) },
  } satisfies Record<string, OutboxItemEvent>
}

/** A kind of write: the machine's input for it, and whether its requests have an idempotency key. */
export interface Kind extends Omit<OutboxItem, 'attempts'> {
  keyed?: boolean
}

export const KINDS = {
  update: { repeat: 'harmless' },
  createWithClientId: { repeat: 'detectable' },
  keyedPost: { repeat: 'harmful', keyed: true },
  plainPost: { repeat: 'harmful' },
  searchablePost: { repeat: 'harmful', canLookUp: true },
  payment: { repeat: 'harmful', keyed: true, attendedUntil: 30_000 },
} satisfies Record<string, Kind>

/** Builds the `frozen` event as the drain does: with a new request only if the machine has none stored. */
export function frozen({ keyed }: Kind, { request }: OutboxItem, now: number): OutboxItemEvent {
  return { type: 'frozen', now, request: request ?? (keyed ? { keyKeptForMs: KEY_LIFE_MS } : {}) }
}
