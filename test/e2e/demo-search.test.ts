import { describe, expect, test } from 'vitest'
import { PUMP, setUpDemo, VALVES } from './demo-harness.js'
import { type DemoPage, eventually } from './demo-page.js'

const { newServer } = setUpDemo()

async function openDemo() {
  const server = await newServer()
  const app = await server.open()
  await eventually(app.titles).toEqual(await server.titles())
  return { server, app }
}

describe('the search box', () => {
  test('finds words in titles and notes, and says how many tasks it found', async () => {
    const { server, app } = await openDemo()
    await app.searchBox.pressSequentially('second GA')
    await eventually(app.titles).toEqual([VALVES])
    expect(await app.searchStatus()).toBe('1 found')

    await app.searchBox.fill('pump OR "tunnel')
    await app.page.getByText('No task matches “pump OR "tunnel”.').waitFor()
    expect(await app.searchStatus()).toBe('0 found')

    await app.searchBox.clear()
    await eventually(app.titles).toEqual(await server.titles())
    await app.page.getByText('1 of 4 done').waitFor()
  })

  test('is cleared by adding a task, and finds that task offline, after a reload and without its accents', async () => {
    const { app } = await openDemo()
    await app.flip('Go offline', true)
    await app.searchBox.fill('pump')
    await app.add('Call the Łódź depot')
    expect(await app.searchBox.inputValue()).toBe('')
    await app.page.reload()
    await app.searchBox.fill('lodz dep')
    await eventually(app.titles).toEqual(['Call the Łódź depot'])
  })

  test("follows a colleague's edit", async () => {
    const { server, app } = await openDemo()
    await app.searchBox.fill('van')
    await eventually(app.titles).toEqual([PUMP])
    await server.colleague.edit(VALVES, { notes: 'Take the van' })
    await server.colleague.edit(PUMP, { notes: '' })
    await eventually(app.titles).toEqual([VALVES])
  })

  test('hides neither a half-typed edit nor a task that needs a decision', async () => {
    const { app } = await openDemo()
    await app.flip('Reject the next write', true)
    await app.add('Seal the hatch')
    await app.task('Seal the hatch').getByRole('button', { name: 'Discard' }).waitFor()
    await app.openEditor(PUMP)
    const title = app.page.getByRole('textbox', { name: 'Title' })
    await title.fill('Half typed')

    await app.searchBox.pressSequentially('valves')
    await eventually(app.titles).toEqual([VALVES, 'Seal the hatch'])
    expect(await title.inputValue()).toBe('Half typed')
  })
})

test('each tag counts its tasks, with unsent changes, in every tab', async () => {
  const { server, app } = await openDemo()
  const other = await server.open()
  const countsIn = (tab: DemoPage) => eventually(() => Promise.all(['Parts', 'Urgent', 'Leak'].map(tab.countOf)))
  await app.flip('Go offline', true)
  await app.addTag('Leak')
  await countsIn(app).toEqual(['1 task', '1 task', '0 tasks'])

  await app.retag(PUMP, { Parts: false, Urgent: true, Leak: true })
  for (const tab of [app, other]) await countsIn(tab).toEqual(['0 tasks', '2 tasks', '1 task'])
  await app.remove(VALVES)
  await app.flip('Go offline', false)
  await app.untilSummary('All changes synced')
  for (const tab of [app, other]) await countsIn(tab).toEqual(['0 tasks', '1 task', '1 task'])
})

test('a search is accessible, and fits a phone in the dark', async () => {
  const { app } = await openDemo()
  await app.searchBox.fill('W'.repeat(200))
  await eventually(app.searchStatus).toBe('0 found')
  expect(await app.seriousAxeFindings()).toEqual([])
  await app.page.emulateMedia({ colorScheme: 'dark' })
  await app.page.setViewportSize({ width: 360, height: 740 })
  expect(await app.seriousAxeFindings()).toEqual([])
  expect(await app.page.locator('.tasks .scroller').evaluate((list) => list.scrollWidth - list.clientWidth)).toBe(0)
})
