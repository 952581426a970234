import { pullRules } from './pull-rules.js'

const succeed = ['countSuccess', 'releaseSlot', 'resolve'] as const
const fail = ['countFailure', 'releaseSlot', 'reject'] as const
const cancelled = { target: '#idle', actions: 'releaseSlot' } as const

/**
 * Pulls one collection with one set of parameters. The machine decides which step runs next, and when a failed pull is
 * retried. It never sees the rows: each step stores its own pages together with its progress.
 */
export const pullMachine = pullRules.createMachine({
  id: 'pull',
  context: ({ input }) => ({ usesFeed: input.usesFeed, isRelisting: false, runsAgain: false, failures: 0 }),
  initial: 'idle',
  states: {
    idle: { id: 'idle', on: { requested: 'waitingForSlot' } },
    waitingForSlot: {
      id: 'waitingForSlot',
      description: 'Only a few pulls run at once. Every request that comes meanwhile is served by this pull.',
      entry: ['forgetRequests', 'requestSlot'],
      on: { slotGranted: [{ guard: 'usesFeed', target: 'running.followingFeed' }, { target: 'running' }], cancelled },
    },
    running: {
      initial: 'listing',
      on: {
        requested: { guard: 'isFresh', actions: 'wantAnother' },
        failed: [
          { guard: 'runsAgain', target: '#waitingForSlot', actions: fail },
          { guard: 'isTransient', target: 'backingOff', actions: fail },
          { target: '#idle', actions: fail },
        ],
        cancelled,
      },
      states: {
        listing: {
          entry: { type: 'list', params: ({ context }) => ({ isRelisting: context.isRelisting }) },
          on: { done: 'checkingAbsent' },
        },
        followingFeed: {
          entry: 'followFeed',
          on: { done: 'checkingAbsent', cursorExpired: { target: 'listing', actions: 'beginRelisting' } },
        },
        checkingAbsent: {
          description: 'A row that a listing lacks may only be hidden from it, so it is read before it is removed.',
          entry: { type: 'checkAbsent', params: ({ context }) => ({ isLastStep: !context.isRelisting }) },
          on: {
            done: [
              { guard: 'isRelisting', target: 'followingFeed', actions: 'endRelisting' },
              { guard: 'runsAgain', target: '#waitingForSlot', actions: succeed },
              { target: '#idle', actions: succeed },
            ],
          },
        },
      },
    },
    backingOff: {
      entry: { type: 'schedule', params: ({ context }) => ({ delayMs: context.retryInMs }) },
      exit: { type: 'schedule', params: { delayMs: undefined } },
      on: { requested: 'waitingForSlot', cancelled: 'idle' },
    },
  },
})
