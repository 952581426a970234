import { assertEvent, assign, setup } from 'xstate'
import { backoffMs } from './backoff.js'
import { isRepeatable, type OutboxItem, type OutboxItemEvent, type Setback } from './outbox-item-facts.js'

const MAX_REBUFFS = 4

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
    firstMayStillRun: ({ context, event }) =>
      setbackOf(event).error.httpStatus === 409 &&
      !!context.maybeApplied &&
      isKeyed(context) &&
      mayRebuffAgain(context),
    mayHaveCausedIt: (step) => isStale(step) && couldHappenTwice(step.context),
    isStale,
    isContended: (step) => isStale(step) && !mayRebuffAgain(step.context),
    wasDeleted: ({ event }) => event.type === 'diverged' && event.reason === 'deleted',
    wasNotStale: ({ event }) => event.type === 'diverged' && event.reason === 'business',
    wasRepeated: ({ event }) => event.type === 'recalled' && event.repeated,
    isWithdrawn: ({ context }) => context.attendedUntil === 0,
    neverAttempted: ({ context }) => context.attempts === 0 && !context.maybeApplied,
    mayChange: ({ context }) => !couldHappenTwice(context),
    isOnlineOnly: ({ context }) => isOnlineOnly(context),
    isOnlineOnlyInDoubt: ({ context }) => isOnlineOnly(context) && !!context.maybeApplied,
  },
  actions: {
    block: assign({ blockedBy: ({ event }) => (event.type === 'claimed' ? event.blockedBy : undefined) }),
    unblock: assign({ blockedBy: undefined }),
    beginAttempt: assign(({ context, event }) => {
      assertEvent(event, 'frozen')
      const firstAttemptAt = context.maybeApplied ? context.firstAttemptAt : event.now
      return { request: event.request, attempts: context.attempts + 1, firstAttemptAt }
    }),
    undoAttempt: assign(({ context: { attempts, request, maybeApplied } }) => ({
      attempts: attempts - 1,
      request: attempts > 1 || maybeApplied ? request : undefined,
    })),
    keepReason: assign({ error: ({ event, context }) => ('error' in event ? event.error : context.error) }),
    forgetReason: assign({ error: undefined }),
    forgetOtherReason: assign({
      error: ({ context: { error } }) => (error?.category === 'conflict' ? error : undefined),
    }),
    doubt: assign({ maybeApplied: true, insisted: undefined }),
    dispelDoubt: assign({ maybeApplied: undefined }),
    dispelDoubtIfJudged: assign(({ context }) =>
      isKeyed(context) && VERDICTS_ON_CONTENT.includes(context.error?.httpStatus ?? 0)
        ? { maybeApplied: undefined }
        : {},
    ),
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
    startOver: assign({ attempts: 0, failures: undefined, strikes: undefined, rebuffs: undefined, error: undefined }),
    insist: assign({ insisted: true }),
    withdraw: assign({ attendedUntil: 0 }),
  },
})
