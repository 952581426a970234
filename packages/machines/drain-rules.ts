import { assertEvent, assign, setup } from 'xstate'
import { backoffMs } from './backoff.js'

/**
 * Caps the backoff between probes. A probe is how a device notices that it is online again, so the wait must stay
 * short.
 */
const MAX_PROBE_FAILURES = 5

/** While the server is responding, up to `concurrency` times this many requests may be claimed at once. */
const CLAIM_AHEAD = 4

/** A request that cannot be repeated safely is sent only if the server has responded within this time. */
const ONE_CHANCE_WINDOW_MS = 2_000

/**
 * Facts from outside the machine. The host, which is the code that runs the machine, sends `observed` before any other
 * event if they have changed.
 */
export interface DrainConditions {
  /** How much longer the server's Retry-After holds. */
  heldForMs?: number
  /** The last request did not reach the server, or the platform says that it is offline. */
  mayBeOffline?: boolean
  /** A service worker may hold operations, and may be sending them. */
  isHandedOver?: boolean
  /** Some responses could not be committed, and are waiting in memory. */
  hasUnsavedAnswers?: boolean
}

/** The context of the drain machine. */
export interface DrainContext {
  concurrency: number
  /** Requests that are claimed and not yet answered. */
  requests: number
  /** Claims and requests whose result is not yet stored. */
  unfinished: number
  /** The outbox may hold work that the last claim did not see. */
  rescan: boolean
  /** Which operations that are backing off the next claim makes ready. */
  wakeUp: 'none' | 'due' | 'all'
  /** The next claim makes the operations that wait for a sign-in ready. */
  resumeAuth: boolean
  /** A caller of `sync` is waiting for the drain to reach `resting`. */
  syncing: boolean
  /** When the server last answered in this drain. */
  heardAt?: number
  /** The signed-in user is known to be this account. */
  identified: boolean
  /** The app has `auth.whoami`, so nothing may be sent before it has confirmed the account. */
  needsIdentity?: boolean
  conditions?: DrainConditions
  /** The operations that an earlier page left with a service worker have been taken back. */
  hasRecalled?: boolean
  probeFailures: number
  /** How long until there is more to do, if nothing else happens. */
  nextInMs?: number
}

/** What one claim may take. */
export interface ClaimOrder extends Pick<DrainContext, 'wakeUp' | 'resumeAuth' | 'heardAt' | 'identified'> {
  /** The most requests that the claim may take. */
  limit: number
  /** How many requests can be sent at once. A request that cannot be repeated is claimed only for such a slot. */
  freeSlots: number
  /** A check that must pass before any request is sent. If the claim finds work, it reports this value as `needs`. */
  first?: 'contact' | 'identity'
  /**
   * The period in which a request that cannot be repeated may be sent. Outside it, the claim reports `needs:
   * 'contact'`.
   */
  oneChanceWindow?: { from: number; until: number }
}

/** What one claim took, and what stood in its way. */
export interface ClaimReport {
  requests: number
  /** The scan stopped before the end of the outbox. */
  more?: boolean
  /**
   * What must come before the work that was found: a probe, a check of the account, or ('patience') the end of a
   * Retry-After.
   */
  needs?: 'contact' | 'identity' | 'patience'
  nextInMs?: number
}

/** Everything that can happen to the drain. */
export type DrainEvent =
  | { type: 'changed' | 'wake' | 'hint' | 'sync' | 'cancel' | 'authResumed' | 'stop' }
  | { type: 'observed'; conditions: DrainConditions }
  | ({ type: 'claimed' } & ClaimReport)
  | { type: 'answered'; heardAt?: number }
  | { type: 'settled' | 'unreachable' | 'unauthorized' | 'identified' | 'storageFailed' }
  | { type: 'reached'; heardAt: number }
  | { type: 'unreached'; jitter: number }

const ceiling = ({ concurrency, heardAt }: DrainContext): number =>
  heardAt === undefined ? concurrency : concurrency * CLAIM_AHEAD

export function claimOrder(context: DrainContext): ClaimOrder {
  const { wakeUp, resumeAuth, heardAt, identified, requests, concurrency } = context
  return {
    wakeUp,
    resumeAuth,
    heardAt,
    identified,
    limit: ceiling(context) - requests,
    freeSlots: concurrency - requests,
    first: firstNeed(context),
    oneChanceWindow: heardAt === undefined ? undefined : { from: heardAt, until: heardAt + ONE_CHANCE_WINDOW_MS },
  }
}

function firstNeed({ conditions, heardAt, needsIdentity, identified }: DrainContext): ClaimOrder['first'] {
  if (conditions?.mayBeOffline && heardAt === undefined) return 'contact'
  return needsIdentity && !identified ? 'identity' : undefined
}

/**
 * Whether to take operations back from the service worker. That happens when this tab becomes the leader, and after
 * that only once the server has responded.
 */
