import { outboxItemRules } from './outbox-item-rules.js'

const outcomeUnknownIfOnlineOnly = { guard: 'isOnlineOnlyInDoubt', target: '#outcomeUnknown' } as const
const failIfOnlineOnly = { guard: 'isOnlineOnly', target: '#permanentFailure' } as const

/** The caller of an online-only write awaits its result, so the write fails in states where other writes wait. */
const onlineOnlyNeverWaits = [outcomeUnknownIfOnlineOnly, failIfOnlineOnly] as const

/** Go through `backingOff`, whose guards choose between failure and outcome-unknown. */
const failIfWithdrawn = { guard: 'isWithdrawn', target: 'backingOff' } as const

const retryLater = [
  { guard: 'isExhausted', target: '#permanentFailure', actions: 'keepReason' },
  { target: 'backingOff', actions: ['keepReason', 'scheduleRetry'] },
] as const

/**
 * An attempt has ended with no known result, and repeating it could apply the write twice. If the remote can look up
 * the created row, go back to `ready` to do that. Otherwise the user must decide.
 */
const ifUnsafeToRepeat = [
  { guard: 'canOnlyLookUp', target: 'ready', actions: ['keepReason', 'doubt'] },
  { guard: 'cannotRepeat', target: '#outcomeUnknown', actions: ['keepReason', 'doubt'] },
] as const

const unauthorized = { target: '#waitingAuth', actions: 'keepReason' } as const
const signedIn = { target: '#ready', actions: 'forgetReason' } as const
const rejected = { target: '#permanentFailure', actions: 'keepReason' } as const
const retried = { target: '#ready', actions: ['thawUnlessInDoubt', 'startOver'] } as const
const amended = { guard: 'mayChange', target: '#ready', actions: ['thaw', 'dispelSuspicion', 'startOver'] } as const
const folded = { guard: 'neverAttempted', target: '#ready' } as const
const discarded = '#discarded'

/**
 * The lifecycle of one queued write.
 *
 * An actor for each of 100,000 items would not fit in memory. So a stored item is advanced with XState's pure
 * transition function, which runs no effects. Every action must therefore be an `assign`, and there can be no timers.
 */
