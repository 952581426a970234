import {
  type AttemptError,
  type DrainEvent,
  drainMachine,
  type OutboxItem,
  type OutboxItemEvent,
  outboxItemMachine,
  type PullEvent,
  pullMachine,
  remoteMediatorMachine,
  type UploadEvent,
  uploadMachine,
} from 'holdfast/machines'
import type { EventFrom } from 'xstate'
import type { Drivable } from './driver.js'

const DAY_MS = 86_400_000

const plain = <const Type extends string>(...types: Type[]): Record<string, { type: Type }> =>
  Object.fromEntries(types.map((type) => [type, { type }]))

const failure = (category: AttemptError['category'], httpStatus?: number) => ({
  error: { category, httpStatus, message: httpStatus ? `The server answered ${httpStatus}.` : 'No answer came.' },
  now: 0,
  jitter: 1,
})

export const outboxItem: Drivable = {
  title: 'Outbox item',
  about: 'The life of one queued write. You play the drain, the server and the user.',
  machine: outboxItemMachine,
  inputs: {
    'A create or an action': { repeat: 'harmful', attempts: 0 },
    'A create that can be searched for': { repeat: 'harmful', canLookUp: true, attempts: 0 },
    'A create with a client id': { repeat: 'detectable', attempts: 0 },
    'An update, with maxAttempts 2': { repeat: 'harmless', maxAttempts: 2, attempts: 0 },
    'An online-only payment': { repeat: 'harmful', attendedUntil: 30_000, attempts: 0 },
  } satisfies Record<string, OutboxItem>,
  events: ({ context: { request } }): Record<string, OutboxItemEvent | false> => ({
    claimed: { type: 'claimed', now: 0 },
    'claimed behind another': { type: 'claimed', now: 0, blockedBy: 1 },
    'claimed, needs a read': !request && { type: 'claimed', now: 0, needsCopy: true },
    'claimed two days later': { type: 'claimed', now: 2 * DAY_MS },
    'frozen as before': !!request && { type: 'frozen', now: 0, request },
    'frozen with a key': !request && { type: 'frozen', now: 0, request: { keyKeptForMs: DAY_MS } },
    'frozen without a key': !request && { type: 'frozen', now: 0, request: {} },
    'diverged: edited': { type: 'diverged', reason: 'version' },
    'diverged: deleted': { type: 'diverged', reason: 'deleted' },
    accepted: { type: 'accepted' },
    'continued, with a file left': { type: 'continued' },
    unanswered: { type: 'unanswered', ...failure('network') },
    'deferred: 429': { type: 'deferred', ...failure('rate-limited', 429) },
    'unauthorized: 401': { type: 'unauthorized', ...failure('auth', 401) },
    'rebuffed: 412': { type: 'rebuffed', reason: 'stale', ...failure('conflict', 412) },
    'rebuffed: 409': { type: 'rebuffed', reason: 'business', ...failure('conflict', 409) },
    'rejected: 422': { type: 'rejected', ...failure('rejected', 422) },
    abandoned: { type: 'abandoned', ...failure('network') },
    'notFound, with proof': { type: 'notFound', isProof: true },
    'delayed by holdMs': { type: 'delayed', until: 5_000 },
    recalled: { type: 'recalled', repeated: false },
    ...plain('checked', 'notFound', 'released', 'handedOver', 'unblocked', 'due', 'authResumed', 'withdrawn'),
    ...plain('retried', 'amended', 'folded', 'discarded'),
  }),
}

