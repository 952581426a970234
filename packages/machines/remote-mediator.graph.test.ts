import { describe, expect, test } from 'vitest'
import type { EventFrom } from 'xstate'
import { type Call, counterexample, explore, type Situation, untaken } from './explore.suite.js'
import { type Direction, loadStates, remoteMediatorMachine } from './index.js'

interface Host {
  /** The loads that have been started, and have neither answered nor been cancelled. */
  running: string[]
  /** The load that the last event started. */
  started?: string
  /** The stored list is fresh, or a refresh has succeeded, and no cursor has expired since. */
  isCurrent: boolean
  /** The ends whose last load failed, with no retry or refresh since. */
  failed: string[]
}
type Here = Situation<typeof remoteMediatorMachine, Host>
type Event = EventFrom<typeof remoteMediatorMachine>

function events({ state, world: { running } }: Here): Event[] {
  const both = [true, false]
  const all: (Event | false)[] = [
    ...(['refresh', 'append', 'prepend', 'retry'] as const).map((type) => ({ type })),
    ...both.flatMap((append) => both.map((prepend): Event => ({ type: 'endsChanged', ended: { append, prepend } }))),
    ...both.map((fresh): Event | false => state === 'opening' && { type: 'opened', fresh }),
    running.length > 0 && { type: 'loaded' },
    running.length > 0 && { type: 'failed', error: 'offline' },
    running.some((load) => load !== 'refresh') && { type: 'expired' },
  ]
  return all.filter((event) => event !== false)
}

function evolve({ world }: Here, event: Event | undefined, calls: Call[]): Host {
  let { running, isCurrent, failed } = world
  const [load = ''] = running
  const type = event?.type
  if (type === 'loaded' || type === 'failed' || type === 'expired') running = running.slice(1)
  if (type === 'failed' && load !== 'refresh') failed = [...failed, load].sort()
  if (type === 'retry' || (type === 'loaded' && load === 'refresh')) failed = []
  if ((type === 'loaded' && load === 'refresh') || (event?.type === 'opened' && event.fresh)) isCurrent = true
  if (type === 'expired') isCurrent = false

  for (const call of calls) running = call.type === 'cancel' ? running.slice(0, -1) : [...running, call.params.load]
  return { running, isCurrent, failed, started: calls.find(({ type }) => type === 'load')?.params.load }
}

const exploration = explore(remoteMediatorMachine, {
  world: { running: [], isCurrent: false, failed: [] },
  events,
  evolve,
  essence: ({ primed, ended, wanted, errors }) =>
    [
      primed,
      ended.append,
      ended.prepend,
      wanted.append,
      wanted.prepend,
      errors.refresh,
      errors.append,
      errors.prepend,
    ].map(Boolean),
})
const { situations, steps } = exploration
const extending = situations.filter(({ world }) => world.started === 'append' || world.started === 'prepend')

test('every transition can be taken', () => {
  expect(untaken(remoteMediatorMachine, exploration)).toEqual([])
})

describe('whatever happens, in whatever order', () => {
  test('one load runs at a time, and it is the one that the state names', () => {
    const isOne = ({ state, world }: Here) =>
      world.running.map((load) => `${load}ing`).join() === (state === 'idle' || state === 'opening' ? '' : state)
    expect(counterexample(situations, isOne)).toBeUndefined()
  })

  test('no page is added to a list that is not current', () => {
    expect(counterexample(extending, ({ world }) => world.isCurrent)).toBeUndefined()
  })

  test('nothing is loaded beyond an end', () => {
    const isOpen = ({ snapshot, world }: Here) => !snapshot.context.ended[world.started as Direction]
    expect(counterexample(extending, isOpen)).toBeUndefined()
  })

  test('a failed end waits for a retry or a refresh', () => {
    expect(counterexample(extending, ({ world }) => !world.failed.includes(world.started!))).toBeUndefined()
  })

  test('a refresh never waits', () => {
    const refreshes = steps.filter(({ event }) => event.type === 'refresh')
    expect(counterexample(refreshes, ({ after }) => after.world.running.join() === 'refresh')).toBeUndefined()
  })

  test('a running load shows as loading, and nothing does while it is idle', () => {
    const isHonest = ({ state, snapshot, world }: Here) => {
      const loading = Object.entries(loadStates(snapshot)).flatMap(([load, { status }]) =>
        status === 'loading' ? load : [],
      )
      return state === 'idle' ? loading.length === 0 : world.running.every((load) => loading.includes(load))
    }
    expect(counterexample(situations, isHonest)).toBeUndefined()
  })
})
