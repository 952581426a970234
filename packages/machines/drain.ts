import { claimOrder, type DrainContext, drainRules, shouldRecall } from './drain-rules.js'

const scheduleNext = {
  type: 'schedule',
  params: ({ context }: { context: DrainContext }) => ({ delayMs: context.nextInMs }),
} as const
const scheduleNow = { type: 'schedule', params: { delayMs: 0 } } as const

const start = { target: '#working', actions: 'noteWake' } as const
const needs = (what: 'contact' | 'identity' | 'patience') => ({ type: 'needs', params: { what } }) as const

/**
 * The loop that empties the outbox. It decides when to claim, probe, wait and stop. The host, which is the code that
 * runs the machine, carries out its actions and reports back with events. Claimed requests may be sent only while the
 * machine has the tag `sending`.
 */
export const drainMachine = drainRules.createMachine({
  id: 'drain',
  context: ({ input }) => ({
    concurrency: input.concurrency,
    needsIdentity: input.needsIdentity,
    requests: 0,
    unfinished: 0,
    rescan: true,
    wakeUp: 'none',
    // The user may have signed in since the last drain, so the first claim resumes the operations in waiting-auth.
    resumeAuth: true,
    syncing: false,
    identified: false,
    probeFailures: 0,
    nextInMs: 0,
  }),
  initial: 'running',
  on: {
    observed: { actions: 'noteConditions' },
    claimed: { actions: 'countClaim' },
    answered: { actions: 'countAnswer' },
    settled: { actions: 'countSettled' },
  },
  states: {
    running: {
      initial: 'resting',
      on: {
        changed: { actions: 'noteChange' },
        wake: { actions: 'noteWake' },
        hint: { actions: 'noteWake' },
        sync: { actions: 'noteWake' },
        authResumed: { actions: 'noteAuth' },
        unauthorized: '.parking',
        storageFailed: { target: '#stalled', actions: 'backOff' },
        stop: 'stopping',
      },
      states: {
        resting: {
          tags: 'resting',
          initial: 'idle',
          entry: 'forgetContact',
          always: { guard: 'isSyncFinished', actions: ['endSync', 'finishSync'] },
          on: { wake: start, hint: start, sync: start },
          states: {
            idle: {
              id: 'idle',
              entry: scheduleNext,
              on: {
                changed: { actions: scheduleNow },
                settled: { actions: ['countSettled', scheduleNow] },
                authResumed: { actions: ['noteAuth', scheduleNow] },
              },
            },
            offline: {
              id: 'offline',
              entry: [scheduleNext, 'handOver'],
              on: { changed: { actions: ['noteChange', 'handOver'] } },
            },
            held: { id: 'held', description: "Waits out the server's Retry-After.", entry: scheduleNext },
            stalled: { id: 'stalled', description: 'A commit failed, as on a full disk.', entry: scheduleNext },
            waitingAuth: {
              id: 'waitingAuth',
              always: { guard: 'shouldRescan', target: '#parking' },
              on: {
                wake: { actions: 'noteWake' },
                hint: { actions: 'noteWake' },
                sync: { actions: 'noteWake' },
                authResumed: { target: 'idle', actions: ['noteAuth', 'dueAtOnce'] },
              },
            },
          },
        },
        working: {
          id: 'working',
          initial: 'choosing',
          on: {
            unreachable: { target: '.probing', actions: 'forgetContact' },
            unreached: { target: '#offline', actions: 'backOff' },
            cancel: { target: '#idle', actions: ['endSync', 'dueAtOnce'] },
          },
          states: {
            choosing: {
              description: 'Decides what has to happen before the next claim. The machine never stays here.',
              always: [
                { guard: 'shouldRecover', target: 'recovering' },
                { guard: 'isHeld', target: '#held', actions: 'waitOutHold' },
                { guard: 'isHandedOver', target: 'probing' },
                { target: 'claiming' },
              ],
            },
            recovering: {
              tags: 'sending',
              description: 'Stores answers that could not be stored before, and those that a service worker has got.',
              entry: [{ type: 'recover', params: ({ context }) => ({ recall: shouldRecall(context) }) }, 'beginScan'],
              on: { claimed: { target: 'choosing', actions: ['countClaim', 'noteRecovery'] } },
            },
            claiming: {
              tags: 'sending',
              entry: [{ type: 'claim', params: ({ context }) => claimOrder(context) }, 'beginScan', 'consumeWakeUps'],
              on: {
                claimed: [
                  { guard: needs('patience'), target: '#held', actions: 'countClaim' },
                  { guard: needs('contact'), target: 'probing', actions: 'countClaim' },
                  { guard: needs('identity'), target: 'identifying', actions: 'countClaim' },
                  { guard: 'isSyncing', target: 'sending', actions: 'countClaim' },
                  { target: 'sending', actions: ['countClaim', scheduleNext] },
                ],
              },
            },
            sending: {
              tags: 'sending',
              always: [
                { guard: 'shouldClaim', target: 'choosing' },
                { guard: 'isFinished', target: '#idle' },
              ],
            },
            probing: {
              entry: 'probe',
              on: {
                reached: { target: 'choosing', actions: 'noteContact' },
                // The probe in flight may have been sent before the network came back, so start a new one.
                sync: { target: 'probing', reenter: true, actions: 'noteWake' },
                hint: { target: 'probing', reenter: true, actions: 'noteWake' },
                unreachable: {},
              },
            },
            identifying: {
              entry: 'identify',
              on: { identified: { target: 'choosing', actions: 'noteIdentity' } },
            },
          },
        },
        parking: {
          id: 'parking',
          entry: ['park', 'beginScan'],
          on: {
            claimed: { target: '#waitingAuth', actions: 'countClaim' },
            authResumed: { target: '#idle', actions: ['noteAuth', 'dueAtOnce'] },
            unauthorized: {},
          },
        },
      },
    },
    stopping: { always: { guard: 'isFinished', target: 'stopped' } },
    stopped: { type: 'final' },
  },
})
