import { expect, test } from 'vitest'
import { setUpDemo } from './demo-harness.js'
import { eventually } from './demo-page.js'

const { newServer } = setUpDemo()

const DAY_MS = 24 * 60 * 60 * 1000

test('keeps a change through a refused sign-in and a reload, and sends it once the user is signed in', async () => {
  const server = await newServer()
  const app = await server.open()
  const before = await server.titles()
  await app.flip('Refuse sign-in', true)
  await app.add('Written while refused')
  await app.untilSummary('Waiting for sign-in, 1 change saved here')

  // With its tokens gone too, the device is refused at the sign-in itself, and not only at the refresh.
  await app.page.evaluate(() => localStorage.clear())
  await app.page.reload()
  await app.press('Sign in')
  await app.page.getByRole('alert').getByText('The server refused the sign-in.').waitFor()
  await app.untilSummary('Waiting for sign-in, 1 change saved here')

  await app.flip('Refuse sign-in', false)
  expect(await server.titles()).toEqual(before)
  await app.press('Sign in')
  await app.untilSummary('All changes synced')
  expect(await server.titles()).toEqual([...before, 'Written while refused'])
})

test('adopts the task that a create with an unknown outcome made, and sends the edit that was waiting', async () => {
  const server = await newServer()
  const app = await server.open()
  const before = await server.titles()

  // The API stores the task and its answer is lost. No repeat gets through until the idempotency key has expired.
  let attempts = 0
  await app.page.route('**/api/tasks', (route) => (attempts++ === 0 ? route.continue() : route.abort()))
  await app.flip('Lose the next response', true)
  await app.add('Sent once')
  await app.untilSummary('1 change saved here')
  await eventually(server.titles).toEqual([...before, 'Sent once'])
  await app.rename('Sent once', 'Renamed since')
  await app.page.evaluate(`testDate.skippedMs += ${2 * DAY_MS}`)
  await app.press('Sync now')
  await app.task('Renamed since').getByText('The server may already have this change.').waitFor()
  await app.page.unroute('**/api/tasks')
  await app.press('Sync now')
  await eventually(app.titles).toEqual([...before, 'Sent once', 'Renamed since'])

  await app.press('Same as the synced “Sent once”')
  await app.untilSummary('All changes synced')
  expect(await server.titles()).toEqual([...before, 'Renamed since'])
  await eventually(app.titles).toEqual([...before, 'Renamed since'])
})

test('with nothing to send, tells a failing server from a lost connection and from a refused sign-in', async () => {
  const server = await newServer()
  const app = await server.open()
  await app.page.route('**/api/tasks/changes*', (route) => route.fulfill({ status: 500 }))
  await app.press('Sync now')
  await app.untilSummary('Waiting for the server')
  await app.page.unroute('**/api/tasks/changes*')

  await app.flip('Go offline', true)
  await app.untilSummary('Offline')
  await app.flip('Refuse sign-in', true)
  await app.flip('Go offline', false)
  await app.untilSummary('Waiting for sign-in')
  await app.flip('Refuse sign-in', false)
  await app.press('Sign in')
  await app.untilSummary('All changes synced')
})

test('after a reload, the devtools light the inner state of a write that was made offline', async () => {
  const app = await (await newServer()).open()
  await app.flip('Go offline', true)
  await app.add('Unsent')
  await app.untilSummary('Offline, 1 change saved here')
  await app.page.reload()
  await app.page.getByText('Machines', { exact: true }).click()
  const lit = app.page.locator('holdfast-statechart [aria-current=true]')
  await eventually(() => lit.getAttribute('aria-label')).toBe('pending.ready')
})
