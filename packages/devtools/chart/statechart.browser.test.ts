import { drainMachine, outboxItemMachine, remoteMediatorMachine } from 'holdfast/machines'
import { describe, expect, test } from 'vitest'
import { page, userEvent } from 'vitest/browser'
import type { AnyStateMachine } from 'xstate'
import { getStateNodes } from 'xstate/graph'
import { mountStatechart } from '../index.js'
import { PATIENCE, place, violations } from '../page.suite.js'

async function drawn(machine: AnyStateMachine, style = {}) {
  const target = place(style)
  const chart = mountStatechart(target, machine)
  const root = target.firstElementChild!.shadowRoot!
  await expect.poll(() => root.querySelector('svg'), PATIENCE).toBeTruthy()
  const all = (selector: string) => [...root.querySelectorAll<SVGElement>(selector)]
  const names = (selector: string) => all(selector).map(({ ariaLabel }) => ariaLabel)
  return { target, chart, root, all, names }
}

function overlap(one: Element, other: Element): boolean {
  const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()]
  return (
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1
  )
}

describe.each([outboxItemMachine, drainMachine, remoteMediatorMachine])('$id', (machine) => {
  test('has a box for each state, and no label on top of another or of a state', async () => {
    const { all, names } = await drawn(machine)
    expect(names('.state').sort()).toEqual(
      getStateNodes(machine)
        .map(({ path }) => path.join('.'))
        .sort(),
    )

    const things = all('.arrow text, .outer text, .state:not(.outer) .face, .anywhere rect')
    const clashes = things.flatMap((one, index) => things.slice(0, index).filter((other) => overlap(one, other)))
    expect(clashes.map(({ outerHTML }) => outerHTML)).toEqual([])
  })
})

test('lights the live state, and says in words which it is', async () => {
  const { chart, root, names } = await drawn(outboxItemMachine)
  expect(names('[aria-current=true]')).toEqual([])
  chart.show({ pending: 'sending' })
  chart.show({ conflict: 'version' })
  expect([names('[aria-current=true]'), names('.entered')]).toEqual([
    ['conflict.version'],
    ['conflict', 'conflict.version'],
  ])
  expect(root.textContent).toContain('Now in conflict.version')
})

test("lists a state's exact transitions, by keyboard", async () => {
  const { root, all } = await drawn(outboxItemMachine, { width: '900px' })
  all('.state')[0]!.focus()
  await userEvent.keyboard('{Tab}{Enter}')
  await expect.element(page.getByRole('table', { name: 'Transitions from pending.ready' })).toBeVisible()
  await expect.element(page.getByRole('row', { name: 'claimed [mustNotResend] conflict.outcomeUnknown' })).toBeVisible()
  await userEvent.keyboard(' ')
  expect(root.querySelector('table')).toBeNull()
})

test('stays legible on a phone, and scrolls to the live state', async () => {
  const { target, chart, all } = await drawn(outboxItemMachine, { width: '340px' })
  chart.show('discarded')
  expect(target.scrollWidth).toBe(340)
  await expect.poll(() => overlap(all('.live text')[0]!, all('.scroller')[0]!), PATIENCE).toBe(true)
  expect(all('.arrow text')[0]!.getBoundingClientRect().height).toBeGreaterThan(9)
})

test.each(['light', 'dark'])('passes axe in %s', async (colorScheme) => {
  const { target, chart } = await drawn(remoteMediatorMachine, { colorScheme })
  chart.show('idle')
  await page.getByRole('button', { name: 'refreshing' }).click()
  expect(await violations(target)).toEqual([])
})
