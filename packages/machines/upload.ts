import { assign, setup } from 'xstate'

/** The context of the upload machine. */
export interface UploadMachineContext {
  /** An earlier attempt has left an address, at which the server may have a part of the file. */
  canResume: boolean
  /** This attempt has already replaced an address that was refused. */
  hasRenewed: boolean
  /** The server has been asked for its offset since it last accepted any bytes. */
  hasAskedAgain: boolean
}

/** Everything that can happen to an upload. */
export type UploadEvent =
  /** `addressRefused`: the URL has expired, or is gone. `offsetRefused`: the server has another number of bytes. */
  | { type: 'addressRefused' | 'offsetRefused' | 'failed' }
  /** The step that was running has succeeded. `isComplete`: the server now has the whole file. */
  | { type: 'done'; isComplete: boolean }

const complete = { guard: 'isComplete', target: 'uploaded' } as const
const addressRefused = [
  { guard: 'mayRenew', target: 'addressing', actions: 'noteRenewal' },
  { target: 'failed' },
] as const

/**
 * One attempt to upload a file that goes before its row's write, to a signed URL or by tus. The code that runs the
 * machine provides the first three actions, and reports their results as events. After `failed`, the outbox item
 * decides whether and when there is another attempt.
 */
export const uploadMachine = setup({
  types: { context: {} as UploadMachineContext, events: {} as UploadEvent, input: {} as { canResume: boolean } },
  actions: {
    /** Asks the server where the file is to go. */
    getAddress: () => {},
    /** Asks the server how many bytes it has. */
    askOffset: () => {},
    /** Sends the file, or the next part of it. */
    sendBytes: () => {},
    noteRenewal: assign({ hasRenewed: true }),
    noteAskingAgain: assign({ hasAskedAgain: true }),
    noteProgress: assign({ hasAskedAgain: false }),
  },
  guards: {
    canResume: ({ context }) => context.canResume,
    mayRenew: ({ context }) => !context.hasRenewed,
    mayAskAgain: ({ context }) => !context.hasAskedAgain,
    isComplete: ({ event }) => event.type === 'done' && event.isComplete,
  },
}).createMachine({
  id: 'upload',
  context: ({ input }) => ({ canResume: input.canResume, hasRenewed: false, hasAskedAgain: false }),
  initial: 'starting',
  on: { failed: '.failed' },
  states: {
    starting: { always: [{ guard: 'canResume', target: 'resuming' }, { target: 'addressing' }] },
    addressing: {
      description: 'Gets a signed URL, or creates an upload on a tus server.',
      entry: 'getAddress',
      on: { done: [complete, { target: 'sending' }] },
    },
    resuming: {
      description: 'Only the server knows how much of an interrupted request it has kept.',
      entry: 'askOffset',
      on: { done: [complete, { target: 'sending' }], addressRefused },
    },
    sending: {
      entry: 'sendBytes',
      on: {
        done: [complete, { target: 'sending', reenter: true, actions: 'noteProgress' }],
        offsetRefused: [{ guard: 'mayAskAgain', target: 'resuming', actions: 'noteAskingAgain' }, { target: 'failed' }],
        addressRefused,
      },
    },
    uploaded: { type: 'final' },
    failed: { type: 'final' },
  },
})
