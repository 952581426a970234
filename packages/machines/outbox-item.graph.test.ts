import { describe, expect, test } from 'vitest'
import { counterexample, explore, type Situation, untaken } from './explore.suite.js'
import { isRepeatable, type OutboxItemEvent, outboxItemMachine } from './index.js'
import { frozen, KEY_LIFE_MS, KINDS, type Kind, results } from './outbox-item.suite.js'

interface World {
  now: number
  /** The earliest time at which the server may have applied the write. The client does not know it. */
  landedAt?: number
  /** The user was told that the outcome is unknown, and has asked to send the request once more. */
  asked?: boolean
}
type Here = Situation<typeof outboxItemMachine, World>

const plain = (...types: string[]) => types.map((type) => ({ type }) as OutboxItemEvent)
const FROM_ANYONE = plain('accepted', 'continued', 'retried', 'amended', 'folded', 'discarded', 'withdrawn')
const FROM_THE_DRAIN = plain('released', 'unblocked', 'due', 'authResumed', 'notFound')

function eventsOf(kind: Kind, { snapshot, world: { now } }: Here): OutboxItemEvent[] {
  const item = snapshot.context
  // Once it is frozen, a request that could be applied twice is not compared with the server's copy again.
  const mayCompare = item.repeat !== 'harmful' || !(item.request || item.canLookUp)
  const { ok, loginPage, ...failures } = results(now)
  const events: (OutboxItemEvent | false)[] = [
    ...FROM_ANYONE,
    ...FROM_THE_DRAIN,
    ...Object.values(failures),
    !!item.canLookUp && { type: 'notFound', isProof: true },
    item.attempts === 0 &&
      !item.maybeApplied &&
      item.attendedUntil === undefined && { type: 'delayed', until: now + 1 },
    { type: 'claimed', now },
    { type: 'claimed', now, blockedBy: 1 },
    { type: 'claimed', now: KEY_LIFE_MS },
    mayCompare && { type: 'claimed', now, needsCopy: true },
    mayCompare && { type: 'checked' },
    ...(['version', 'deleted', 'business'] as const).map(
      (reason) => mayCompare && { type: 'diverged' as const, reason },
    ),
    frozen(kind, item, now),
    isRepeatable(item, now) && item.attendedUntil === undefined && { type: 'handedOver' },
    { type: 'recalled', repeated: true },
    { type: 'recalled', repeated: false },
  ]
  return events.filter((event) => event !== false).filter((event) => snapshot.can(event))
}

function evolve(kind: Kind, { state, world }: Here, event: OutboxItemEvent | undefined): World {
  if (!event) return world
  const now = 'now' in event ? event.now : world.now
  const isSending = state === 'pending.sending'
  const isLost = isSending && (event.type === 'unanswered' || event.type === 'abandoned')
  // 'continued' says that the server has applied the request. What follows is another one, with the remaining files.
  if (kind.repeat !== 'harmful' || event.type === 'continued') return { now }
  if (isLost || (event.type === 'recalled' && event.repeated)) return { now, landedAt: world.landedAt ?? now }
  // With an idempotency key, a server that had applied the request would have replayed its response.
  if (isSending && kind.keyed && event.type === 'rejected' && event.error.httpStatus === 422) return { now }
  if (event.type === 'notFound' && event.isProof) return { now }
  if (state === 'conflict.outcomeUnknown' && event.type === 'retried') return { ...world, asked: true }
  return { ...world, now }
}

const explorations = Object.values<Kind>({
  ...KINDS,
  limitedUpdate: { ...KINDS.update, maxAttempts: 1 },
  limitedKeyedPost: { ...KINDS.keyedPost, maxAttempts: 1 },
  onlineOnlyUpdate: { ...KINDS.update, attendedUntil: 30_000 },
}).map((kind) =>
  explore(outboxItemMachine, {
    input: { ...kind, attempts: 0 },
    world: { now: 0 } as World,
    events: (here) => eventsOf(kind, here),
    evolve: (here, event) => evolve(kind, here, event),
    essence: ({ attempts, rebuffs = 0, repeats = 0, request, maybeApplied, insisted, firstAttemptAt, ...rest }) => [
      [Math.min(attempts, 2), rebuffs, request && repeats],
      [maybeApplied, rest.onlySuspected, insisted, maybeApplied && firstAttemptAt, rest.attendedUntil],
    ],
  }),
)
const situations = explorations.flatMap(({ situations }) => situations)
const steps = explorations.flatMap(({ steps }) => steps)
const inState = (...states: string[]) => situations.filter(({ state }) => states.includes(state))

