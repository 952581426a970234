import type { Page } from 'playwright'

export const leads = (page: Page): Promise<boolean> => page.evaluate(() => todo.leads)
export const titles = (page: Page): Promise<string[]> => page.evaluate(() => todo.titles())
export const unsent = (page: Page): Promise<string[]> => page.evaluate(() => todo.unsent())
export const add = (page: Page, ...all: string[]): Promise<void> => page.evaluate((all) => todo.add(...all), all)
export const sync = (page: Page): Promise<void> => page.evaluate(async () => void (await todo.client.sync()))

/** Has a tab write until the returned function is called or the tab dies. `resolved` gets each title that it saves. */
export async function keepWriting(page: Page, prefix: string, resolved: string[], pauseMs = 0) {
  page.on('console', (message) => {
    if (message.text().startsWith(`resolved ${prefix}`)) resolved.push(message.text().replace('resolved ', ''))
  })
  const writer = await page.evaluateHandle((args) => todo.keepWriting(...args), [prefix, pauseMs] as const)
  return (): Promise<void> => writer.evaluate((stop) => stop())
}
