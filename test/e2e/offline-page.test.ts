// Runs the code of docs/offline-page.md as it is written there.
import type { Page } from 'playwright'
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest'
import { type Browser, devtoolsOf, launchBrowser } from '../support/browser-app.js'
import type { Match } from '../support/fault-proxy.js'
import { fireSyncEvent, recordSyncTags } from './background-sync.js'
import { setUpRecipe } from './offline-page-app/harness.js'

type Site = Awaited<ReturnType<ReturnType<typeof setUpRecipe>>>
type Tab = Awaited<ReturnType<typeof openClient>>

let browser: Browser
beforeAll(async () => {
  browser = await launchBrowser()
})
afterEach(closeTabs)
afterAll(() => browser.stop())

const isCreate: Match = ({ method }) => method === 'POST'
const releaseOf = (page: Page) => page.evaluate(() => app.release)
const openClient = (page: Page, options = {}) => page.evaluateHandle((given) => app.openClient(given), options)
const add = (tab: Tab, title: string) =>
  tab.evaluate(async ({ collections }, title) => void (await collections.tasks.create({ title })), title)
const rows = (tab: Tab) =>
  tab.evaluate(async ({ collections }) =>
    (await collections.tasks.find({ orderBy: { title: 'asc' } })).map(
      ({ data, sync }) => `${data.title}: ${sync.status}`,
    ),
  )

/** Leaves the browser's first page, which is blank. */
async function closeTabs(): Promise<void> {
  for (const page of browser.context.pages().slice(1)) await page.close()
}

/** Opens the app, and waits until the service worker has stored it. */
async function visit({ proxy }: Site): Promise<Page> {
  const page = await browser.open(`${proxy.url}/?from=link`)
  await page.waitForFunction(() => navigator.serviceWorker.controller?.state === 'activated')
  return page
}

/** Deploys release 2, and waits until the browser has downloaded it. */
async function deploy(site: Site, page: Page): Promise<void> {
  site.deploy()
  // An update check that began before the deploy finds nothing, so ask until one has found the new worker.
  const check = () =>
    page.evaluate(async () => {
      const registration = await navigator.serviceWorker.ready
      await registration.update()
      return registration.waiting?.state
    })
  await expect.poll(check).toBe('installed')
}

/** The browser activates a waiting worker soon after the last tab has closed, but not at once, so this waits for it. */
async function reopenAsRelease2(site: Site): Promise<Page> {
  const devtools = await devtoolsOf(browser.context.pages()[0]!)
  const statuses = new Map<string, string>()
  devtools.on('ServiceWorker.workerVersionUpdated', ({ versions }) => {
    for (const { scriptURL, versionId, status } of versions) {
      if (scriptURL.startsWith(`${site.proxy.url}/`)) statuses.set(versionId, status)
    }
  })
  await devtools.send('ServiceWorker.enable')
  await expect.poll(() => [...statuses.values()]).toContain('installed')
  const [waiting] = [...statuses].find(([, status]) => status === 'installed')!
  await closeTabs()
  await expect.poll(() => statuses.get(waiting)).toBe('activated')
  await devtools.detach()

  const page = await visit(site)
  expect(await releaseOf(page)).toBe(2)
  return page
}

/** One tab makes a write that the server applies but does not answer, and the other tab one that never arrives. */
async function queueWrites({ proxy }: Site, page: Page, otherPage: Page): Promise<void> {
  const [tab, otherTab] = [await openClient(page), await openClient(otherPage)]
  const unanswered = proxy.holdResponse(isCreate)
  await add(tab, 'applied')
  await unanswered.reached
  const unseen = proxy.holdRequest(isCreate)
  await add(otherTab, 'unseen')
  await unseen.reached
}

async function expectEachWriteOnce(site: Site, page: Page): Promise<void> {
  const tab = await openClient(page)
  await expect.poll(() => rows(tab)).toEqual(['applied: confirmed', 'unseen: confirmed'])
  expect(site.titles()).toEqual(['applied', 'unseen'])
  expect(site.createsReceived()).toBe(2)
}

