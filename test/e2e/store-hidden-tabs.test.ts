import { setTimeout } from 'node:timers/promises'
import type { Page } from 'playwright'
import { expect, it } from 'vitest'
import { crash, setVisibility } from '../support/browser-app.js'
import { isDatabaseClaimed, suspend } from './page-lifecycle.js'
import { add, eventually, ids, leads, setUpNotesApp, tamperWithWorkers } from './store-app/harness.js'

const { load, open } = setUpNotesApp()

/** Longer than a hidden tab lingers, and than a call waits before it is reported. Nothing may happen in this time. */
const QUIET_MS = 4500

const terms = (page: Page): Promise<number> => page.evaluate(() => app.terms)
const blocked = (page: Page): Promise<boolean[]> => page.evaluate(() => app.blocked)

async function hideUntilReleased(...tabs: Page[]): Promise<void> {
  for (const tab of tabs) await setVisibility(tab, 'hidden')
  await eventually(() => isDatabaseClaimed(tabs[0]!)).toBe(false)
}

it('lets a new tab write after the only tab was hidden and then suspended', async () => {
  const first = await open()
  await hideUntilReleased(first)
  const resume = await suspend(first)
  const second = await open()
  await add(second, 'while suspended')
  expect([await leads(second), await blocked(second)]).toEqual([true, []])

  await resume()
  await add(first, 'resumed')
  expect([await leads(first), await ids(first)]).toEqual([false, ['while suspended', 'resumed']])
})

it('does not pass the lead to a hidden follower that is suspended', async () => {
  const [leader, sleeper, other] = [await open(), await open(), await open()]
  await setVisibility(sleeper, 'hidden')
  await ids(sleeper)
  await suspend(sleeper)
  await leader.close()
  await add(other, 'written')
  expect(await leads(other)).toBe(true)
})

it.each<[string, (page: Page) => Promise<unknown>]>([
  ['reads', ids],
  ['commits', (page) => add(page, 'hidden')],
  ['becomes visible', (page) => setVisibility(page, 'visible')],
])('leads again, on the same worker, when a tab that has let go %s', async (_, wake) => {
  const page = await open()
  const workers = page.workers()
  await hideUntilReleased(page)
  await wake(page)
  await eventually(() => terms(page)).toBe(2)
  expect(page.workers()[0]).toBe(workers[0])
})

it('opens in a tab that is hidden from the start, as a follower or alone', async () => {
  const [leader, page] = [await open(), await load()]
  const errors: Error[] = []
  page.on('pageerror', (error) => errors.push(error))
  await setVisibility(page, 'hidden')
  await page.evaluate(() => app.open())
  await leader.close()
  await add(page, 'alone')
  await eventually(() => isDatabaseClaimed(page)).toBe(false)
  expect(errors).toEqual([])
})

it('leads while it is hidden for exactly as long as it is busy', async () => {
  const page = await open()
  await hideUntilReleased(page)
  await page.evaluate(() => app.setBusy(true))
  await eventually(() => leads(page)).toBe(true)
  await setTimeout(QUIET_MS)
  expect([await leads(page), await terms(page)]).toEqual([true, 2])
  await page.evaluate(() => app.setBusy(false))
  await eventually(() => isDatabaseClaimed(page)).toBe(false)
})

it('does not hand the lead back and forth between hidden tabs that read after every commit', async () => {
  const tabs = [await open(), await open(), await open()]
  for (const tab of tabs) await tab.evaluate(() => app.readOnRings())
  await hideUntilReleased(...tabs)
  const rings = await tabs[2]!.evaluate(() => app.rings)
  await add(tabs[1]!, 'one more')
  await eventually(() => tabs[2]!.evaluate(() => app.rings)).toBeGreaterThan(rings)
  await eventually(() => isDatabaseClaimed(tabs[0]!)).toBe(false)

  const before = await Promise.all(tabs.map(terms))
  await setTimeout(QUIET_MS)
  expect(await Promise.all(tabs.map(terms))).toEqual(before)
})

it.each<[string, (leader: Page) => Promise<unknown>]>([
  ['closes', (leader) => leader.close()],
  ['crashes', crash],
])('has a hidden follower take one turn as leader when the leader %s, in case it left work', async (_, end) => {
  const [leader, follower] = [await open(), await open()]
  await setVisibility(follower, 'hidden')
  await end(leader)
  await eventually(() => terms(follower)).toBe(1)
  await eventually(() => isDatabaseClaimed(follower)).toBe(false)
})

it('has a hidden tab that has let go serve a tab that cannot open the file', async () => {
  const [healthy, broken] = [await open(), await load()]
  await broken.route('**/worker-*.js', (route) => route.abort())
  await broken.evaluate(() => app.open())
  await setVisibility(healthy, 'hidden')
  await eventually(() => healthy.evaluate(() => app.terms > 1 && !app.leads)).toBe(true)
  await eventually(() => isDatabaseClaimed(healthy)).toBe(false)
  await add(broken, 'forwarded')
  expect(await ids(healthy)).toEqual(['forwarded'])
})

it('says that a call waits for a suspended leader, and that it moves again', async () => {
  const [leader, follower] = [await open(), await open()]
  const resume = await suspend(leader)
  const added = add(follower, 'waited')
  await eventually(() => blocked(follower)).toEqual([true])
  await resume()
  await Promise.all([added, add(follower, 'later')])
  expect(await blocked(follower)).toEqual([true, false])
  expect(await ids(follower)).toEqual(['waited', 'later'])
})

it('finishes the call of a follower that was suspended when its answer came', async () => {
  const [leader, follower] = [await open(), await open()]
  const resume = await suspend(follower, "globalThis.added = app.add('answered')")
  await eventually(() => ids(leader)).toEqual(['answered'])
  await resume()
  await follower.evaluate('added')
  expect(await ids(follower)).toEqual(['answered'])
})

it('opens behind a suspended leader, says so, and goes on when that tab is closed', async () => {
  const [leader, page] = [await open(), await load()]
  await suspend(leader)
  const opened = page.evaluate(() => app.open())
  await eventually(() => blocked(page)).toEqual([true])
  await leader.close()
  await opened
  expect([await blocked(page), await leads(page)]).toEqual([[true, false], true])
})

it('rejects an export that waits for a suspended leader', async () => {
  const [leader, page] = [await open(), await load()]
  await suspend(leader)
  await expect(page.evaluate(() => app.store.export('ada'))).rejects.toThrow('another tab')
})

it('does not report a leader that is slow to open the file, or to run a call', async () => {
  const [leader, follower] = [await load(), await load()]
  const stall = `for (const end = Date.now() + ${QUIET_MS}; Date.now() < end; );`
  await tamperWithWorkers(
    leader,
    `${stall} addEventListener('message', ({ data }) => {
    if (JSON.stringify(data).includes('slow note')) { ${stall} }
  })`,
  )
  const leaderOpened = leader.evaluate(() => app.open())
  await eventually(() => isDatabaseClaimed(follower)).toBe(true)
  await Promise.all([leaderOpened, follower.evaluate(() => app.open())])
  await add(follower, 'slow note')
  expect([await leads(leader), await blocked(leader), await blocked(follower)]).toEqual([true, [], []])
})
