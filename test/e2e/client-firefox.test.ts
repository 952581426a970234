import type { Page } from 'puppeteer-core'
import { expect, it, onTestFinished } from 'vitest'
import { serveApp } from '../support/browser-app.js'
import { startBackend } from './client-app/backend.js'
import { eventually } from './client-app/harness.js'
import { launchFirefox } from './firefox.js'

it('writes offline, reloads, shares between two tabs and sends, in Firefox', async ({ skip }) => {
  const [app, backend] = await Promise.all([serveApp(new URL('./client-app/', import.meta.url)), startBackend()])
  onTestFinished(async () => void (await Promise.all([app.stop(), backend.stop()])))
  const firefox = await launchFirefox(skip)
  onTestFinished(() => firefox.close())

  // Firefox has no Background Sync, so this scheduler must fall back on its timers.
  const setup = { ...(await backend.setup()), scheduler: 'backgroundSync' } as const
  async function open(page: Page): Promise<Page> {
    await page.goto(app.url, { timeout: 0 })
    await page.evaluate((setup) => start(setup).then(() => todo.watch()), setup)
    return page
  }
  const shown = (page: Page) => page.evaluate(() => todo.shown)

  await backend.proxy.goOffline()
  const first = await open(await firefox.newPage())
  await first.evaluate(() => todo.add('before the reload'))
  await first.reload({ timeout: 0 })
  await first.evaluate((setup) => start(setup).then(() => todo.watch()), setup)
  await eventually(() => shown(first)).toEqual(['before the reload'])

  const second = await open(await firefox.newPage())
  await Promise.all([first.evaluate(() => todo.add('first tab')), second.evaluate(() => todo.add('second tab'))])
  const all = ['before the reload', 'first tab', 'second tab']
  for (const tab of [first, second]) await eventually(() => shown(tab)).toEqual(all)

  const [leader, follower] = (await first.evaluate(() => todo.leads)) ? [first, second] : [second, first]
  await leader.close()
  await backend.proxy.goOnline()
  await eventually(() => follower.evaluate(() => todo.unsent())).toEqual([])
  expect(await backend.titles()).toEqual(all)
})
