import fc from 'fast-check'
import { FATES, type Fate } from './fates.js'
import type { Move } from './item.js'

/** What the API can do and how the app is set up. A failure shrinks towards the first of each. */
const SETTINGS = {
  /** Tasks have nested references, delete rules and merge rules, and users cancel writes. See `relations/`. */
  relations: [false, false, true],
  /** How the photo of a task is sent, if tasks have photos. See `files/`. */
  files: [false, false, false, false, false, false, 'form', 'own request', 'presigned'],
  keys: ['header', false, 'field'],
  versions: ['etag', 'field', false, 'read-first'],
  ids: ['server', 'client'],
  batch: [false, false, 3],
  feed: [true, false],
  paging: ['link', 'cursor', 'offset'],
  pageSize: [100, 100, 2],
  lagMs: [0, 0, 0, 3_000, 20_000],
  normalises: [false, false, true],
  writeAnswer: ['row', 'row', 'row', 'empty', 'empty', 'receipt'],
  summaries: [false, false, true],
  htmlErrors: [false, false, false, true],
  jsonType: ['application/json', 'application/json', 'application/json', 'text/html'],
  hangs: [false, false, false, false, false, false, false, false, 'projects', 'logs'],
  schema: ['zod', 'codec'],
  update: ['PATCH', 'PATCH', 'PUT', 'MERGE-PATCH'],
  findCreated: [false, false, true, 'conclusive'],
  conflict: ['merge-fields', 'manual', 'server-wins', 'last-write-wins', 'replay'],
  coalesce: [true, false],
  inOrder: [false, false, true],
  whenRejected: ['keep', 'rollback'],
  maxAttempts: [undefined, undefined, 2],
  concurrency: [6, 1],
  whoami: [false, false, true],
  sending: ['by itself', 'by itself', 'on sync'],
  decides: ['by operation', 'by row'],
  ending: ['discard', 'mine'],
} as const

export type Setting = { [Name in keyof typeof SETTINGS]: (typeof SETTINGS)[Name][number] }

export const PLAINEST = Object.fromEntries(Object.entries(SETTINGS).map(([name, [first]]) => [name, first])) as Setting

const [SECOND, HOUR] = [1_000, 3_600_000]
const YEAR = 365 * 24 * HOUR

const oneOf = <const T>(...values: T[]): fc.Arbitrary<T> => fc.constantFrom(...values)
const sometimes = <T>(value: fc.Arbitrary<T>, oneIn: number): fc.Arbitrary<T | undefined> =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, value)
const act = <const Type, Fields>(
  weight: number,
  type: Type,
  fields: { [F in keyof Fields]: fc.Arbitrary<Fields[F]> },
) => ({
  weight,
  arbitrary: fc.record(fields).map((values) => ({ type, ...(values as Fields) })),
})

/** An index, taken modulo the number of things to pick from. Small, so that devices meet on the same rows. */
const pick = fc.nat(3)
const collection = oneOf('tasks', 'tasks', 'tasks', 'projects')
/** The server refuses this value. */
const bad = sometimes(oneOf(true), 7)
/** What a write is made on: the row's key, the Row that is on screen, or the Row of a form that was opened earlier. */
const on = oneOf('key', 'key', 'row', 'form', 'form')
/** Each of the first two moves is valid alone, and together they put the start after the end. */
const move = sometimes(oneOf<Move>({ start: 8 }, { end: 5 }, { start: 8 }, { end: 5 }, { start: 0, end: 10 }), 3)