export const outboxItemMachine = outboxItemRules.createMachine({
  id: 'outboxItem',
  context: ({ input }) => input,
  initial: 'pending',
  // These are valid in every state, because a pull or the user can also report that the server has the write.
  on: {
    accepted: '.confirmed',
    continued: { target: '#ready', actions: ['thaw', 'dispelDoubt', 'startOver', 'stopInsisting'] },
  },
  states: {
    pending: {
      initial: 'ready',
      on: { withdrawn: { guard: 'isOnlineOnly', actions: 'withdraw' } },
      states: {
        ready: {
          id: 'ready',
          always: failIfWithdrawn,
          on: {
            claimed: [
              { guard: 'isUnattended', target: 'backingOff', actions: 'withdraw' },
              { guard: 'waitsForAnother', target: 'blocked', actions: 'block' },
              { guard: 'mustReadFirst', target: 'checking' },
              { guard: 'mustNotResend', target: '#outcomeUnknown' },
              { target: 'preparing' },
            ],
            delayed: { target: 'delayed', actions: 'delay' },
            unauthorized,
            folded,
            discarded,
          },
        },
        delayed: {
          description:
            'Kept back for `holdMs`, so that the user can cancel it. Unlike a backoff, `sync` does not skip it.',
          exit: 'unschedule',
          on: { due: 'ready', retried: 'ready', discarded },
        },
        blocked: {
          always: failIfWithdrawn,
          exit: 'unblock',
          on: { unblocked: 'ready', folded, discarded },
        },
        checking: {
          description:
            "Reads the server's copy, looks for what an earlier attempt made, or uploads a file that must go first.",
          on: {
            checked: 'preparing',
            notFound: [
              { guard: 'isProvedAbsent', target: 'ready', actions: ['thaw', 'dispelDoubt'] },
              { target: '#outcomeUnknown', actions: 'keepReason' },
            ],
            released: 'ready',
            abandoned: 'ready',
            deferred: retryLater,
            unauthorized,
            rejected,
          },
        },
        preparing: {
          description: "Compares the server's copy with the base, and freezes the request. Never stored.",
          on: {
            frozen: { target: 'sending', actions: 'beginAttempt' },
            diverged: [
              { guard: 'wasDeleted', target: '#deleted', actions: ['thaw', 'dispelDoubt', 'forgetOtherReason'] },
              { guard: 'wasNotStale', target: '#business' },
              { target: '#version', actions: ['thaw', 'dispelDoubt', 'forgetOtherReason'] },
            ],
            rejected,
            discarded,
          },
        },
        sending: {
          description: 'Stored before the request leaves, so a crash here counts as "may have been applied".',
          on: {
            released: { target: 'ready', actions: 'undoAttempt' },
            handedOver: 'handedOver',
            abandoned: [...ifUnsafeToRepeat, { target: 'ready', actions: 'doubt' }],
            unanswered: [
              ...ifUnsafeToRepeat,
              { guard: 'isExhausted', target: '#permanentFailure', actions: ['keepReason', 'doubt'] },
              { target: 'backingOff', actions: ['keepReason', 'doubt', 'scheduleRetry'] },
            ],
            deferred: retryLater,
            unauthorized,
            rebuffed: [
              {
                guard: 'firstMayStillRun',
                target: 'backingOff',
                actions: ['keepReason', 'suspect', 'scheduleRetry'],
              },
              { guard: 'mayHaveCausedIt', target: '#outcomeUnknown', actions: 'keepReason' },
              {
                guard: 'isContended',
                target: 'backingOff',
                actions: ['keepReason', 'thaw', 'dispelDoubt', 'scheduleRetry'],
              },
              { guard: 'isStale', target: 'ready', actions: ['keepReason', 'thaw', 'dispelDoubt', 'countRebuff'] },
              { target: '#business', actions: ['keepReason', 'dispelDoubtIfReplayed'] },
            ],
            rejected: { target: '#permanentFailure', actions: ['keepReason', 'dispelDoubtIfJudged'] },
          },
        },
        handedOver: {
          description: 'A service worker holds the request, and may send it while no page is open.',
          on: {
            recalled: [{ guard: 'wasRepeated', target: 'sending', actions: 'doubt' }, { target: 'sending' }],
            discarded,
          },
        },
        backingOff: {
          always: [
            { guard: 'cannotWaitInDoubt', target: '#outcomeUnknown' },
            { guard: 'cannotWait', target: '#permanentFailure' },
          ],
          exit: 'unschedule',
          on: { due: 'ready', retried: 'ready', folded, discarded },
        },
      },
    },
    waitingAuth: {
      id: 'waitingAuth',
      always: onlineOnlyNeverWaits,
      on: { authResumed: signedIn, retried: signedIn, folded, discarded },
    },
    conflict: {
      initial: 'version',
      on: { discarded },
      states: {
        version: {
          id: 'version',
          always: failIfOnlineOnly,
          on: { amended, diverged: { guard: 'wasDeleted', target: 'deleted' } },
        },
        deleted: { id: 'deleted', always: failIfOnlineOnly, on: { amended } },
        business: { id: 'business', always: onlineOnlyNeverWaits, on: { retried, amended } },
        outcomeUnknown: {
          id: 'outcomeUnknown',
          on: { retried: { target: '#ready', actions: ['insist', 'startOver'] } },
        },
      },
    },
    permanentFailure: {
      id: 'permanentFailure',
      always: outcomeUnknownIfOnlineOnly,
      on: { retried, amended, discarded },
    },
    confirmed: { type: 'final' },
    discarded: { id: 'discarded', type: 'final' },
  },
})
