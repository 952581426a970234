import type { Locator } from 'playwright'
import { describe, expect, onTestFinished, test } from 'vitest'
import { launchBrowser } from '../support/browser-app.js'
import { PUMP, setUpDemo, VALVES } from './demo-harness.js'
import { keyboardOf } from './demo-keyboard.js'
import { eventually } from './demo-page.js'

const { newServer } = setUpDemo()

const PHONE = { width: 390, height: 844 }
const LAPTOP = { width: 1280, height: 800 }

async function openDemo() {
  const server = await newServer()
  const app = await server.open()
  const button = (name: string): Locator => app.page.getByRole('button', { name, exact: true }).first()
  const field = (name: string): Locator => app.page.getByLabel(name, { exact: true })
  return { server, app, button, field, keys: keyboardOf(app.page) }
}

/** Whether the middle of an element is on screen, and neither covered nor scrolled out of its list. */
const isInView = (target: Locator): Promise<boolean> =>
  target.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect()
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2))
  })

test('a double click on Delete deletes one task, and Enter that is held down does not undo a delete', async () => {
  const { server, app, button, keys } = await openDemo()
  const { mouse, keyboard } = app.page
  const before = await app.titles()
  await app.page.evaluate('testDate.stoppedAt = Date.now()')
  await button(`Delete ${PUMP}`).hover()
  for (const clickCount of [1, 2]) {
    await mouse.down({ clickCount })
    await mouse.up({ clickCount })
    // By the second click, the next task has moved under the pointer.
    await app.task(PUMP).waitFor({ state: 'detached' })
  }

  await keys.goTo(button(`Delete ${VALVES}`))
  await keyboard.down('Enter')
  await keys.expectOn(app.undoButton(VALVES))
  await keyboard.down('Enter')
  await keyboard.up('Enter')
  await app.endUndo()
  await app.untilSummary('All changes synced')
  await eventually(server.titles).toEqual(before.filter((title) => title !== PUMP && title !== VALVES))
})

test('two devices show tasks and tags in the order of the server, with unsent ones last', async () => {
  const { server, app } = await openDemo()
  const otherProfile = await launchBrowser()
  onTestFinished(() => otherProfile.stop())
  const other = await server.open('field', otherProfile)

  await app.page.context().setOffline(true)
  onTestFinished(() => app.page.context().setOffline(false))
  await app.add('Typed first')
  await app.addTag('Early')
  await other.add('Arrived first')
  await other.addTag('Late')
  await eventually(server.tagNames).toContain('Late')
  await other.untilSummary('All changes synced')
  expect((await app.titles()).at(-1)).toBe('Typed first')
  await app.page.context().setOffline(false)

  await eventually(async () => (await server.titles()).slice(-2)).toEqual(['Arrived first', 'Typed first'])
  await eventually(server.tagNames).toContain('Early')
  for (const { titles, page } of [app, other]) {
    await eventually(titles).toEqual(await server.titles())
    await eventually(() => page.locator('.tag-name').allTextContents()).toEqual(await server.tagNames())
  }
})

test('shows a task that is added to a long list, and wraps long words, on a laptop and on a phone', async () => {
  const { server, app } = await openDemo()
  for (let number = 1; number <= 20; number++)
    await server.call('field', '/tasks', { title: `Task ${number}`, notes: '', done: false })
  await app.task('Task 20').waitFor()
  await app.addTag('W'.repeat(30))
  await app.say('m'.repeat(120))

  for (const viewport of [LAPTOP, PHONE]) {
    await app.page.setViewportSize(viewport)
    await app.task(PUMP).scrollIntoViewIfNeeded()
    const title = String(viewport.width).padEnd(120, 'w')
    await app.add(title)
    await eventually(() => isInView(app.task(title))).toBe(true)
    await app.startDelete(title)
    expect(await isInView(app.undoButton(title))).toBe(true)
    const overflows = await app.page
      .locator('html, .card, .scroller, .undo-bar')
      .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).map(({ className }) => className))
    expect(overflows).toEqual([])
  }
})

