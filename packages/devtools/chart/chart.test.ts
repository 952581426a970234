import { drainMachine, outboxItemMachine, remoteMediatorMachine } from 'holdfast/machines'
import { expect, test } from 'vitest'
import { createMachine } from 'xstate'
import { chartOf, labelOf, pathsOf, statesOf } from './chart.js'
import { rulesIn } from './rules-table.js'

const chart = chartOf(
  createMachine({
    initial: 'on',
    on: { unplug: '.off' },
    states: {
      on: {
        initial: 'dim',
        on: { press: 'off' },
        states: {
          dim: { on: { press: [{ guard: 'isDark', target: 'bright' }, { target: 'bright' }], turn: 'bright' } },
          bright: { on: { overheat: '#off', trip: '#off', fuse: '#off' } },
        },
      },
      off: { id: 'off' },
    },
  }),
)
const arrowsOf = ({ arrows }: typeof chart) => arrows.map((one) => [one.from, one.to, labelOf(one), one.isSummary])

test('joins parallel transitions into one arrow', () => {
  expect(arrowsOf(chart.children[0]!)).toEqual([['on.dim', 'on.bright', ['press', 'turn'], false]])
})

test('draws a transition out of a nested state from the outer one, under a short label', () => {
  expect(arrowsOf(chart)).toEqual([
    ['', 'off', ['unplug'], false],
    ['on', 'off', ['press', 'overheat', '+2 more'], true],
  ])
})

test('names first the events that are possible in the state in view', () => {
  const fuse = rulesIn(chart, 'on.bright').filter(({ event }) => event === 'fuse')
  expect(labelOf(chart.arrows[1]!, fuse)[0]).toBe('fuse')
})

test('lists the transitions that a state inherits, unless its own always come first', () => {
  const rules = rulesIn(chart, 'on.dim').map(({ event, guard, target }) => [event, guard, target])
  expect(rules).toEqual([
    ['press', 'isDark', 'on.bright'],
    ['press', undefined, 'on.bright'],
    ['turn', undefined, 'on.bright'],
    ['unplug', undefined, 'off'],
  ])
})

test('finds every innermost state of a parallel value', () => {
  expect(pathsOf({ a: { b: 'c' }, d: {} })).toEqual(['a.b.c', 'd'])
})

test.each([outboxItemMachine, drainMachine, remoteMediatorMachine])(
  'each transition of $id that leads elsewhere is on exactly one arrow',
  (machine) => {
    const states = statesOf(chartOf(machine))
    const drawn = states.flatMap(({ arrows }) => arrows.flatMap(({ rules }) => rules))
    const moves = states.flatMap(({ rules }) => rules).filter(({ source, target }) => target && target !== source)
    expect(new Set(drawn)).toEqual(new Set(moves))
    expect(drawn).toHaveLength(moves.length)
  },
)