export const drain: Drivable = {
  title: 'Drain loop',
  about: 'Decides when to claim, probe and rest. You play its host, and answer what it calls.',
  machine: drainMachine,
  inputs: {
    'Two connections': { concurrency: 2 },
    'Two connections, and a session to identify': { concurrency: 2, needsIdentity: true },
  },
  events(snapshot): Record<string, DrainEvent | false> {
    const { requests, unfinished, conditions = {} } = snapshot.context
    // The machine counts answers in any state, and trusts its host to send only those that it owes.
    const isClaiming = snapshot.matches({ running: { working: 'claiming' } })
    const isRecovering = snapshot.matches({ running: { working: 'recovering' } })
    const owesMore = unfinished > requests + Number(isClaiming || isRecovering)
    const observed = (change: object): DrainEvent => ({ type: 'observed', conditions: { ...conditions, ...change } })
    return {
      ...plain('changed', 'wake', 'hint', 'sync'),
      'observed: unsaved answers': !conditions.hasUnsavedAnswers && observed({ hasUnsavedAnswers: true }),
      'observed: handed over': !conditions.isHandedOver && observed({ isHandedOver: true }),
      'observed: Retry-After': !conditions.heldForMs && observed({ heldForMs: 30_000 }),
      'observed: may be offline': !conditions.mayBeOffline && observed({ mayBeOffline: true }),
      'observed: all clear': Object.keys(conditions).length > 0 && { type: 'observed', conditions: {} },
      'claimed one': isClaiming && { type: 'claimed', requests: 1 },
      'claimed nothing': (isClaiming || isRecovering || snapshot.matches({ running: 'parking' })) && {
        type: 'claimed',
        requests: 0,
      },
      'claimed: needs contact': isClaiming && { type: 'claimed', requests: 0, needs: 'contact' },
      'claimed: needs identity': isClaiming && { type: 'claimed', requests: 0, needs: 'identity' },
      'claimed: needs patience': isClaiming && { type: 'claimed', requests: 0, needs: 'patience', nextInMs: 30_000 },
      answered: requests > 0 && { type: 'answered', heardAt: 0 },
      settled: owesMore && { type: 'settled' },
      unreachable: requests > 0 && { type: 'unreachable' },
      reached: { type: 'reached', heardAt: 0 },
      unreached: !snapshot.hasTag('sending') && { type: 'unreached', jitter: 1 },
      ...plain('identified', 'unauthorized', 'authResumed', 'storageFailed', 'cancel', 'stop'),
    }
  },
}

export const pull: Drivable = {
  title: 'Pull',
  about: 'Catches up on one collection. You play the app that asks, and the host that runs each step.',
  machine: pullMachine,
  inputs: { 'With a change feed': { usesFeed: true }, 'Without a change feed': { usesFeed: false } },
  events: (): Record<string, PullEvent> => ({
    ...plain('requested', 'slotGranted', 'done', 'cursorExpired', 'cancelled'),
    'requested, fresh': { type: 'requested', fresh: true },
    'failed: no answer': { type: 'failed', isTransient: true, jitter: 1 },
    'failed: 429': { type: 'failed', isTransient: true, jitter: 1, retryInMs: 30_000 },
    'failed: 400': { type: 'failed', isTransient: false, jitter: 1 },
  }),
}

export const remoteMediator: Drivable = {
  title: 'Remote mediator',
  about: 'Decides when a paged list goes to the network. You play the reader and the server.',
  machine: remoteMediatorMachine,
  events: ({ context: { ended } }): Record<string, EventFrom<typeof remoteMediatorMachine>> => ({
    'opened, fresh': { type: 'opened', fresh: true },
    'opened, stale': { type: 'opened', fresh: false },
    ...plain('refresh', 'append', 'prepend', 'retry', 'loaded', 'expired'),
    failed: { type: 'failed', error: 'offline' },
    [ended.append ? 'endsChanged: more pages' : 'endsChanged: last page']: {
      type: 'endsChanged',
      ended: { ...ended, append: !ended.append },
    },
  }),
}

export const upload: Drivable = {
  title: 'Upload',
  about: "One attempt to upload a file before its row's write. You play the server.",
  machine: uploadMachine,
  inputs: { 'An upload that was interrupted': { canResume: true }, 'A new upload': { canResume: false } },
  events: (): Record<string, UploadEvent> => ({
    'done, with bytes left': { type: 'done', isComplete: false },
    'done, with the whole file': { type: 'done', isComplete: true },
    ...plain('addressRefused', 'offsetRefused', 'failed'),
  }),
}