function itLoadsOffline(startSite: () => Promise<Site>): void {
  it.for([false, true])(
    'saves a file and reloads offline after the first visit (encrypted: %s)',
    async (isEncrypted) => {
      const site = await startSite()
      const page = await visit(site)
      await site.proxy.goOffline()
      // No worker has been started yet, so each one and its wasm must come from the service worker.
      const key = await (await openClient(page, { isEncrypted })).evaluate(async ({ collections }) => {
        const image = new File(['pixels'], 'pump.png')
        return (await collections.photos.create({ title: 'Pump' }, { files: { image } })).key
      })

      await page.reload()
      const tab = await openClient(page, { isEncrypted })
      const read = tab.evaluate(
        async ({ collections }, key) => (await collections.photos.readFile(key, 'image'))?.text(),
        key,
      )
      expect(await read).toBe('pixels')
    },
  )

  it('opens while the server hangs', async () => {
    const site = await startSite()
    await visit(site)
    await closeTabs()
    site.hang()
    const tab = await openClient(await visit(site))
    await add(tab, 'a')
    expect(await rows(tab)).toEqual([expect.stringMatching(/^a: (pending|sending)$/)])
  })

  it('leaves the API and uploaded files to the server', async () => {
    const site = await startSite()
    const page = await visit(site)
    const fetchTasks = () => page.evaluate(() => fetch('/api/tasks').then(({ status }) => status, String))
    expect(await fetchTasks()).toBe(200)
    const other = await browser.context.newPage()
    for (const [path, text] of Object.entries({ '/api/tasks': '[]', '/media/note.txt': 'An uploaded file' })) {
      const response = await other.goto(site.proxy.url + path)
      expect([await response?.text(), response?.fromServiceWorker()]).toEqual([text, false])
    }

    await site.proxy.goOffline()
    expect(await fetchTasks()).toBe('TypeError: Failed to fetch')
  })

  it('keeps an old tab working after a deploy, and sends its writes once from the new release', async () => {
    const site = await startSite()
    const page = await visit(site)
    await page.getByLabel('Draft').fill('Half typed')
    await queueWrites(site, page, await visit(site))
    await deploy(site, page)

    expect(await releaseOf(await visit(site))).toBe(1)
    // Each of these starts workers whose files the server no longer has.
    await openClient(page, { account: 'plain' })
    await openClient(page, { account: 'encrypted', isEncrypted: true })
    expect(await page.getByLabel('Draft').inputValue()).toBe('Half typed')

    await site.proxy.goOffline()
    const updated = await reopenAsRelease2(site)
    await site.proxy.goOnline()
    await expectEachWriteOnce(site, updated)
  })
}

function itOffersTheUpdate(startSite: () => Promise<Site>): void {
  it('updates at the press of the button, but not while another tab is open', async () => {
    const site = await startSite()
    const page = await visit(site)
    const other = await visit(site)
    await other.getByLabel('Draft').fill('Half typed')
    await queueWrites(site, page, other)
    await deploy(site, page)

    const button = page.getByRole('button', { name: 'Update and reload' })
    const refusal = page.waitForEvent('dialog').then((dialog) => dialog.dismiss().then(() => dialog.message()))
    await button.click()
    expect(await refusal).toBe('Close the other tabs of this app first.')
    expect(await other.getByLabel('Draft').inputValue()).toBe('Half typed')

    await other.close()
    // The browser frees the locks of a tab a moment after it has closed.
    const heldLocks = () => page.evaluate(async () => (await navigator.locks.query()).held!.map(({ name }) => name))
    await expect.poll(async () => (await heldLocks()).filter((name) => name === 'open-tab')).toHaveLength(1)
    await Promise.all([page.waitForEvent('load'), button.click()])
    expect(await releaseOf(page)).toBe(2)
    await expectEachWriteOnce(site, page)
  })
}

describe('the recipe', () => itLoadsOffline(setUpRecipe('vite.config.ts')))

describe('with the update button', () => itOffersTheUpdate(setUpRecipe('vite.config.ts', 'src/updates.ts')))

describe('with Background Sync', () => {
  const startSite = setUpRecipe('vite.config.ts, with Background Sync', 'src/sw.js', 'src/updates.ts')
  itLoadsOffline(startSite)
  itOffersTheUpdate(startSite)

  it("sends the old release's write from the new release's worker, with no tab open", async () => {
    const site = await startSite()
    const page = await visit(site)
    await deploy(site, page)
    const tags = await recordSyncTags(page)
    await site.proxy.goOffline()
    const oldTab = await openClient(page, { inBackground: true })
    // The first write finds the server unreachable. Only a write that was never attempted is handed to the worker.
    await add(oldTab, 'attempted')
    await oldTab.evaluate(async (client) => void (await client.sync()))
    await add(oldTab, 'handed over')
    await expect.poll(() => tags.jsonValue()).not.toEqual([])
    const [tag] = await tags.jsonValue()

    await reopenAsRelease2(site)
    await closeTabs()
    await site.proxy.goOnline()
    await fireSyncEvent(browser.context.pages()[0]!, site.proxy.url, tag!)
    await expect.poll(site.titles).toEqual(['handed over'])

    const tab = await openClient(await visit(site), { inBackground: true })
    await expect.poll(() => rows(tab)).toEqual(['attempted: confirmed', 'handed over: confirmed'])
    expect(site.createsReceived()).toBe(2)
  })
})
