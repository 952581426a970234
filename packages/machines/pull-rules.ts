import { assertEvent, assign, setup } from 'xstate'
import { backoffMs } from './backoff.js'

/** The context of the pull machine. */
export interface PullMachineContext {
  /** The pull follows a change feed. Otherwise it lists every page. */
  usesFeed: boolean
  /** The feed's cursor has expired, so everything is listed before the feed is followed again. */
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
  /** With `fresh`, a pull that is already running may have missed something, and does not count. */
  | { type: 'requested'; fresh?: boolean }
  /** `cancelled`: nobody wants the result any more. `done`: the step that was running has been stored. */
  | { type: 'cancelled' | 'slotGranted' | 'done' | 'cursorExpired' }
  /** `jitter` is between 0 and 1. `retryInMs` is the server's Retry-After. */
  | { type: 'failed'; isTransient: boolean; jitter: number; retryInMs?: number }

/** The guards and actions that the pull machine is written in. The first eight actions are the host's to provide. */
export const pullRules = setup({
  types: { context: {} as PullMachineContext, events: {} as PullEvent, input: {} as { usesFeed: boolean } },
  actions: {
    /** Queues behind the other pulls. Answers `slotGranted`. */
    requestSlot: () => {},
    /** Stops the step that is running, if any, and gives up the slot or the place in the queue. */
    releaseSlot: () => {},
    /** Stores every page of the list, from where an earlier listing stopped. Answers `done` or `failed`. */
    list: (_, _params: { isRelisting: boolean }) => {},
    /** Stores the feed's changes until it has no more. Answers `done`, `cursorExpired` or `failed`. */
    followFeed: () => {},
    /** Reads the rows that the listing lacked, and the stale ones. Answers `done` or `failed`. */
    checkAbsent: (_, _params: { isLastStep: boolean }) => {},
    /** Tells those who asked for this pull that it has succeeded. */
    resolve: () => {},
    /** Tells them that it has failed. */
    reject: () => {},
    /** Asks for a `requested` after this delay. `undefined` withdraws that. */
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
