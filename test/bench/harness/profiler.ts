import { mkdirSync, writeFileSync } from 'node:fs'
import type { Profiler as V8 } from 'node:inspector'
import { basename } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { CDPSession } from 'playwright'

const FOLDER = fileURLToPath(new URL('../../../.cache/bench/', import.meta.url))
const SAMPLING_MICROSECONDS = 200
const TOP = 25

type Send = (method: string, params?: object) => Promise<any>

/** Records CPU profiles of a page and of its workers: one for each thread and timed stretch. */
export class Profiler {
  readonly #profiles: { thread: string; profile: V8.Profile }[] = []
  #threads: { thread: string; send: Send }[] = []

  /** A worker that starts later is not recorded. */
  async start(devtools: CDPSession): Promise<void> {
    const { targetInfos } = await devtools.send('Target.getTargets')
    this.#threads = [{ thread: 'page', send: devtools.send.bind(devtools) as Send }]
    for (const { type, targetId } of targetInfos)
      if (type === 'worker') this.#threads.push({ thread: 'worker', send: await attach(devtools, targetId) })
    for (const { send } of this.#threads) {
      await send('Profiler.enable')
      await send('Profiler.setSamplingInterval', { interval: SAMPLING_MICROSECONDS })
      await send('Profiler.start')
    }
  }

  async stop(): Promise<void> {
    for (const { thread, send } of this.#threads)
      this.#profiles.push({ thread, profile: (await send('Profiler.stop')).profile })
  }

  /** Saves the profiles for Chrome's Performance panel, and prints the top functions of each. */
  report(name: string): void {
    mkdirSync(FOLDER, { recursive: true })
    for (const [index, { thread, profile }] of this.#profiles.entries()) {
      const path = `${FOLDER}${name}-${index}-${thread}.cpuprofile`
      writeFileSync(path, JSON.stringify(profile))
      const lines = selfTimes(profile).map(([place, ms]) => `${ms.toFixed(1).padStart(9)} ms  ${place}`)
      console.log([`\nSelf time in ${path}`, ...lines.slice(0, TOP)].join('\n'))
    }
  }
}

function selfTimes({ nodes, samples = [], timeDeltas = [] }: V8.Profile): [place: string, ms: number][] {
  const places = new Map(nodes.map(({ id, callFrame }) => [id, placeOf(callFrame)]))
  const totals = new Map<string, number>()
  for (const [index, id] of samples.entries()) {
    const place = places.get(id)!
    // A sample stands for the time until the next one.
    totals.set(place, (totals.get(place) ?? 0) + (timeDeltas[index + 1] ?? 0) / 1000)
  }
  return [...totals].sort(([, one], [, other]) => other - one)
}

function placeOf({ functionName, url, lineNumber }: V8.ProfileNode['callFrame']): string {
  // SQLite's build has no function names.
  if (url.endsWith('.wasm')) return '(SQLite)'
  return `${functionName || '(anonymous)'}${url && `  ${basename(url)}:${lineNumber + 1}`}`
}

/** Playwright has no session for a worker, so its messages travel through the page's. */
async function attach(devtools: CDPSession, targetId: string): Promise<Send> {
  const { sessionId } = await devtools.send('Target.attachToTarget', { targetId, flatten: false })
  const waiting = new Map<number, (result: unknown) => void>()
  devtools.on('Target.receivedMessageFromTarget', (event) => {
    const { id, result } = JSON.parse(event.message)
    if (event.sessionId === sessionId) waiting.get(id)?.(result)
  })
  return (method, params) =>
    new Promise((resolve, reject) => {
      const id = waiting.size
      waiting.set(id, resolve)
      const message = JSON.stringify({ id, method, params })
      devtools.send('Target.sendMessageToTarget', { sessionId, message }).catch(reject)
    })
}
