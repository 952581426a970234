import { describe, expect, test } from 'vitest'
import { type Call, counterexample, explore, type Situation, untaken } from './explore.suite.js'
import { type PullEvent, pullMachine } from './index.js'

/** A host that answers each call of the machine, and nothing that was not asked. */
interface Host {
  slot?: 'asked' | 'held'
  step?: string
  hasAlarm?: boolean
  /** Someone waits for the pull that is running or about to run, and someone for the one after it. */
  waits?: boolean
  waitsForNext?: boolean
}
type Here = Situation<typeof pullMachine, Host>

const when = (condition: unknown, ...events: PullEvent[]) => (condition ? events : [])

function events({ world: { slot, step } }: Here): PullEvent[] {
  return [
    ...when(true, { type: 'requested' }, { type: 'requested', fresh: true }, { type: 'cancelled' }),
    ...when(slot === 'asked', { type: 'slotGranted' }),
    ...when(
      step,
      { type: 'done' },
      { type: 'failed', isTransient: true, jitter: 1 },
      { type: 'failed', isTransient: false, jitter: 1 },
    ),
    ...when(step === 'followFeed', { type: 'cursorExpired' }),
  ]
}

function evolve({ world }: Here, event: PullEvent | undefined, calls: Call[]): Host {
  let host = { ...world }
  if (event?.type === 'requested') host[event.fresh && host.slot === 'held' ? 'waitsForNext' : 'waits'] = true
  if (event?.type === 'cancelled') host = { ...host, waits: false, waitsForNext: false }
  if (event?.type === 'slotGranted') host.slot = 'held'
  for (const { type, params } of calls) {
    if (type === 'requestSlot') host.slot = 'asked'
    if (type === 'releaseSlot') host = { ...host, slot: undefined, step: undefined }
    if (['list', 'followFeed', 'checkAbsent'].includes(type)) host.step = type
    if (type === 'resolve' || type === 'reject') host = { ...host, waits: host.waitsForNext, waitsForNext: false }
    if (type === 'schedule') host.hasAlarm = params.delayMs !== undefined
  }
  return host
}

const explorations = [true, false].map((usesFeed) =>
  explore(pullMachine, {
    input: { usesFeed },
    world: {} as Host,
    events,
    evolve,
    essence: ({ isRelisting, runsAgain }) => [isRelisting, runsAgain],
  }),
)
const situations = explorations.flatMap(({ situations }) => situations)
const steps = explorations.flatMap(({ steps }) => steps)

test('every transition can be taken', () => {
  expect(untaken(pullMachine, ...explorations)).toEqual([])
})

describe('whatever happens, in whatever order', () => {
  test('whoever waits has a pull that is running or queued', () => {
    const waiting = situations.filter(({ world }) => world.waits || world.waitsForNext)
    expect(counterexample(waiting, ({ world }) => world.slot === 'asked' || world.step)).toBeUndefined()
  })

  test('a slot is held exactly while a step runs', () => {
    expect(counterexample(situations, ({ world }) => (world.slot === 'held') === !!world.step)).toBeUndefined()
  })

  test('an alarm is set exactly while it backs off', () => {
    expect(
      counterexample(situations, ({ state, world }) => (state === 'backingOff') === !!world.hasAlarm),
    ).toBeUndefined()
  })

  test('a transient failure is always tried again', () => {
    const failures = steps.filter(({ event }) => event.type === 'failed' && event.isTransient)
    expect(counterexample(failures, ({ after }) => after.state !== 'idle')).toBeUndefined()
  })

  test('a pull whose cursor has expired does not succeed before it has followed the feed again', () => {
    const relisted = steps.filter(({ before, event }) => before.snapshot.context.isRelisting && event.type === 'done')
    expect(counterexample(relisted, ({ after }) => after.state.startsWith('running'))).toBeUndefined()
  })
})
