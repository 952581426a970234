import type { Page } from 'playwright'
import { beforeAll, beforeEach, expect } from 'vitest'
import { type App, type Browser, devtoolsOf, launchBrowser, serveApp } from '../../support/browser-app.js'
import { type Backend, startBackend } from './backend.js'
import type { PageSetup } from './main.js'

/** Polls until the expectation holds. The limit only ends a test that would otherwise hang. */
export const eventually = <T>(read: () => T | Promise<T>) => expect.poll(read, { timeout: 90_000, interval: 50 })

/** `count` titles, in the order in which they sort. */
export const numbered = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, n) => `${prefix} ${String(n).padStart(3, '0')}`)

/** Gives a test file one browser on the task app, and gives each test a new API, empty storage and no pages. */
export function setUpTasksApp() {
  let server: App
  let browser: Browser
  let backend: Backend

  beforeAll(async () => {
    ;[server, browser] = await Promise.all([serveApp(new URL('.', import.meta.url)), launchBrowser()])
    return () => Promise.all([browser.stop(), server.stop()])
  })

  beforeEach(async () => {
    backend = await startBackend()
    return async () => {
      const [blank, ...pages] = browser.context.pages()
      await Promise.all(pages.map((page) => page.close()))
      const devtools = await devtoolsOf(blank!)
      await devtools.send('Storage.clearDataForOrigin', { origin: new URL(server.url).origin, storageTypes: 'all' })
      await backend.stop()
    }
  })

  // Vite puts the service worker among the assets, which makes that folder its scope.
  const load = (): Promise<Page> => browser.open(`${server.url}assets/tasks`)

  async function startIn(page: Page, options: Partial<PageSetup> = {}): Promise<Page> {
    await page.evaluate((setup) => start(setup), { ...(await backend.setup(options.account)), ...options })
    return page
  }

  return {
    browser: () => browser,
    backend: () => backend,
    /** A new tab with no client. */
    load,
    startIn,
    /** A new tab with a client. The first one leads. */
    open: async (options?: Partial<PageSetup>): Promise<Page> => startIn(await load(), options),
  }
}
