import { assertEvent, assign, setup } from 'xstate'
import { backoffMs } from './backoff.js'
import { isRepeatable, type OutboxItem, type OutboxItemEvent, type Setback } from './outbox-item-facts.js'

const MAX_REBUFFS = 4
const MAX_REPEATS = 4

/** Statuses that judge the request itself, so that a server which had applied it would have replayed its answer. */
const VERDICTS_ON_CONTENT = [400, 402, 422]

interface Step {
  context: OutboxItem
  event: OutboxItemEvent
}

function nowOf(event: OutboxItemEvent): number {
  assertEvent(event, ['claimed', 'frozen', 'abandoned', 'unanswered', 'deferred', 'rebuffed'])
  return event.now
}

function setbackOf(event: OutboxItemEvent): Setback {
  assertEvent(event, ['abandoned', 'unanswered', 'deferred', 'rebuffed'])
  return event
}

/** Being offline, behind a login page or in a race with another writer is never the operation's fault. */
function strikesAfter({ context, event }: Step): number {
  const { httpStatus, category } = setbackOf(event).error
  const counts = event.type !== 'rebuffed' && httpStatus !== undefined && category !== 'intercepted'
  return (context.strikes ?? 0) + Number(counts)
}

const isKeyed = ({ request }: OutboxItem): boolean => request?.keyKeptForMs !== undefined
const couldHappenTwice = ({ maybeApplied, repeat }: OutboxItem): boolean => !!maybeApplied && repeat === 'harmful'
const isOnlineOnly = ({ attendedUntil }: OutboxItem): boolean => attendedUntil !== undefined
const cannotRepeat = ({ context, event }: Step): boolean => !isRepeatable(context, nowOf(event))
const mustNotResend = (step: Step): boolean =>
  !!step.context.maybeApplied && !step.context.insisted && cannotRepeat(step)
const isStale = ({ event }: Step): boolean => event.type === 'rebuffed' && event.reason === 'stale'
const mayRebuffAgain = ({ rebuffs = 0 }: OutboxItem): boolean => rebuffs < MAX_REBUFFS
const isReplay = ({ event }: Step): boolean => event.type === 'rebuffed' && !!event.replayed
const NO_DOUBT = { maybeApplied: undefined, onlySuspected: undefined, unansweredAt: undefined }

/**
 * A server answers 409 while an earlier delivery of the same key is still running. A browser or a proxy may have made
 * that delivery without telling us, so for a create or an action even the first attempt is suspect.
 */
function firstMayStillRun(step: Step): boolean {
  const { context, event } = step
  const mayBeRepeat = !!context.maybeApplied || context.repeat !== 'harmless'
  const isKeyInUse = setbackOf(event).error.httpStatus === 409 && isKeyed(context) && !isReplay(step)
  return isKeyInUse && mayBeRepeat && (context.repeats ?? 0) < MAX_REPEATS
}

/** An online-only write fails instead of backing off, unless its caller is waiting out such a 409. */
function cannotWait(context: OutboxItem): boolean {
  const { attendedUntil, maybeApplied, error } = context
  const awaitsFirstDelivery = attendedUntil !== 0 && !!maybeApplied && error?.category === 'conflict'
  return isOnlineOnly(context) && !awaitsFirstDelivery
}

/** The guards and actions that the outbox item machine is written in. */
export const outboxItemRules = setup({
  types: { context: {} as OutboxItem, events: {} as OutboxItemEvent, input: {} as OutboxItem },
  guards: {
    waitsForAnother: ({ event }) => event.type === 'claimed' && event.blockedBy !== undefined,
    isUnattended: ({ context, event }) => nowOf(event) > (context.attendedUntil ?? Number.POSITIVE_INFINITY),
    mustReadFirst: (step) =>
      (step.event.type === 'claimed' && !!step.event.needsCopy) ||
      (!!step.context.maybeApplied && step.context.repeat === 'detectable') ||
      (mustNotResend(step) && !!step.context.canLookUp),
    mustNotResend,
    cannotRepeat,
    canOnlyLookUp: (step) => cannotRepeat(step) && !!step.context.canLookUp,
    isExhausted: (step) => strikesAfter(step) >= (step.context.maxAttempts ?? Number.POSITIVE_INFINITY),
    firstMayStillRun,
    mayHaveCausedIt: (step) =>
      isStale(step) &&
      !isReplay(step) &&
      couldHappenTwice(step.context) &&
      (!step.context.onlySuspected || isOnlineOnly(step.context)),
    isProvedAbsent: ({ event }) => event.type === 'notFound' && !!event.isProof,
    isStale,
    isContended: (step) => isStale(step) && !mayRebuffAgain(step.context),
    wasDeleted: ({ event }) => event.type === 'diverged' && event.reason === 'deleted',
    wasNotStale: ({ event }) => event.type === 'diverged' && event.reason === 'business',
    wasRepeated: ({ event }) => event.type === 'recalled' && event.repeated,
    isWithdrawn: ({ context }) => context.attendedUntil === 0,
    neverAttempted: ({ context }) => context.attempts === 0 && !context.maybeApplied,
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
    keepReason: assign({ error: ({ event, context }) => ('error' in event && event.error) || context.error }),
    forgetReason: assign({ error: undefined }),
    forgetOtherReason: assign({
      error: ({ context: { error }, event }) =>
        ('error' in event && event.error) || (error?.category === 'conflict' ? error : undefined),
    }),
    doubt: assign(({ context, event }) => ({
      maybeApplied: true,
      onlySuspected: undefined,
      insisted: undefined,
      unansweredAt: 'now' in event ? event.now : context.unansweredAt,
    })),
    suspect: assign(({ context }) => ({
      maybeApplied: true,
      onlySuspected: context.maybeApplied ? context.onlySuspected : true,
      repeats: (context.repeats ?? 0) + 1,
    })),
    dispelDoubt: assign(NO_DOUBT),
    dispelSuspicion: assign(({ context }) => (context.onlySuspected ? NO_DOUBT : {})),
    dispelDoubtIfReplayed: assign((step) => (isReplay(step) && isKeyed(step.context) ? NO_DOUBT : {})),
    // A server also answers 422 when a key comes back with other bytes, and that says nothing of the first attempt.
    dispelDoubtIfJudged: assign(({ context, event }) => {
      assertEvent(event, 'rejected')
      const isJudged = isKeyed(context) && VERDICTS_ON_CONTENT.includes(event.error.httpStatus ?? 0)
      return isJudged && !event.otherBytes ? NO_DOUBT : {}
    }),
    countRebuff: assign({ rebuffs: ({ context }) => (context.rebuffs ?? 0) + 1 }),
    scheduleRetry: assign((step) => {
      const { now, jitter, retryAt } = setbackOf(step.event)
      const failures = (step.context.failures ?? 0) + 1
      return { failures, strikes: strikesAfter(step), nextAttemptAt: retryAt ?? now + backoffMs(failures, jitter) }
    }),
    unschedule: assign({ nextAttemptAt: undefined }),
    thaw: assign({ request: undefined }),
    // A server may replay its refusal for the old key; but while the old request may have been applied, it must stay.
    thawUnlessInDoubt: assign({ request: ({ context }) => (context.maybeApplied ? context.request : undefined) }),
    startOver: assign({
      attempts: 0,
      failures: undefined,
      strikes: undefined,
      rebuffs: undefined,
      repeats: undefined,
      error: undefined,
    }),
    insist: assign({ insisted: true }),
    withdraw: assign({ attendedUntil: 0 }),
  },
})
