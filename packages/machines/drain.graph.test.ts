import { describe, expect, test } from 'vitest'
import { type Call, counterexample, explore, type Situation, untaken } from './explore.suite.js'
import { type DrainEvent, drainMachine } from './index.js'

/** A host that keeps its side of the bargain: it answers each call, and nothing that was not asked. */
interface Host {
  /** Calls of `claim` and `park` that are not yet answered, oldest first. */
  scans: string[]
  inFlight: number
  unsaved: number
  question?: string
  alarm?: 'now' | 'later'
  /** The outbox has changed since the last scan began. */
  unseen: boolean
  syncWaits: boolean
}
type Here = Situation<typeof drainMachine, Host>

/** Two things under way are enough for either to overtake the other. */
const MAX_WORK = 2
const workOf = ({ scans, inFlight, unsaved }: Host) => scans.length + inFlight + unsaved
const when = (condition: unknown, ...events: DrainEvent[]) => (condition ? events : [])

const OBSERVATIONS = [{}, { heldForMs: 5_000 }, { isHandedOver: true }, { hasUnsavedAnswers: true }].map(
  (conditions): DrainEvent => ({ type: 'observed', conditions }),
)

function events({ world: host, snapshot }: Here): DrainEvent[] {
  const isResting = snapshot.hasTag('resting')
  const [scan] = host.scans
  const mayStart = workOf(host) < MAX_WORK
  return [
    ...when(true, { type: 'cancel' }, { type: 'stop' }),
    ...when(mayStart, { type: 'changed' }, { type: 'hint' }, { type: 'sync' }, { type: 'authResumed' }),
    ...when(isResting, ...OBSERVATIONS),
    ...when(mayStart && host.alarm, { type: 'wake' }),
    ...when(scan, { type: 'claimed', requests: 0 }),
    ...when(
      scan === 'claim',
      { type: 'claimed', requests: 1 },
      { type: 'claimed', requests: 0, needs: 'contact' },
      { type: 'claimed', requests: 0, needs: 'identity' },
      { type: 'claimed', requests: 0, needs: 'patience', nextInMs: 5_000 },
    ),
    ...when(host.inFlight, { type: 'answered' }, { type: 'unreachable' }),
    ...when(host.inFlight || host.question, { type: 'unauthorized' }),
    ...when(host.unsaved, { type: 'settled' }),
    ...when(scan || host.unsaved, { type: 'storageFailed' }),
    ...when(host.question, { type: 'unreached', jitter: 1 }),
    ...when(host.question === 'probe', { type: 'reached', heardAt: 0 }),
    ...when(host.question === 'identify', { type: 'identified' }),
  ]
}

function evolve({ world }: Here, event: DrainEvent | undefined, calls: Call[]): Host {
  const host = { ...world, scans: [...world.scans] }
  const type = event?.type
  if (event?.type === 'claimed') host.inFlight += host.scans.shift() ? event.requests : 0
  if (type === 'answered') Object.assign(host, { inFlight: host.inFlight - 1, unsaved: host.unsaved + 1 })
  if (type === 'settled') host.unsaved--
  if (type === 'changed' || type === 'settled') host.unseen = true
  if (type === 'sync' || type === 'cancel') host.syncWaits = type === 'sync'
  if (type === 'wake') host.alarm = undefined
  if (type === 'reached' || type === 'unreached' || type === 'identified') host.question = undefined

  for (const { type, params } of calls) {
    if (type === 'claim' || type === 'park' || type === 'recover') host.unseen = !host.scans.push(type)
    if (type === 'probe' || type === 'identify') host.question = type
    if (type === 'schedule') host.alarm = params.delayMs === undefined ? undefined : params.delayMs ? 'later' : 'now'
    if (type === 'finishSync') host.syncWaits = false
  }
  return host
}

const exploration = explore(drainMachine, {
  input: { concurrency: 1 },
  world: { scans: [], inFlight: 0, unsaved: 0, question: undefined, alarm: undefined, unseen: true, syncWaits: false },
  events: (here) => (workOf(here.world) > MAX_WORK ? [] : events(here)),
  evolve,
  essence: ({ requests, unfinished, rescan, syncing, nextInMs, conditions = {}, hasRecalled }) => [
    conditions,
    hasRecalled,
    requests,
    unfinished,
    rescan,
    syncing,
    nextInMs && 1,
  ],
})
const { situations } = exploration
const running = situations.filter(({ state }) => state.startsWith('running'))
const isQuiet = ({ world }: Here) => workOf(world) === 0 && !world.question

test('every transition can be taken', () => {
  expect(untaken(drainMachine, exploration)).toEqual([])
})

describe('whatever happens, in whatever order', () => {
  test('it knows how much is under way', () => {
    const isRight = ({ snapshot: { context }, world }: Here) =>
      context.requests === world.inFlight && context.unfinished === workOf(world)
    expect(counterexample(situations, isRight)).toBeUndefined()
  })

  test('no wake-up is lost: it never idles on a change that it has not scanned', () => {
    const behind = running.filter((here) => here.state.endsWith('idle') && here.world.unseen && isQuiet(here))
    expect(counterexample(behind, ({ world }) => world.alarm === 'now')).toBeUndefined()
  })

  test('it never waits for an answer that is not coming', () => {
    expect(counterexample(running.filter(isQuiet), ({ snapshot }) => snapshot.hasTag('resting'))).toBeUndefined()
  })

  test('it always comes back from being offline, held or stalled', () => {
    const paused = running.filter(({ state }) => /offline|held|stalled/.test(state))
    expect(counterexample(paused, ({ world }) => world.alarm)).toBeUndefined()
  })

  test('a sync ends once nothing is under way', () => {
    expect(counterexample(running.filter(isQuiet), ({ world }) => !world.syncWaits)).toBeUndefined()
  })

  test('a sync does not end while a result is still to be stored', () => {
    const endings = exploration.steps.filter(
      ({ before, event, after }) => before.world.syncWaits && !after.world.syncWaits && event.type !== 'cancel',
    )
    expect(counterexample(endings, ({ after }) => workOf(after.world) === 0)).toBeUndefined()
  })

  test('it stops exactly when every result is stored', () => {
    const ending = situations.filter(({ state }) => state.startsWith('stop'))
    expect(
      counterexample(ending, ({ state, world }) => (state === 'stopped') === (workOf(world) === 0)),
    ).toBeUndefined()
  })
})