const PLAIN_ACTS = [
  act(10, 'create', {
    collection: oneOf('tasks', 'tasks', 'tasks', 'projects', 'projects', 'logs'),
    bad,
    project: sometimes(pick, 2),
  }),
  act(2, 'create both', { bad }),
  act(20, 'update', {
    ...{ collection, pick, on, bad, move },
    field: oneOf('title', 'note'),
    project: sometimes(pick, 5),
    whole: sometimes(oneOf(true), 2),
  }),
  act(2, 'open form', { collection, pick }),
  act(6, 'delete', { collection, pick, on, holdMs: oneOf(undefined) }),
  act(10, 'run', { collection, pick, on, action: oneOf('tag', 'tag', 'sign', 'pay'), bad }),
  act(12, 'decide', {
    pick,
    choice: oneOf('retry', 'correct', 'discard', 'mine', 'mine', 'theirs', 'merge', 'adopt', 'keep-uncontested'),
  }),
  act(12, 'colleague', { collection, pick, move, change: oneOf('title', 'title', 'note', 'note', 'delete') }),
  act(7, 'sync', { cancel: sometimes(oneOf(true), 6) }),
  act(13, 'pull', { collection, full: oneOf(false, false, true) }),
  act(2, 'cross a pull', { collection, pick }),
  act(3, 'save after a pull', { collection, pick, field: oneOf('title', 'note'), whole: sometimes(oneOf(true), 2) }),
  act(2, 'page', { load: oneOf('refresh', 'append') }),
  act(12, 'release', { pick, drop: sometimes(oneOf(true), 5) }),
  act(4, 'toggle network', { noticed: fc.boolean() }),
  act(4, 'wait', { ms: oneOf(10 * SECOND, 40 * SECOND, 40 * SECOND, 25 * HOUR) }),
  act(2, 'set clock', { ms: oneOf(-10 * SECOND, HOUR, -HOUR, YEAR, -YEAR) }),
  act(3, 'restart', { crash: fc.boolean() }),
  act(2, 'switch account', { unsent: oneOf('keep', 'keep', 'refuse', 'discard') }),
  act(1, 'expire tokens', { refreshable: fc.boolean() }),
  act(1, 'sign in', {}),
  act(1, 'expire cursors', {}),
  act(1, 'calm', {}),
]

const anyShown = oneOf('tasks', 'projects', 'projects', 'labels', 'labels')
const mergedField = oneOf('labelIds', 'labelIds', 'watchers', 'watchers', 'prefs')

/** A seed with relations draws these as well as the plain acts. */
const RELATION_ACTS = [
  act(8, 'create', {
    collection: oneOf('labels', 'labels', 'projects'),
    bad: sometimes(oneOf(true), 3),
    project: oneOf(undefined),
  }),
  act(12, 'create linked', { bad, project: sometimes(pick, 2), parent: sometimes(pick, 2), label: pick }),
  act(12, 'link', { pick, on, field: oneOf('cover', 'lines'), label: pick }),
  act(36, 'edit part', { pick: fc.nat(1), on, field: mergedField, member: pick, removes: fc.boolean() }),
  act(6, 'move and delete', { pick, project: pick }),
  act(16, 'delete', { collection: anyShown, pick, on, holdMs: oneOf(undefined, 5 * SECOND, 5 * SECOND, 90 * SECOND) }),
  act(26, 'cancel', { pick: oneOf(0, 0, 0, 1, 1, 2, 3) }),
  act(8, 'edit twice and cancel', {
    pick,
    field: mergedField,
    member: pick,
    removes: fc.boolean(),
    cancelled: fc.nat(1),
  }),
  act(14, 'colleague edits part', { pick: fc.nat(1), field: mergedField, member: pick, removes: fc.boolean() }),
  act(3, 'colleague moves', { pick, project: pick }),
  act(5, 'colleague', { collection: anyShown, pick, move: oneOf(undefined), change: oneOf('delete') }),
  act(8, 'pull', { collection: anyShown, full: oneOf(false, false, true) }),
  act(5, 'sync', { cancel: oneOf(undefined) }),
]

/** A seed with files draws these as well. */
const FILE_ACTS = [
  act(16, 'create with photo', { bad, project: sometimes(pick, 2) }),
  act(44, 'attach', { pick: fc.nat(2), on, bad, removes: sometimes(oneOf(true), 5), withNote: fc.boolean() }),
  act(10, 'read photo', { pick }),
  act(10, 'colleague attaches', { pick: fc.nat(2) }),
  act(6, 'cancel', { pick: oneOf(0, 0, 1) }),
]

const actFor = ({ relations, files }: Setting) =>
  fc.oneof(...PLAIN_ACTS, ...(relations ? RELATION_ACTS : []), ...(files ? FILE_ACTS : []))

const anyFate = fc.oneof(
  { arbitrary: oneOf<Fate>('deliver'), weight: 1 },
  {
    arbitrary: oneOf<Fate>(
      'lose response',
      'lose response',
      'hold response',
      'hold response',
      'hold request',
      'late request',
      'resent while running',
      '503, applied',
      '503, applied',
    ),
    weight: 4,
  },
  { arbitrary: oneOf(...(Object.keys(FATES) as Fate[])), weight: 4 },
)