test('every transition can be taken', () => {
  expect(untaken(outboxItemMachine, ...explorations)).toEqual([])
})

describe('whatever happens, in whatever order', () => {
  test('a write that may have been applied goes out again only under its live key, or because the user asks', () => {
    const repeats = steps.filter(({ event, before }) => event.type === 'frozen' && before.world.landedAt !== undefined)
    const isSafe = ({ before: { world, snapshot } }: (typeof steps)[number]) =>
      world.asked || world.now - world.landedAt! < (snapshot.context.request?.keyKeptForMs ?? 0)
    expect(counterexample(repeats, isSafe)).toBeUndefined()
  })

  test('the doubt and the request are kept for as long as the write may have been applied', () => {
    const doubtful = situations.filter(({ world }) => world.landedAt !== undefined)
    expect(
      counterexample(doubtful, ({ snapshot: { context } }) => context.maybeApplied && context.request),
    ).toBeUndefined()
  })

  test('an online-only write waits only for an earlier delivery of itself, and only while its caller waits', () => {
    const onlineOnly = situations.filter(({ snapshot }) => snapshot.context.attendedUntil !== undefined)
    const waits = /backingOff|waitingAuth|version|deleted|business/
    const awaitsDelivery = ({ state, snapshot: { context } }: Here) =>
      state === 'pending.backingOff' && context.error?.httpStatus === 409 && context.attendedUntil !== 0
    expect(counterexample(onlineOnly, (here) => !waits.test(here.state) || awaitsDelivery(here))).toBeUndefined()
  })

  test('an online-only write is never taken up once its caller has stopped waiting', () => {
    const late = steps.filter(
      ({ event, before }) =>
        event.type === 'claimed' && event.now > (before.snapshot.context.attendedUntil ?? Infinity),
    )
    expect(counterexample(late, ({ after }) => !after.state.startsWith('pending'))).toBeUndefined()
  })

  test('an online-only write fails for sure only if it cannot have been applied', () => {
    const failed = inState('permanentFailure').filter(({ snapshot }) => snapshot.context.attendedUntil !== undefined)
    expect(counterexample(failed, ({ world }) => world.landedAt === undefined)).toBeUndefined()
  })

  test("a write leaves the outbox only by the server's confirmation or by a decision", () => {
    const exits = steps.filter(({ after }) => after.snapshot.status === 'done')
    const cause = { confirmed: 'accepted', discarded: 'discarded' } as Record<string, string>
    expect(counterexample(exits, ({ event, after }) => event.type === cause[after.state])).toBeUndefined()
  })

  test('a request in flight can be neither changed nor dropped', () => {
    const isFixed = ({ snapshot }: Here) =>
      !plain('amended', 'folded', 'discarded').some((event) => snapshot.can(event))
    expect(counterexample(inState('pending.sending'), isFixed)).toBeUndefined()
  })

  test('being offline never fails a write that can wait', () => {
    const offline = steps.filter(
      ({ event, before }) =>
        'error' in event && event.error.category === 'network' && before.snapshot.context.attendedUntil === undefined,
    )
    expect(counterexample(offline, ({ after }) => after.state !== 'permanentFailure')).toBeUndefined()
  })

  test('a write has a retry time exactly while it backs off or is delayed, and a blocker exactly while it is blocked', () => {
    const isTidy = ({ state, snapshot: { context } }: Here) =>
      (context.nextAttemptAt !== undefined) === ['pending.backingOff', 'pending.delayed'].includes(state) &&
      (context.blockedBy !== undefined) === (state === 'pending.blocked')
    expect(counterexample(situations, isTidy)).toBeUndefined()
  })
})
