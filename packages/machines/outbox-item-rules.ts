import { assertEvent, assign, setup } from 'xstate'
import { backoffMs } from './backoff.js'
import { isRepeatable, type OutboxItem, type OutboxItemEvent, type Setback } from './outbox-item-facts.js'

const MAX_STALE_RETRIES = 4
const MAX_KEY_IN_USE_RETRIES = 4

/**
 * Statuses that reject the content of a request. If the server had applied an earlier attempt with the same idempotency
 * key, it would have replayed that response instead. So these show that no attempt was applied.
 */
const CONTENT_REJECTIONS = [400, 402, 422]

interface TransitionArgs {
  context: OutboxItem
  event: OutboxItemEvent
}

function nowOf(event: OutboxItemEvent): number {
  assertEvent(event, ['claimed', 'frozen', 'abandoned', 'unanswered', 'deferred', 'rebuffed'])
  return event.now
}

function failureOf(event: OutboxItemEvent): Setback {
  assertEvent(event, ['abandoned', 'unanswered', 'deferred', 'rebuffed'])
  return event
}

/**
 * The value of `strikes` after this failure. Being offline, getting a login page and losing a race with another writer
 * do not count, because the operation did not cause them.
 */
function strikesAfter({ context, event }: TransitionArgs): number {
  const { httpStatus, category } = failureOf(event).error
  const counts = event.type !== 'rebuffed' && httpStatus !== undefined && category !== 'intercepted'
  return (context.strikes ?? 0) + Number(counts)
}

const isKeyed = ({ request }: OutboxItem): boolean => request?.keyKeptForMs !== undefined
const couldHappenTwice = ({ maybeApplied, repeat }: OutboxItem): boolean => !!maybeApplied && repeat === 'harmful'
const isOnlineOnly = ({ attendedUntil }: OutboxItem): boolean => attendedUntil !== undefined
const cannotRepeat = ({ context, event }: TransitionArgs): boolean => !isRepeatable(context, nowOf(event))
const mustNotResend = (args: TransitionArgs): boolean =>
  !!args.context.maybeApplied && !args.context.insisted && cannotRepeat(args)
const isStale = ({ event }: TransitionArgs): boolean => event.type === 'rebuffed' && event.reason === 'stale'
const hasStaleRetriesLeft = ({ rebuffs = 0 }: OutboxItem): boolean => rebuffs < MAX_STALE_RETRIES
const isReplay = ({ event }: TransitionArgs): boolean => event.type === 'rebuffed' && !!event.replayed
const NOT_APPLIED = { maybeApplied: undefined, onlySuspected: undefined, unansweredAt: undefined }

/**
 * Whether a 409 may mean that the server is still processing an earlier request with the same idempotency key. A
 * browser or a proxy can resend a request without telling the client. So for a create or an action, this is possible
 * even on the first attempt.
 */
function firstMayStillRun(args: TransitionArgs): boolean {
  const { context, event } = args
  const mayBeRepeat = !!context.maybeApplied || context.repeat !== 'harmless'
  const isKeyInUse = failureOf(event).error.httpStatus === 409 && isKeyed(context) && !isReplay(args)
  return isKeyInUse && mayBeRepeat && (context.repeats ?? 0) < MAX_KEY_IN_USE_RETRIES
}

/**
 * Whether the write must fail instead of backing off. That is true for an online-only write, except while its caller
 * waits for the retry after a 409 (see `firstMayStillRun`).
 */
function cannotWait(context: OutboxItem): boolean {
  const { attendedUntil, maybeApplied, error } = context
  const awaitsFirstDelivery = attendedUntil !== 0 && !!maybeApplied && error?.category === 'conflict'
  return isOnlineOnly(context) && !awaitsFirstDelivery
}