export function shouldRecall({ conditions, hasRecalled, heardAt }: DrainContext): boolean {
  return !!conditions?.isHandedOver && (!hasRecalled || heardAt !== undefined)
}

/**
 * The drain machine's guards and actions. The host provides the first eight actions, and reports their results as
 * events.
 */
export const drainRules = setup({
  types: {
    context: {} as DrainContext,
    events: {} as DrainEvent,
    input: {} as { concurrency: number; needsIdentity?: boolean },
    tags: {} as 'sending' | 'resting',
  },
  actions: {
    /**
     * Claims operations and starts their requests. Sends `claimed`, and then `answered` and `settled` for each request.
     */
    claim: (_, _order: ClaimOrder) => {},
    /**
     * Stores the responses whose commit failed. With `recall`, also takes back handed-over operations. Sends `claimed`.
     */
    recover: (_, _params: { recall: boolean }) => {},
    /** Moves ready operations to waiting-auth. Sends `claimed`. */
    park: () => {},
    /**
     * Checks with a harmless GET whether the API is reachable, and cancels any earlier probe. Sends `reached`,
     * `unreached` or `unauthorized`.
     */
    probe: () => {},
    /** Checks which account is signed in. Sends `identified`, `unauthorized` or `unreached`. */
    identify: () => {},
    /** Asks for a `wake` after this delay, in place of any asked for before. */
    schedule: (_, _params: { delayMs: number | undefined }) => {},
    /** Hands the ready operations over to a service worker, if there is one. */
    handOver: () => {},
    /** Tells those who sent `sync` that the drain has come to rest. */
    finishSync: () => {},

    beginScan: assign(({ context }) => ({ rescan: false, unfinished: context.unfinished + 1 })),
    consumeWakeUps: assign({ wakeUp: 'none', resumeAuth: false }),
    countClaim: assign(({ context, event }) => {
      assertEvent(event, 'claimed')
      return {
        requests: context.requests + event.requests,
        unfinished: context.unfinished + event.requests - 1,
        rescan: context.rescan || !!event.more,
        nextInMs: event.nextInMs,
      }
    }),
    countAnswer: assign(({ context, event }) => {
      assertEvent(event, 'answered')
      return { requests: context.requests - 1, heardAt: event.heardAt ?? context.heardAt, rescan: true }
    }),
    countSettled: assign(({ context }) => ({ unfinished: context.unfinished - 1, rescan: true })),
    noteConditions: assign(({ event }) => {
      assertEvent(event, 'observed')
      return { conditions: event.conditions }
    }),
    noteRecovery: assign({ hasRecalled: true }),
    waitOutHold: assign({ nextInMs: ({ context }) => context.conditions?.heldForMs }),
    noteChange: assign({ rescan: true }),
    noteWake: assign(({ context, event }) => {
      // Within one sync, an operation that has failed is not tried again.
      if (context.syncing && event.type !== 'sync') return {}
      const wakeUp = event.type === 'wake' && context.wakeUp !== 'all' ? 'due' : 'all'
      return { wakeUp, rescan: true, syncing: event.type === 'sync' }
    }),
    noteAuth: assign({ resumeAuth: true, rescan: true }),
    noteIdentity: assign({ identified: true, probeFailures: 0 }),
    noteContact: assign(({ event }) => {
      assertEvent(event, 'reached')
      return { heardAt: event.heardAt, probeFailures: 0 }
    }),
    backOff: assign(({ context, event }) => {
      const probeFailures = Math.min(context.probeFailures + 1, MAX_PROBE_FAILURES)
      return { probeFailures, nextInMs: backoffMs(probeFailures, event.type === 'unreached' ? event.jitter : 1) }
    }),
    dueAtOnce: assign({ nextInMs: 0 }),
    forgetContact: assign({ heardAt: undefined, identified: false }),
    endSync: assign({ syncing: false }),
  },
  guards: {
    needs: ({ event }, params: { what: ClaimReport['needs'] }) =>
      event.type === 'claimed' && event.needs === params.what,
    // Claim again only when fewer than `concurrency` or half the ceiling are left, so that one commit serves many
    // requests.
    shouldClaim: ({ context }) =>
      context.rescan && context.requests < Math.max(context.concurrency, ceiling(context) / 2),
    shouldRecover: ({ context }) => !!context.conditions?.hasUnsavedAnswers || shouldRecall(context),
    isHeld: ({ context }) => !!context.conditions?.heldForMs,
    isHandedOver: ({ context }) => !!context.conditions?.isHandedOver,
    shouldRescan: ({ context }) => context.rescan,
    isFinished: ({ context }) => context.unfinished === 0,
    isSyncing: ({ context }) => context.syncing,
    isSyncFinished: ({ context }) => context.syncing && context.unfinished === 0,
  },
})
