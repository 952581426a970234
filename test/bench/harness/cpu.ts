import type { Page } from 'playwright'

/** How much slower a throttled page runs. Chromium slows only the page's main thread, and not its workers. */
export const THROTTLING = 4

/**
 * Returns a function that gives the CPU time, in milliseconds, which all the browser's processes have used since this
 * call. That includes workers, the network and IndexedDB. The operating system counts it in steps of 10 ms.
 */
export async function watchCpu(page: Page): Promise<() => Promise<number>> {
  const devtools = await page.context().browser()!.newBrowserCDPSession()
  async function secondsByProcess(): Promise<Map<number, number>> {
    const { processInfo } = await devtools.send('SystemInfo.getProcessInfo')
    return new Map(processInfo.map(({ id, cpuTime }) => [id, cpuTime]))
  }
  const start = await secondsByProcess()
  return async () => {
    const end = await secondsByProcess()
    await devtools.detach()
    return 1000 * [...end].reduce((sum, [id, seconds]) => sum + seconds - (start.get(id) ?? 0), 0)
  }
}
