import { expect, test } from 'vitest'
import { counterexample, explore, untaken } from './explore.suite.js'
import { type UploadEvent, uploadMachine } from './index.js'

const OUTCOMES: UploadEvent[] = [
  { type: 'done', isComplete: true },
  { type: 'done', isComplete: false },
  { type: 'failed' },
]
const REFUSALS: Record<string, UploadEvent[]> = {
  getAddress: [],
  askOffset: [{ type: 'addressRefused' }],
  sendBytes: [{ type: 'addressRefused' }, { type: 'offsetRefused' }],
}

const explorations = [true, false].map((canResume) =>
  explore(uploadMachine, {
    input: { canResume },
    world: { running: [] as string[], addresses: 0 },
    events: ({ world }) => world.running.flatMap((step) => [...OUTCOMES, ...REFUSALS[step]!]),
    evolve({ world }, _, calls) {
      const running = calls.map(({ type }) => type).filter((type) => type in REFUSALS)
      return { running, addresses: world.addresses + Number(running.includes('getAddress')) }
    },
    essence: (context) => context,
  }),
)
const situations = explorations.flatMap(({ situations }) => situations)
const steps = explorations.flatMap(({ steps }) => steps)

test('every transition can be taken', () => {
  expect(untaken(uploadMachine, ...explorations)).toEqual([])
})

test('exactly one step runs until the upload has ended', () => {
  expect(
    counterexample(situations, ({ snapshot, world }) => world.running.length === Number(snapshot.status !== 'done')),
  ).toBeUndefined()
})

test('an attempt asks for at most two addresses', () => {
  expect(counterexample(situations, ({ world }) => world.addresses <= 2)).toBeUndefined()
})

test('a file is uploaded only when the server has said that it has all of it', () => {
  const last = steps.filter(({ after }) => after.state === 'uploaded')
  expect(counterexample(last, ({ event }) => event.type === 'done' && event.isComplete)).toBeUndefined()
})
