import { describe, expect, test } from 'vitest'
import { PUMP, setUpDemo, VALVES } from './demo-harness.js'
import { eventually } from './demo-page.js'

const { newServer } = setUpDemo()

async function openDemo() {
  const server = await newServer()
  const app = await server.open()
  /** Waits until the page and the server both give the task these tags, and nothing is left to send or decide. */
  async function expectSettled(title: string, tags: string[]): Promise<void> {
    await eventually(() => server.tagsOf(title)).toEqual(tags)
    await app.untilSummary('All changes synced')
    await eventually(() => app.tagsOf(title)).toEqual(tags)
  }
  const focused = () => app.page.evaluate(() => document.activeElement?.ariaLabel ?? document.activeElement?.className)
  return { server, app, expectSettled, focused }
}

describe('tags', () => {
  test('are made and attached offline, last through a reload, and reach the server as ids', async () => {
    const { app, expectSettled } = await openDemo()
    await app.flip('Go offline', true)
    await app.addTag('Leak')
    await app.add('Seal the hatch')
    await app.retag('Seal the hatch', { Leak: true, Tunnel: true })
    await app.page.reload()
    await eventually(() => app.tagsOf('Seal the hatch')).toEqual(['Leak', 'Tunnel'])
    await app.tag('Leak').getByText('Pending').waitFor()
    await app.flip('Go offline', false)
    await expectSettled('Seal the hatch', ['Leak', 'Tunnel'])
  })

  test("merge with a colleague's change to the same task, and ask nothing", async () => {
    const { app, expectSettled } = await openDemo()
    await app.flip('Go offline', true)
    await app.retag(PUMP, { Parts: false, Tunnel: true })
    await app.untilStatus(PUMP, 'Pending')
    await app.tagAsColleague()
    await app.flip('Go offline', false)
    await expectSettled(PUMP, ['Tunnel', 'Urgent'])
  })

  test('leave their tasks when a colleague deletes them, even if one was attached offline', async () => {
    const { server, app, expectSettled } = await openDemo()
    await app.flip('Go offline', true)
    await app.retag(PUMP, { Urgent: true, Tunnel: true })
    await server.colleague.removeTag('Urgent')
    await app.flip('Go offline', false)
    await expectSettled(PUMP, ['Parts', 'Tunnel'])
    await expectSettled(VALVES, ['Tunnel'])
    await app.tag('Urgent').waitFor({ state: 'detached' })
  })

  test('that the server rejects can be discarded, and the task keeps its other tags', async () => {
    const { server, app, expectSettled } = await openDemo()
    await app.flip('Reject the next write', true)
    await app.addTag('Leak')
    await app.tag('Leak').getByText('Your change did not go through.').waitFor()
    await app.retag(PUMP, { Leak: true, Urgent: true })
    await app.tag('Leak').getByRole('button', { name: 'Discard' }).click()
    await expectSettled(PUMP, ['Parts', 'Urgent'])
    expect(await server.tagNames()).not.toContain('Leak')
  })

  test('cannot share a name', async () => {
    const { app } = await openDemo()
    await app.addTag('urgent')
    await app.page.getByRole('alert').getByText('There is already a tag named urgent.').waitFor()
    expect(await app.tag('urgent').count()).toBe(1)
  })
})

describe('Undo', () => {
  test('brings a task back by keyboard alone, says so, and sends nothing', async () => {
    const { server, app, focused } = await openDemo()
    const before = await server.titles()
    const announced = () => app.page.getByRole('status', { name: 'Undo status' }).textContent()
    await app.startDelete(PUMP)
    await app.task(PUMP).waitFor({ state: 'detached' })
    expect(await announced()).toBe(`Deleted ${PUMP}. You can undo this for 10 seconds.`)
    expect(await focused()).toBe(`Undo deleting ${PUMP}`)

    await app.page.keyboard.press('Enter')
    await eventually(focused).toBe(`Delete ${PUMP}`)
    expect(await announced()).toBe(`Restored ${PUMP}.`)
    await app.untilSummary('All changes synced')
    expect([await app.titles(), await server.titles(), await app.wire()]).toEqual([before, before, []])
  })

  test('is offered for each delete, and the others are sent when their time is over', async () => {
    const { server, app, expectSettled } = await openDemo()
    for (const name of [PUMP, 'the tag Urgent', 'the tag Tunnel']) await app.startDelete(name)
    await eventually(() => app.tagsOf(VALVES)).toEqual([])
    await app.undoButton('the tag Tunnel').click()
    await eventually(() => app.tagsOf(VALVES)).toEqual(['Tunnel'])
    expect(await app.wire()).toEqual([])

    await app.endUndo()
    await expectSettled(VALVES, ['Tunnel'])
    expect(await server.tagNames()).toEqual(['Parts', 'Tunnel'])
    expect(await server.titles()).not.toContain(PUMP)
  })

  test('keeps the focus in its place when it expires', async () => {
    const { app, focused } = await openDemo()
    await app.startDelete(PUMP)
    await app.endUndo()
    expect(await focused()).toBe('undo-bar')
  })

  test('brings back a tag that was made and attached offline, on its task too', async () => {
    const { app, expectSettled } = await openDemo()
    await app.flip('Go offline', true)
    await app.add('Seal the hatch')
    await app.addTag('Leak')
    await app.retag(PUMP, { Leak: true })
    await app.startDelete('the tag Leak')
    await eventually(() => app.tagsOf(PUMP)).toEqual(['Parts'])
    await app.undoButton('the tag Leak').click()
    await app.tag('Leak').waitFor()
    expect(await app.tagsOf(PUMP)).toEqual(['Leak', 'Parts'])
    await app.flip('Go offline', false)
    await expectSettled(PUMP, ['Leak', 'Parts'])
  })
})

test('tags, their checkboxes and Undo are accessible, also on a phone in the dark', async () => {
  const { app } = await openDemo()
  await app.flip('Go offline', true)
  await app.addTag('W'.repeat(30))
  await app.openEditor(VALVES)
  await app.startDelete(PUMP)
  expect(await app.seriousAxeFindings()).toEqual([])
  await app.page.emulateMedia({ colorScheme: 'dark' })
  await app.page.setViewportSize({ width: 360, height: 740 })
  expect(await app.seriousAxeFindings()).toEqual([])
  expect(await app.page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360)
})
