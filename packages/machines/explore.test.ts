import { expect, test } from 'vitest'
import { createMachine } from 'xstate'
import { counterexample, explore, untaken } from './explore.suite.js'

const door = createMachine({
  initial: 'shut',
  states: {
    shut: { on: { push: [{ guard: () => false, target: 'broken' }, { target: 'swinging' }], kick: 'broken' } },
    swinging: { always: 'open' },
    open: { on: { push: {} } },
    broken: { always: 'shut' },
  },
})
const pushed = explore(door, { world: {}, events: () => [{ type: 'push' }], evolve: () => ({}), essence: () => 0 })

test('names a transition whose guard never passes, whose event never comes or whose state is never entered', () => {
  expect(untaken(door, pushed)).toEqual(['shut push', 'shut kick', 'broken always'])
})

test('shows the way to a situation that breaks a rule', () => {
  expect(counterexample(pushed.situations, ({ state }) => state === 'shut')).toBe('shut -push-> open')
})
