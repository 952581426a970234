import { availableParallelism, cpus, loadavg, platform } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Page } from 'playwright'
import { devtoolsOf, launchBrowser, serveApp } from '../../support/browser-app.js'
import type { Cue, Host } from '../page/main.js'
import type { Sample } from '../workload.js'
import type { Profiler } from './profiler.js'
import { serveApi } from './server.js'

const TRIAL_TIMEOUT_MS = 300_000

/** One Chromium with a profile on disk, the benchmark's page and its API. */
export interface Stage {
  /** The browser and the machine, for the table's caption. */
  description: string
  /** Runs one step of a case in a new page. */
  play(cue: Omit<Cue, 'apiUrl'>, profiler?: Profiler): Promise<Sample>
  stop(): Promise<void>
}

/** Bundles the page against holdfast's source, and starts everything on loopback. */
export async function openStage(): Promise<Stage> {
  const load = loadavg()[0]!.toFixed(1)
  const app = await serveApp(new URL('../page/', import.meta.url))
  const api = await serveApi()
  const browser = await launchBrowser()
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${platform()}`

  return {
    description: `Chromium ${browser.context.browser()!.version()} on ${machine}. Load average at the start: ${load}.`,
    async play(cue, profiler) {
      const page = await browser.open(app.url)
      try {
        for (const [name, service] of Object.entries(await hostOf(page, profiler)))
          await page.exposeFunction(name, service)
        const sample = page.evaluate((cue) => window.play(cue), { ...cue, apiUrl: api.url })
        return await Promise.race([sample, timeOut()])
      } finally {
        await page.close()
      }
    },
    async stop() {
      await browser.stop()
      await Promise.all([app.stop(), api.stop()])
    },
  }
}

async function hostOf(page: Page, profiler: Profiler | undefined): Promise<Host> {
  const devtools = await devtoolsOf(page)
  return {
    startProfiling: async () => profiler?.start(devtools),
    stopProfiling: async () => profiler?.stop(),
    async heapMegabytes() {
      await devtools.send('HeapProfiler.collectGarbage')
      return (await devtools.send('Runtime.getHeapUsage')).usedSize / 1e6
    },
  }
}

async function timeOut(): Promise<never> {
  await sleep(TRIAL_TIMEOUT_MS, undefined, { ref: false })
  throw new Error(`The trial did not end within ${TRIAL_TIMEOUT_MS / 1000} s.`)
}
