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
