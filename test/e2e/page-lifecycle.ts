import type { Page } from 'playwright'
import { devtoolsOf, freeze, setVisibility } from '../support/browser-app.js'

/** A page is hidden just before it freezes. This one does not notice, so that it is still leading when it does. */
export async function freezeUnawares(page: Page): Promise<() => Promise<void>> {
  await setVisibility(page, 'visible')
  return freeze(page)
}

/** Goes back, and gives a way to run script: Playwright loses track of a page that comes out of the cache. */
export async function goBack(page: Page): Promise<(expression: string) => Promise<unknown>> {
  await page.evaluate(() => history.back())
  const devtools = await devtoolsOf(page)
  return async (expression) =>
    (await devtools.send('Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true })).result.value
}

/**
 * Runs `lastScript` and then stops the page's scripts with no event, as iOS suspends a tab. Resolves to the function that
 * resumes them. Chromium drops the broadcast messages that arrive in between.
 */
export async function suspend(page: Page, lastScript = ''): Promise<() => Promise<void>> {
  const devtools = await devtoolsOf(page)
  await devtools.send('Debugger.enable')
  const paused = new Promise((resolve) => devtools.once('Debugger.paused', resolve))
  // This call is answered only once the page runs again, or never if it is closed first.
  devtools.send('Runtime.evaluate', { expression: `${lastScript}; debugger` }).catch(() => {})
  await paused
  return async () => void (await devtools.send('Debugger.disable'))
}

/** Whether any tab holds the lead or the files, or is in the queue for them. */
export function isDatabaseClaimed(page: Page): Promise<boolean> {
  return page.evaluate(async () => {
    const { held = [], pending = [] } = await navigator.locks.query()
    return [...held, ...pending].some(({ name = '' }) => /\/(leader|files)$/.test(name))
  })
}
