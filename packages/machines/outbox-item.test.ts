import { describe, expect, test } from 'vitest'
import { createActor } from 'xstate'
import { pathOf } from './explore.suite.js'
import { backoffMs, MAX_BACKOFF_MS, type OutboxItemEvent, outboxItemMachine } from './index.js'
import { frozen, KEY_LIFE_MS, KINDS, type Kind, results } from './outbox-item.suite.js'

type Result = keyof ReturnType<typeof results>

function write(kind: Kind) {
  const actor = createActor(outboxItemMachine, { input: { ...kind, attempts: 0 } }).start()
  const item = () => actor.getSnapshot().context
  const send = (event: OutboxItemEvent) => {
    actor.send(event)
    return pathOf(actor.getSnapshot().value)
  }
  /** Claims the item as the drain does, and ends the attempt with the given event. Returns the resulting state. */
  function attempt(result: Result, now = 0) {
    send({ type: 'due' })
    send({ type: 'claimed', now })
    expect(send(frozen(kind, item(), now))).toBe('pending.sending')
    return send(results(now)[result])
  }
  const claimAgain = (now = 0) => send({ type: 'due' }) && send({ type: 'claimed', now })
  return { item, send, attempt, claimAgain }
}

describe('the result of a first attempt', () => {
  const backsOff = 'pending.backingOff'
  const unknown = 'conflict.outcomeUnknown'
  test.each<[Result, update: string, keyedPost: string, plainPost: string, payment: string]>([
    ['ok', 'confirmed', 'confirmed', 'confirmed', 'confirmed'],
    ['noAnswer', backsOff, backsOff, unknown, unknown],
    ['loginPage', backsOff, backsOff, unknown, unknown],
    ['crash', 'pending.ready', 'pending.ready', unknown, 'pending.ready'],
    [500, backsOff, backsOff, unknown, unknown],
    [503, backsOff, backsOff, backsOff, 'permanentFailure'],
    [429, backsOff, backsOff, backsOff, 'permanentFailure'],
    [401, 'waitingAuth', 'waitingAuth', 'waitingAuth', 'permanentFailure'],
    [412, 'pending.ready', 'pending.ready', 'pending.ready', 'pending.ready'],
    [409, 'conflict.business', backsOff, 'conflict.business', backsOff],
    [422, 'permanentFailure', 'permanentFailure', 'permanentFailure', 'permanentFailure'],
  ])('%s: an update is %s, a keyed POST %s, a plain POST %s, a payment %s', (result, ...states) => {
    const kinds = [KINDS.update, KINDS.keyedPost, KINDS.plainPost, KINDS.payment]
    expect(kinds.map((kind) => write(kind).attempt(result))).toEqual(states)
  })
})

describe('waiting', () => {
  test('doubles up to a minute, and never ends in failure', () => {
    const { attempt, item } = write(KINDS.update)
    const waits = Array.from({ length: 50 }, () => attempt(500) && item().nextAttemptAt)
    expect(waits.slice(0, 8)).toEqual([1_000, 2_000, 4_000, 8_000, 16_000, 32_000, 60_000, 60_000])
    expect(waits.at(-1)).toBe(MAX_BACKOFF_MS)
  })

  test('is spread over the upper half of each delay', () => {
    expect([0, 0.5, 1].map((jitter) => backoffMs(3, jitter))).toEqual([2_000, 3_000, 4_000])
  })

  test('lasts as long as Retry-After says', () => {
    const { attempt, item } = write(KINDS.update)
    attempt(429, 5_000)
    expect(item().nextAttemptAt).toBe(35_000)
  })

  test("ends at maxAttempts, counting only the server's own failures", () => {
    const { attempt } = write({ ...KINDS.update, maxAttempts: 2 })
    for (const result of [500, 'noAnswer', 'loginPage', 'noAnswer'] as const)
      expect(attempt(result)).toBe('pending.backingOff')
    expect(attempt(503)).toBe('permanentFailure')
  })
})

describe('after a lost response', () => {
  function lost(kind: Kind) {
    const item = write(kind)
    item.attempt('noAnswer')
    return item
  }

  test('repeats the same request while its key lives', () => {
    const { item, attempt } = lost(KINDS.keyedPost)
    const { request } = item()
    expect(attempt('ok', KEY_LIFE_MS - 1)).toBe('confirmed')
    expect(item().request).toBe(request)
  })

  test.each([
    ['has expired', KEY_LIFE_MS],
    ['is of unknown age, since the clock went back', -1],
  ])('asks the user if the key %s', (_, now) => {
    expect(lost(KINDS.keyedPost).claimAgain(now)).toBe('conflict.outcomeUnknown')
  })

  test('reads a row with a client id before it creates it again', () => {
    expect(lost(KINDS.createWithClientId).claimAgain()).toBe('pending.checking')
  })

  test('searches for the row if it can, and asks the user if it is not found', () => {
    const { claimAgain, send } = lost(KINDS.searchablePost)
    expect([claimAgain(), send({ type: 'notFound' })]).toEqual(['pending.checking', 'conflict.outcomeUnknown'])
  })

  test("takes the user's word for one more delivery, and no more", () => {
    const { send, attempt } = lost(KINDS.plainPost)
    send({ type: 'retried' })
    expect(attempt('noAnswer')).toBe('conflict.outcomeUnknown')
  })

  test('takes 409 a few times to mean that the first attempt is still running', () => {
    const { attempt } = lost(KINDS.keyedPost)
    const states = Array.from({ length: 5 }, () => attempt(409))
    expect(states).toEqual([...Array(4).fill('pending.backingOff'), 'conflict.business'])
  })

  test('does not merge on 412, which the first attempt may have caused', () => {
    expect(lost(KINDS.keyedPost).attempt(412)).toBe('conflict.outcomeUnknown')
  })

  test.each([401, 403, 429] as const)('learns nothing from %i, so the write cannot be corrected', (status) => {
    const { attempt, item, send } = lost(KINDS.keyedPost)
    const state = attempt(status)
    expect([item().maybeApplied, send({ type: 'amended' })]).toEqual([true, state])
  })

  test('learns from 422 that it was not applied, so a correction is a new request', () => {
    const { attempt, item, send } = lost(KINDS.keyedPost)
    attempt(422)
    expect([send({ type: 'amended' }), item().request]).toEqual(['pending.ready', undefined])
  })
})

test("keeps the server's reason for a rejection until the user tries again", () => {
  const { attempt, item, send } = write(KINDS.update)
  attempt(422)
  expect(item().error).toEqual(results()[422].error)
  send({ type: 'retried' })
  expect(item()).toMatchObject({ error: undefined, attempts: 0, request: undefined })
})

test('backs off from a row that keeps changing under it', () => {
  const { attempt } = write(KINDS.update)
  const states = Array.from({ length: 5 }, () => attempt(412))
  expect(states).toEqual([...Array(4).fill('pending.ready'), 'pending.backingOff'])
})

test('does not count a claim that was released unsent as an attempt', () => {
  const { claimAgain, item, send } = write(KINDS.plainPost)
  claimAgain()
  send(frozen(KINDS.plainPost, item(), 0))
  expect(send({ type: 'released' })).toBe('pending.ready')
  expect(item()).toMatchObject({ attempts: 0, request: undefined })
})

test('folds a later edit only into a write that was never attempted', () => {
  const { attempt, send } = write(KINDS.update)
  send({ type: 'claimed', now: 0, blockedBy: 7 })
  expect(send({ type: 'folded' })).toBe('pending.ready')
  attempt(503)
  expect(send({ type: 'folded' })).toBe('pending.backingOff')
})