test('keeps each status on one line, on a phone', async () => {
  const { app } = await openDemo()
  await app.page.setViewportSize(PHONE)
  const badges = app.page.getByRole('status', { name: 'Sync status' }).locator('.badge')
  const heights = () => badges.evaluateAll((all) => all.map(({ clientHeight }) => clientHeight))
  const [oneLine] = await heights()
  await app.flip('Reject the next write', true)
  await app.add('Refused')
  await app.untilSummary('1 change to review')
  await app.flip('Go offline', true)
  await app.add('Unsent')
  await app.untilSummary('Offline, 1 change saved here')
  expect(await heights()).toEqual([oneLine, oneLine])
})

describe('by keyboard alone, the focus stays visible and in its place', () => {
  test('through adding, editing, searching, deleting and undoing', async () => {
    const { server, app, button, field, keys } = await openDemo()
    await app.page.setViewportSize(PHONE)
    await app.page.evaluate('testDate.stoppedAt = Date.now()')
    await keys.submit(field('New tag'), 'Leak')
    await keys.press(button(`Edit ${PUMP}`))
    await keys.expectOn(field('Title'))
    await keys.press(app.page.getByRole('checkbox', { name: 'Leak' }), 'Space')
    await keys.press(button('Save'))
    await keys.expectOn(button(`Edit ${PUMP}`))
    await eventually(() => server.tagsOf(PUMP)).toContain('Leak')

    const chooser = app.page.waitForEvent('filechooser')
    await keys.press(button(`Add photos to ${PUMP}`))
    await (await chooser).setFiles('docs/demo.png')
    for (const name of ['the photo demo.png', 'the tag Leak', PUMP]) {
      await keys.press(button(`Delete ${name}`))
      await keys.expectOn(app.undoButton(name))
      await app.page.keyboard.press('Enter')
      await keys.expectOn(button(`Delete ${name}`))
    }

    await keys.submit(field('Add a task'), 'Typed blind')
    await keys.submit(app.searchBox, 'blind')
    await eventually(app.titles).toEqual(['Typed blind'])
    await keys.press(button('Delete Typed blind'))
    await keys.expectOn(app.undoButton('Typed blind'))
    await app.endUndo()
    await keys.expectOn(app.page.locator('.undo-bar'))
  })

  test('through decisions that remove their card, or their whole row', async () => {
    const { server, app, button, field, keys } = await openDemo()
    await keys.press(app.switchNamed('Reject the next write'), 'Space')
    await app.switchNamed('Reject the next write', true).waitFor()
    await keys.submit(field('Add a task'), 'Refused')
    await keys.press(button('Show'))
    await keys.expectOn(app.task('Refused'))
    await keys.press(button('Discard'))
    await keys.expectOn(app.task((await server.titles()).at(-1)!))

    await keys.press(button(`Edit ${PUMP}`))
    await server.colleague.edit(PUMP, { title: 'Theirs' })
    await keys.submit(field('Title'), 'Mine')
    await keys.press(button('Keep mine'))
    await keys.expectOn(app.task('Mine'))

    await keys.submit(field('New tag'), (await server.tagNames())[0]!)
    await keys.press(button('Dismiss'))
    await keys.expectOn(field('New tag'))
  })

  test('through the passphrase dialog, locking and unlocking', async () => {
    const { app, button, keys } = await openDemo()
    const passphrase = 'correct horse battery'
    const fields = app.page.locator('input[type=password]')
    const tasks = app.page.getByRole('region', { name: 'Tasks' })
    await keys.press(button('Protect with a passphrase'))
    await keys.expectOn(fields.first())
    await app.page.keyboard.press('Escape')
    await keys.expectOn(button('Protect with a passphrase'))

    await app.page.keyboard.press('Enter')
    await keys.expectOn(fields.first())
    await app.page.keyboard.insertText(passphrase)
    await keys.submit(fields.last(), passphrase)
    await keys.expectOn(tasks)
    await keys.press(button('Lock'))
    await keys.expectOn(fields)
    await keys.submit(fields, passphrase)
    await keys.expectOn(tasks)
  })
})