/** The guards and actions of the outbox item machine. */
export const outboxItemRules = setup({
  types: { context: {} as OutboxItem, events: {} as OutboxItemEvent, input: {} as OutboxItem },
  guards: {
    waitsForAnother: ({ event }) => event.type === 'claimed' && event.blockedBy !== undefined,
    /** The caller of an online-only write is no longer waiting for it. */
    isUnattended: ({ context, event }) => nowOf(event) > (context.attendedUntil ?? Number.POSITIVE_INFINITY),
    /** A read must come first: to get the server's copy, or to learn whether an earlier create was applied. */
    mustReadFirst: (args) =>
      (args.event.type === 'claimed' && !!args.event.needsCopy) ||
      (!!args.context.maybeApplied && args.context.repeat === 'detectable') ||
      (mustNotResend(args) && !!args.context.canLookUp),
    mustNotResend,
    cannotRepeat,
    canOnlyLookUp: (args) => cannotRepeat(args) && !!args.context.canLookUp,
    isExhausted: (args) => strikesAfter(args) >= (args.context.maxAttempts ?? Number.POSITIVE_INFINITY),
    firstMayStillRun,
    /** The version is stale, and an earlier attempt of this same write may be what changed it. */
    mayHaveCausedIt: (args) =>
      isStale(args) &&
      !isReplay(args) &&
      couldHappenTwice(args.context) &&
      (!args.context.onlySuspected || isOnlineOnly(args.context)),
    isProvedAbsent: ({ event }) => event.type === 'notFound' && !!event.isProof,
    isStale,
    /** The version was stale too many times in a row, so back off instead of retrying immediately. */
    isContended: (args) => isStale(args) && !hasStaleRetriesLeft(args.context),
    wasDeleted: ({ event }) => event.type === 'diverged' && event.reason === 'deleted',
    /** The server reported a conflict although the row's version has not changed, so it is a business conflict. */
    wasNotStale: ({ event }) => event.type === 'diverged' && event.reason === 'business',
    wasRepeated: ({ event }) => event.type === 'recalled' && event.repeated,
    isWithdrawn: ({ context }) => context.attendedUntil === 0,
    neverAttempted: ({ context }) => context.attempts === 0 && !context.maybeApplied,
    /** The write may be amended, unless an earlier attempt may have been applied and a new one would repeat it. */
    mayChange: ({ context }) => !couldHappenTwice(context) || !!context.onlySuspected,
    isOnlineOnly: ({ context }) => isOnlineOnly(context),
    isOnlineOnlyInDoubt: ({ context }) => isOnlineOnly(context) && !!context.maybeApplied,
    cannotWait: ({ context }) => cannotWait(context),
    cannotWaitInDoubt: ({ context }) => cannotWait(context) && !!context.maybeApplied,
  },
  actions: {
    block: assign({ blockedBy: ({ event }) => (event.type === 'claimed' ? event.blockedBy : undefined) }),
    unblock: assign({ blockedBy: undefined }),
    beginAttempt: assign(({ context, event }) => {
      assertEvent(event, 'frozen')
      const firstAttemptAt = context.maybeApplied ? context.firstAttemptAt : event.now
      const repeats = context.request ? context.repeats : undefined
      return { request: event.request, attempts: context.attempts + 1, firstAttemptAt, repeats }
    }),
    undoAttempt: assign(({ context: { attempts, request, maybeApplied } }) => ({
      attempts: attempts - 1,
      request: attempts > 1 || maybeApplied ? request : undefined,
    })),
    /** Stores the event's error, if it has one. */
    keepReason: assign({ error: ({ event, context }) => ('error' in event && event.error) || context.error }),
    forgetReason: assign({ error: undefined }),
    /** Stores the event's error. If it has none, keeps the stored error only if that is a conflict. */
    forgetOtherReason: assign({
      error: ({ context: { error }, event }) =>
        ('error' in event && event.error) || (error?.category === 'conflict' ? error : undefined),
    }),
    /** Records that the server may have applied the attempt that just ended. */
    doubt: assign(({ context, event }) => ({
      maybeApplied: true,
      onlySuspected: undefined,
      insisted: undefined,
      unansweredAt: 'now' in event ? event.now : context.unansweredAt,
    })),
    /** Records a 409 that may mean that the server is still processing the same request. */
    suspect: assign(({ context }) => ({
      maybeApplied: true,
      onlySuspected: context.maybeApplied ? context.onlySuspected : true,
      repeats: (context.repeats ?? 0) + 1,
    })),
    /** Records that the server has applied none of the attempts. */
    dispelDoubt: assign(NOT_APPLIED),
    /** Clears `maybeApplied` if only a 409 had set it. */
    dispelSuspicion: assign(({ context }) => (context.onlySuspected ? NOT_APPLIED : {})),
    dispelDoubtIfReplayed: assign((args) => (isReplay(args) && isKeyed(args.context) ? NOT_APPLIED : {})),
    // A server also answers 422 when an idempotency key is reused with a different body. That says nothing about the
    // first attempt, so `maybeApplied` stays if `keepsDoubt` is set.
    dispelDoubtIfJudged: assign(({ context, event }) => {
      assertEvent(event, 'rejected')
      const isContentRejected = isKeyed(context) && CONTENT_REJECTIONS.includes(event.error.httpStatus ?? 0)
      return isContentRejected && !event.keepsDoubt ? NOT_APPLIED : {}
    }),
    countRebuff: assign({ rebuffs: ({ context }) => (context.rebuffs ?? 0) + 1 }),
    scheduleRetry: assign((args) => {
      const { now, jitter, retryAt } = failureOf(args.event)
      const failures = (args.context.failures ?? 0) + 1
      return { failures, strikes: strikesAfter(args), nextAttemptAt: retryAt ?? now + backoffMs(failures, jitter) }
    }),
    delay: assign({ nextAttemptAt: ({ event }) => (event.type === 'delayed' ? event.until : undefined) }),
    unschedule: assign({ nextAttemptAt: undefined }),
    /** Drops the frozen request, so that the next attempt builds a new one, with a new idempotency key. */
    thaw: assign({ request: undefined }),
    // A retry needs a new idempotency key, because the server may replay its rejection for the old one. But if the old
    // request may have been applied, keep it, so that the write cannot be applied twice.
    thawUnlessInDoubt: assign({ request: ({ context }) => (context.maybeApplied ? context.request : undefined) }),
    startOver: assign({
      attempts: 0,
      failures: undefined,
      strikes: undefined,
      rebuffs: undefined,
      repeats: undefined,
      error: undefined,
    }),
    /** Records that the user chose to send the request again, although it may have been applied. */
    insist: assign({ insisted: true }),
    stopInsisting: assign({ insisted: undefined }),
    withdraw: assign({ attendedUntil: 0 }),
  },
})