const stepOf = (setting: Setting) =>
  fc.record({
    device: oneOf(0, 0, 0, 1, 1, 2),
    act: actFor(setting),
    /** What becomes of the next writes, in this step or a later one. */
    writes: fc.array(anyFate, { maxLength: 1 }),
    /** What becomes of the reads of this step, in order. */
    reads: fc.array(anyFate, { maxLength: 2 }),
    /** A first backoff passes afterwards, so that a retry can meet a fault of its own. */
    pause: fc.boolean(),
    /** What becomes of one of the device's commits in this step. */
    disk: sometimes(
      fc.record({
        fault: oneOf('fail', 'fill', 'crash before', 'crash before', 'crash after', 'stall'),
        skip: fc.nat(3),
      }),
      3,
    ),
  })

const anySetting = fc.record(
  Object.fromEntries(Object.entries(SETTINGS).map(([name, values]) => [name, oneOf<unknown>(...values)])),
) as fc.Arbitrary<Setting>

/** Merge rules need a strategy that merges, so seeds with relations have the default one more often. */
const anyWeightedSetting = fc
  .tuple(anySetting, fc.boolean())
  .map(
    ([setting, merges]): Setting => (setting.relations && merges ? { ...setting, conflict: 'merge-fields' } : setting),
  )

const MIN_STEPS = 6

const anyScenario = (maxSteps: number) =>
  anyWeightedSetting.chain((setting) =>
    fc.record({
      jitterSeed: fc.nat(),
      setting: fc.constant(setting),
      steps: fc.array(stepOf(setting), {
        minLength: Math.min(MIN_STEPS, maxSteps),
        maxLength: maxSteps,
        size: 'max',
      }),
    }),
  )

type ValueOf<A> = A extends fc.Arbitrary<infer T> ? T : never
export type Step = ValueOf<ReturnType<typeof stepOf>>
export type Act<Type = Step['act']['type']> = Extract<Step['act'], { type: Type }>
export type Scenario = ValueOf<ReturnType<typeof anyScenario>>

/**
 * Scenarios that shrink by leaving things out. fast-check's own shrinker also tries smaller numbers in every step,
 * which takes thousands of runs and makes nothing clearer.
 */
export class Scenarios extends fc.Arbitrary<Scenario> {
  readonly #source: fc.Arbitrary<Scenario>

  constructor(maxSteps = 20) {
    super()
    this.#source = anyScenario(maxSteps)
  }

  generate(random: fc.Random): fc.Value<Scenario> {
    return new fc.Value(this.#source.generate(random, undefined).value, 0)
  }

  canShrinkWithoutContext(_: unknown): _ is Scenario {
    return false
  }

  /** `start` is where the last success was, so that the candidates which have just been tried come last. */
  shrink(scenario: Scenario, start: unknown): fc.Stream<fc.Value<Scenario>> {
    const values = simpler(scenario).map((candidate, index) => new fc.Value(candidate, index))
    return fc.Stream.of(...values.slice(Number(start)), ...values.slice(0, Number(start)))
  }
}

function simpler(scenario: Scenario): Scenario[] {
  const { setting, steps } = scenario
  const plainer = (step: Step): Step[] => [
    ...(step.disk ? [{ ...step, disk: undefined }] : []),
    ...(step.pause ? [{ ...step, pause: false }] : []),
    ...(['writes', 'reads'] as const).flatMap((kind) =>
      step[kind].map((_, index) => ({ ...step, [kind]: step[kind].toSpliced(index, 1) })),
    ),
  ]
  return [
    ...steps.map((_, index) => ({ ...scenario, steps: steps.toSpliced(-1 - index, 1) })),
    ...steps.flatMap((step, index) => plainer(step).map((other) => ({ ...scenario, steps: steps.with(index, other) }))),
    ...Object.entries(PLAINEST)
      // The steps were drawn for an app with or without relations and files, so those settings stay.
      .filter(([name, value]) => name !== 'relations' && name !== 'files' && setting[name as keyof Setting] !== value)
      .map(([name, value]) => ({ ...scenario, setting: { ...setting, [name]: value } })),
  ]
}
