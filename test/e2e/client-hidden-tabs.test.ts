import { setTimeout } from 'node:timers/promises'
import type { Page } from 'playwright'
import { expect, it } from 'vitest'
import { setVisibility } from '../support/browser-app.js'
import { isWrite } from './client-app/backend.js'
import { eventually, setUpTasksApp } from './client-app/harness.js'
import { add, leads, titles, unsent } from './client-app/tab.js'
import { isDatabaseClaimed, suspend } from './page-lifecycle.js'

const { backend, load, open, startIn } = setUpTasksApp()

/** Several times as long as a hidden tab lingers. Nothing may happen in this time. */
const QUIET_MS = 4000

const CORS = { 'Access-Control-Allow-Origin': '*', 'Access-Control-Expose-Headers': 'Retry-After' }

const terms = (page: Page): Promise<number> => page.evaluate(() => todo.terms)

/** Subscribes to the status, and gives a way to read its latest `waitingFor`. */
async function watchWaitingFor(page: Page): Promise<() => Promise<string | undefined>> {
  const seen = await page.evaluateHandle(() => {
    const seen: { waitingFor?: string } = {}
    todo.client.status$.subscribe(({ waitingFor }) => Object.assign(seen, { waitingFor }))
    return seen
  })
  return () => seen.evaluate(({ waitingFor }) => waitingFor)
}

it('writes and sends from a new tab after the only tab was hidden and then suspended', async () => {
  const first = await open()
  await setVisibility(first, 'hidden')
  await eventually(() => isDatabaseClaimed(first)).toBe(false)
  await suspend(first)
  await add(await open(), 'from the new tab')
  await eventually(backend().titles).toEqual(['from the new tab'])
})

it('says that it waits for another tab while the leader is suspended, and then finishes the write', async () => {
  const [leader, follower] = [await open(), await open()]
  const waitingFor = await watchWaitingFor(follower)
  const resume = await suspend(leader)
  const added = add(follower, 'waited')
  await eventually(waitingFor).toBe('other-tab')

  await resume()
  await added
  await eventually(backend().titles).toEqual(['waited'])
  await eventually(waitingFor).toBeUndefined()
})

it('says that it waits for another tab when it starts behind a suspended leader', async () => {
  const [leader, page] = [await open(), await load()]
  await suspend(leader)
  const started = startIn(page)
  await page.waitForFunction(() => 'todo' in globalThis)
  const waitingFor = await watchWaitingFor(page)
  await eventually(waitingFor).toBe('other-tab')

  await leader.close()
  await started
  await eventually(waitingFor).toBeUndefined()
})

it('sends its retry from a lone hidden tab that has let go in between', async () => {
  const page = await open()
  backend().proxy.answer({ status: 503, headers: { 'Retry-After': '4', ...CORS } }, isWrite)
  await setVisibility(page, 'hidden')
  await add(page, 'retried')
  await eventually(() => backend().writes()).toHaveLength(1)
  await eventually(() => isDatabaseClaimed(page)).toBe(false)
  const termsBefore = await terms(page)

  // Only the server is asked, because a read in the page would itself take the lead.
  await eventually(backend().titles).toEqual(['retried'])
  expect(await terms(page)).toBeGreaterThan(termsBefore)
  await eventually(() => isDatabaseClaimed(page)).toBe(false)
})

it('sends from a lone hidden tab once the server can be reached again', async () => {
  const page = await open()
  await backend().proxy.goOffline()
  await add(page, 'queued')
  await setVisibility(page, 'hidden')
  await eventually(() => isDatabaseClaimed(page)).toBe(false)
  await backend().proxy.goOnline()
  await eventually(backend().titles).toEqual(['queued'])
})

it('keeps the lead in a hidden tab while its request is in flight', async () => {
  const page = await open()
  const { reached, release } = backend().proxy.holdResponse(isWrite)
  await add(page, 'slow')
  await reached
  await setVisibility(page, 'hidden')
  await setTimeout(QUIET_MS)
  expect([await leads(page), await terms(page)]).toEqual([true, 1])
  release()
  await eventually(() => unsent(page)).toEqual([])
  expect(backend().writes()).toHaveLength(1)
})

it('sends from a hidden tab what a closed tab has left unsent', async () => {
  const [leader, hidden] = [await open({ scheduler: 'manualScheduler' }), await open()]
  await setVisibility(hidden, 'hidden')
  await add(leader, 'left behind')
  await leader.close()
  await eventually(backend().titles).toEqual(['left behind'])
})

it('lets hidden tabs with live queries come to rest, and keeps their queries current', async () => {
  const tabs = [await open(), await open(), await open()]
  for (const tab of tabs) {
    await tab.evaluate(() => todo.watch())
    await watchWaitingFor(tab)
    await setVisibility(tab, 'hidden')
  }
  await eventually(() => isDatabaseClaimed(tabs[0]!)).toBe(false)
  await add(tabs[1]!, 'seen by all')
  for (const tab of tabs) await eventually(() => tab.evaluate(() => todo.shown)).toEqual(['seen by all'])
  await eventually(backend().titles).toEqual(['seen by all'])
  await eventually(() => isDatabaseClaimed(tabs[0]!)).toBe(false)

  const before = await Promise.all(tabs.map(terms))
  await setTimeout(QUIET_MS)
  expect(await Promise.all(tabs.map(terms))).toEqual(before)
  expect(await titles(tabs[2]!)).toEqual(['seen by all'])
})
