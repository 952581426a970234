import fc from 'fast-check'
import { type OutboxItemEvent, outboxItemMachine } from 'holdfast/machines'
import { expect, test } from 'vitest'
import { transition } from 'xstate'
import { itemAfter, STATE_VALUES } from '../../packages/core/replica/transitions.js'
import type { OperationState } from '../../packages/core/storage/index.js'
import { KEY_LIFE_MS, KINDS, results } from '../../packages/machines/outbox-item.suite.js'

const { error } = results()[409]
const PLAIN = ['checked', 'released', 'unblocked', 'due', 'authResumed', 'withdrawn', 'handedOver', 'continued']
const EVENTS = [
  ...[...PLAIN, 'retried', 'amended', 'folded', 'discarded', 'notFound'].map((type) => ({ type })),
  ...[0, KEY_LIFE_MS].flatMap((now) => [
    ...Object.values(results(now)),
    { ...results(now)[409], replayed: true },
    { type: 'claimed', now },
    { type: 'claimed', now, blockedBy: 1 },
    { type: 'claimed', now, needsCopy: true },
    { type: 'frozen', now, request: { keyKeptForMs: KEY_LIFE_MS } },
  ]),
  ...['version', 'deleted', 'business'].map((reason) => ({ type: 'diverged', reason, error })),
  ...[true, false].map((repeated) => ({ type: 'recalled', repeated })),
  { type: 'notFound', isProof: true },
  { type: 'delayed', until: 5 },
] as OutboxItemEvent[]

const sometimes = <T>(...values: T[]) => fc.constantFrom(undefined, ...values)
const progress = fc.record({
  attempts: fc.nat(2),
  maxAttempts: sometimes(1),
  attendedUntil: sometimes(0, 30_000),
  request: sometimes({}, { keyKeptForMs: KEY_LIFE_MS }),
  maybeApplied: sometimes(true),
  onlySuspected: sometimes(true),
  insisted: sometimes(true),
  firstAttemptAt: sometimes(0),
  rebuffs: sometimes(4),
  repeats: sometimes(4),
  error: sometimes(error),
})
const liveStates = Object.keys(STATE_VALUES).filter((state) => state !== 'confirmed' && state !== 'discarded')

test('the recorded paths give what XState gives, for any state, context and event', () => {
  const cases = fc.tuple(
    fc.constantFrom(...(liveStates as OperationState[])),
    fc.constantFrom(...Object.values(KINDS)),
    progress,
    fc.constantFrom(...EVENTS),
  )
  for (const [state, kind, facts, event] of fc.sample(cases, { seed: 1, numRuns: 12_000 })) {
    const context = { ...kind, ...facts }
    const before = outboxItemMachine.resolveState({ value: STATE_VALUES[state], context })
    const [expected] = transition(outboxItemMachine, before, event)
    const after = itemAfter(state, context, event)
    expect(after && [STATE_VALUES[after.state], after.item]).toEqual(
      expected === before && !before.can(event) ? undefined : [expected.value, expected.context],
    )
  }
})
