import { expect, test } from 'vitest'
import { createActor } from 'xstate'
import { type Call, pathOf } from './explore.suite.js'
import { type DrainEvent, drainMachine } from './index.js'

const HOST_ACTIONS = ['claim', 'recover', 'park', 'probe', 'identify', 'schedule', 'handOver', 'finishSync']

/** A drain with two connections. `send` returns what the events made it ask of its host. */
function drain(...prelude: DrainEvent[]) {
  const calls: Call[] = []
  const actions = Object.fromEntries(
    HOST_ACTIONS.map((type) => [type, (_: unknown, params: unknown) => void calls.push({ type, params })]),
  )
  const actor = createActor(drainMachine.provide({ actions }), { input: { concurrency: 2 } }).start()
  function send(...events: DrainEvent[]): Record<string, any> {
    calls.length = 0
    for (const event of events) actor.send(event)
    return Object.fromEntries(calls.map(({ type, params }) => [type, params ?? true]))
  }
  send(...prelude)
  return {
    send,
    state: () => pathOf(actor.getSnapshot().value).split('.').at(-1),
    maySend: () => actor.getSnapshot().hasTag('sending'),
  }
}

const wake = { type: 'wake' } as const
const claimed = (requests: number, more = {}): DrainEvent => ({ type: 'claimed', requests, ...more })
const unreached = { type: 'unreached', jitter: 1 } as const

test('claims one request for each connection, and claims ahead only once the server has answered', () => {
  const { send } = drain()
  expect(send(wake).claim).toMatchObject({ limit: 2, freeSlots: 2 })
  expect(send(claimed(2), { type: 'answered', heardAt: 5 }).claim).toMatchObject({ limit: 7, freeSlots: 1, heardAt: 5 })
})

test('scans again if the outbox changes during a scan', () => {
  expect(drain(wake, { type: 'changed' }).send(claimed(0))).toHaveProperty('claim')
})

test('sleeps until the next retry is due', () => {
  const { send, state } = drain(wake)
  expect([send(claimed(0, { nextInMs: 4_000 })), state()]).toEqual([{ schedule: { delayMs: 4_000 } }, 'idle'])
})

test('lets nothing leave after a network failure, until a probe is answered', () => {
  const { send, maySend } = drain(wake, claimed(2))
  expect([send({ type: 'unreachable' }), maySend()]).toEqual([{ probe: true }, false])
  expect(send({ type: 'unreachable' })).toEqual({})
  send({ type: 'reached', heardAt: 9 })
  expect(maySend()).toBe(true)
})

test('probes less and less often while offline, but at least every 16 seconds', () => {
  const { send } = drain()
  const delays = Array.from(
    { length: 7 },
    () => send(wake, claimed(0, { needs: 'contact' }), unreached).schedule.delayMs,
  )
  expect(delays).toEqual([1_000, 2_000, 4_000, 8_000, 16_000, 16_000, 16_000])
})

test('offers a write made offline to the service worker, and does not probe for it', () => {
  expect(drain(wake, claimed(0, { needs: 'contact' }), unreached).send({ type: 'changed' })).toEqual({ handOver: true })
})

test('probes anew when the platform says that the network is back', () => {
  expect(drain(wake, claimed(0, { needs: 'contact' })).send({ type: 'hint' })).toEqual({ probe: true })
})

test('waits out Retry-After', () => {
  const { send, state } = drain(wake)
  const calls = send(claimed(0, { needs: 'patience', nextInMs: 30_000 }))
  expect([calls, state()]).toEqual([{ schedule: { delayMs: 30_000 } }, 'held'])
})

test('parks every write after a 401, and claims again only after a sign-in', () => {
  const { send, state } = drain(wake, claimed(0, { needs: 'identity' }))
  expect([send({ type: 'unauthorized' }, claimed(0)), state()]).toEqual([{ park: true }, 'waitingAuth'])
  expect(send({ type: 'changed' }, claimed(0), wake, claimed(0))).toEqual({ park: true })
  expect(send({ type: 'authResumed' }, wake).claim).toMatchObject({ resumeAuth: true })
})

test('skips the backoff once in a sync, and ends it when the last result is stored', () => {
  const { send } = drain()
  expect(send({ type: 'sync' }).claim.wakeUp).toBe('all')
  const calls = send(claimed(1), { type: 'hint' }, { type: 'answered' }, claimed(0))
  expect(calls).toEqual({ claim: expect.objectContaining({ wakeUp: 'none' }) })
  expect(send({ type: 'settled' }, claimed(0))).toHaveProperty('finishSync')
})

test('takes back what a service worker holds at its start, and later only once the server has answered', () => {
  const handedOver = { type: 'observed', conditions: { isHandedOver: true } } as const
  const { send } = drain(handedOver)
  expect(send(wake)).toEqual({ recover: { recall: true } })
  expect(send({ type: 'observed', conditions: {} }, claimed(0))).toHaveProperty('claim')
  expect(send(claimed(0), handedOver, wake)).toMatchObject({ probe: true })
  expect(send({ type: 'reached', heardAt: 9 })).toEqual({ recover: { recall: true } })
})

test('claims nothing while a Retry-After holds', () => {
  expect(drain({ type: 'observed', conditions: { heldForMs: 5_000 } }).send(wake)).toEqual({
    schedule: { delayMs: 5_000 },
  })
})

test('orders a probe first if it may be offline, and then gives a write with one chance two seconds', () => {
  const { send } = drain({ type: 'observed', conditions: { mayBeOffline: true } })
  expect(send(wake).claim).toMatchObject({ first: 'contact', oneChanceWindow: undefined })
  expect(send(claimed(0, { needs: 'contact' }), { type: 'reached', heardAt: 9 }).claim).toMatchObject({
    first: undefined,
    oneChanceWindow: { from: 9, until: 2_009 },
  })
})

test('backs off when a commit fails', () => {
  const { send, state } = drain(wake)
  expect([send({ type: 'storageFailed' }), state()]).toEqual([{ schedule: { delayMs: 1_000 } }, 'stalled'])
})
