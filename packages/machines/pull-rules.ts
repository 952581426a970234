import { assertEvent, assign, setup } from 'xstate'
import { backoffMs } from './backoff.js'

/** The context of the pull machine. */
export interface PullMachineContext {
  /** The pull follows a change feed. Otherwise it lists every page. */
  usesFeed: boolean
  /** Everything is listed before the feed is followed again, because its cursor has expired or a listing is due. */
  isRelisting: boolean
  /** A fresh pull was asked for while this one was running, so another has to follow it. */
  runsAgain: boolean
  /** Failures in a row, which set the backoff. */
  failures: number
  /** How long to back off. */
  retryInMs?: number
}

/** Everything that can happen to a pull. */
export type PullEvent =
  /** With `fresh`, a pull that is already running is followed by another, since it may have missed a change. */
  | { type: 'requested'; fresh?: boolean }
  /** `cancelled`: nobody wants the result any more. `done`: the step that was running has been stored. */
  | { type: 'cancelled' | 'slotGranted' | 'done' | 'cursorExpired' }
  /** `jitter` is between 0 and 1. `retryInMs` is the server's Retry-After. */
  | { type: 'failed'; isTransient: boolean; jitter: number; retryInMs?: number }

/**
 * The pull machine's guards and actions. The code that runs the machine provides the first eight actions, and reports
 * their results as events.
 */
export const pullRules = setup({
  types: { context: {} as PullMachineContext, events: {} as PullEvent, input: {} as { usesFeed: boolean } },
  actions: {
    /** Queues behind the other pulls. Sends `slotGranted`. */
    requestSlot: () => {},
    /** Stops the step that is running, if any, and gives up the slot or the place in the queue. */
    releaseSlot: () => {},
    /** Stores every page of the list, resuming an unfinished listing if there is one. Sends `done` or `failed`. */
    list: (_, _params: { isRelisting: boolean }) => {},
    /** Stores the feed's changes until there are no more. Sends `done`, `cursorExpired` or `failed`. */
    followFeed: () => {},
    /**
     * Checks the rows that the listing lacked. With `isLastStep`, also reads the stale rows. Sends `done` or `failed`.
     */
    checkAbsent: (_, _params: { isLastStep: boolean }) => {},
    /** Tells those who asked for this pull that it has succeeded. */
    resolve: () => {},
    /** Tells those who asked for this pull that it has failed. */
    reject: () => {},
    /** Asks for a `requested` event after this delay. `undefined` cancels the request. */
    schedule: (_, _params: { delayMs: number | undefined }) => {},

    wantAnother: assign({ runsAgain: true }),
    forgetRequests: assign({ runsAgain: false, isRelisting: false }),
    beginRelisting: assign({ isRelisting: true }),
    endRelisting: assign({ isRelisting: false }),
    countSuccess: assign({ failures: 0 }),
    countFailure: assign(({ context, event }) => {
      assertEvent(event, 'failed')
      const failures = context.failures + 1
      return { failures, retryInMs: event.retryInMs ?? backoffMs(failures, event.jitter) }
    }),
  },
  guards: {
    usesFeed: ({ context }) => context.usesFeed,
    isRelisting: ({ context }) => context.isRelisting,
    runsAgain: ({ context }) => context.runsAgain,
    isFresh: ({ event }) => event.type === 'requested' && !!event.fresh,
    isTransient: ({ event }) => event.type === 'failed' && event.isTransient,
  },
})
