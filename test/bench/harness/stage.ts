import { rmSync } from 'node:fs'
import { availableParallelism, cpus, loadavg, platform } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import type { Page } from 'playwright'
import { devtoolsOf, launchBrowser, serveApp } from '../../support/browser-app.js'
import type { Cue, Host } from '../page/main.js'
import type { Sample } from '../workload.js'
import { THROTTLING, watchCpu } from './cpu.js'
import { watchMemory } from './memory.js'
import type { Profiler } from './profiler.js'
import { serveApi } from './server.js'

/** Filling a database with 100,000 rows can take many minutes on a busy machine. */
const TIMEOUT_MS = { prepare: 1_200_000, run: 300_000 }
const KEPT_PROFILE = fileURLToPath(new URL('../../../.cache/bench/profile', import.meta.url))
/** Storage belongs to an origin, so the kept profile needs the same port each time. If it is taken, Vite picks the next. */
const KEPT_PORT = 41_730

/** Deletes the profile that is kept between runs, so that its databases are filled again. */
export function removeKeptProfile(): void {
  rmSync(KEPT_PROFILE, { recursive: true, force: true })
}

/** What happens to a page while its work is timed. */
export interface Conditions {
  profiler?: Profiler
  isThrottled?: boolean
}

/** One Chromium with a profile on disk, the benchmark's page and its API. */
export interface Stage {
  /** The browser and the machine, for the table's caption. */
  description: string
  /** Runs one step of a case in a new page. It adds the metric `cpuMs`, for all the timed work. */
  play(cue: Omit<Cue, 'apiUrl'>, conditions: Conditions): Promise<Sample>
  stop(): Promise<void>
}

/** Bundles the page against holdfast's source, and starts everything on loopback. */
export async function openStage(keepsProfile: boolean): Promise<Stage> {
  const load = loadavg()[0]!.toFixed(1)
  const app = await serveApp(new URL('../page/', import.meta.url), keepsProfile ? KEPT_PORT : 0)
  const api = await serveApi()
  const browser = await launchBrowser(keepsProfile ? KEPT_PROFILE : undefined)
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${platform()}`

  return {
    description: `Chromium ${browser.context.browser()!.version()} on ${machine}. Load average at the start: ${load}.`,
    async play(cue, conditions) {
      // Chromium keeps an origin's IndexedDB databases together, so one peer's large database would slow another's opening.
      const page = await browser.open(
        keepsProfile ? app.url.replace('127.0.0.1', `${cue.database}.localhost`) : app.url,
      )
      try {
        let cpuMs = 0
        const host = await hostOf(page, conditions, (ms) => {
          cpuMs += ms
        })
        for (const [name, service] of Object.entries(host)) await page.exposeFunction(name, service)
        const sample = page.evaluate((cue) => window.play(cue), { ...cue, apiUrl: api.url })
        const metrics = await Promise.race([sample, timeOut(TIMEOUT_MS[cue.step])])
        return cue.step === 'run' ? { ...metrics, cpuMs } : metrics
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

async function hostOf(page: Page, { profiler, isThrottled }: Conditions, addCpu: (ms: number) => void): Promise<Host> {
  const devtools = await devtoolsOf(page)
  const throttle = (rate: number): unknown => isThrottled && devtools.send('Emulation.setCPUThrottlingRate', { rate })
  let cpuSinceStart: () => Promise<number>
  let stopWatching: () => number
  return {
    async startWatchingMemory() {
      stopWatching = await watchMemory(page)
    },
    stopWatchingMemory: async () => stopWatching(),
    async startTiming() {
      await profiler?.start(devtools)
      await throttle(THROTTLING)
      cpuSinceStart = await watchCpu(page)
    },
    async stopTiming() {
      addCpu(await cpuSinceStart())
      await throttle(1)
      await profiler?.stop()
    },
    async heapMegabytes() {
      await devtools.send('HeapProfiler.collectGarbage')
      return (await devtools.send('Runtime.getHeapUsage')).usedSize / 1e6
    },
  }
}

async function timeOut(ms: number): Promise<never> {
  await sleep(ms, undefined, { ref: false })
  throw new Error(`The trial did not end within ${ms / 1000} s.`)
}
