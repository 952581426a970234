import type { Page } from 'playwright'
import { afterEach, beforeAll, expect } from 'vitest'
import { type App, type Browser, devtoolsOf, launchBrowser, serveApp } from '../../support/browser-app.js'

/** Polls until the expectation holds. The limit only ends a test that would otherwise hang. */
export const eventually = <T>(read: () => Promise<T>) => expect.poll(read, { timeout: 30_000, interval: 20 })

/** Gives a test file one browser on the notes app, and gives each test an empty OPFS and no pages. */
export function setUpNotesApp() {
  let server: App
  let browser: Browser

  beforeAll(async () => {
    ;[server, browser] = await Promise.all([serveApp(new URL('.', import.meta.url)), launchBrowser()])
    return () => Promise.all([browser.stop(), server.stop()])
  })

  afterEach(async () => {
    await browser.context.unrouteAll({ behavior: 'ignoreErrors' })
    const [blank, ...pages] = browser.context.pages()
    await Promise.all(pages.map((page) => page.close()))
    const devtools = await devtoolsOf(blank!)
    await devtools.send('Storage.clearDataForOrigin', { origin: new URL(server.url).origin, storageTypes: 'all' })
  })

  const load = (): Promise<Page> => browser.open(server.url)
  return {
    browser: () => browser,
    /** A new tab that has not opened the database. */
    load,
    /** A new tab with the database open. The first one leads. */
    async open(): Promise<Page> {
      const page = await load()
      await page.evaluate(() => app.open())
      return page
    },
  }
}

export const leads = (page: Page): Promise<boolean> => page.evaluate(() => app.leads)
export const ids = (page: Page): Promise<string[]> => page.evaluate(() => app.ids())
export const add = (page: Page, id: string): Promise<unknown> => page.evaluate((id) => app.add(id), id)

/** Runs `script` in each worker that starts from now on, ahead of the worker's own code. */
export function tamperWithWorkers(page: Page, script: string): Promise<unknown> {
  return page.route('**/worker-*.js', async (route) => {
    const response = await route.fetch()
    await route.fulfill({ response, body: `${script};\n${await response.text()}` })
  })
}
