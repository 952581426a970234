import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { launchBrowser, serveApp } from '../../support/browser-app.js'

/** Something that runs the diary, and can be killed with SIGKILL. */
export interface Host {
  /** Starts `workForEver`. `onFailure` is called if that ends by itself. */
  start(name: string, report: (what: string) => void, onFailure: (error: unknown) => void): Promise<void>
  kill(): Promise<void>
  finish(): Promise<unknown>
  stop(): Promise<void>
}

declare const openDiary: (setup: object) => any

/** Runs the built package, so `npm run prepare` comes first. */
export async function nodeHost(baseUrl: string): Promise<Host> {
  const setup = { baseUrl, directory: mkdtempSync(join(tmpdir(), 'holdfast-soak-')) }
  async function load(): Promise<ChildProcess> {
    const child = fork(new URL('./process.js', import.meta.url), { execArgv: [] })
    await once(child, 'message')
    return child
  }
  let next = load()
  let child: ChildProcess

  async function kill(): Promise<void> {
    const closed = once(child.removeAllListeners('exit'), 'close')
    child.kill('SIGKILL')
    await closed
  }
  return {
    async start(name, report, onFailure) {
      child = await next
      child
        .on('message', report)
        .on('exit', onFailure)
        .send({ ...setup, name })
      next = load()
    },
    kill,
    async finish() {
      child = await next
      child.send(setup)
      const [held] = await once(child, 'message')
      await kill()
      return held
    },
    async stop() {
      for (const each of [child, await next]) each.kill('SIGKILL')
      rmSync(setup.directory, { recursive: true })
    },
  }
}

export async function chromiumHost(baseUrl: string): Promise<Host> {
  const [app, browser] = await Promise.all([serveApp(new URL('page/', import.meta.url)), launchBrowser()])
  let isKilling = false
  return {
    async start(name, report, onFailure) {
      isKilling = false
      const page = await browser.open(app.url)
      page.on('console', (message) => message.type() === 'log' && report(message.text())).on('pageerror', onFailure)
      page
        .evaluate(([baseUrl, name]) => openDiary({ baseUrl }).workForEver(name, console.log), [baseUrl, name])
        .catch((error) => isKilling || onFailure(error))
    },
    kill() {
      isKilling = true
      return browser.killAndRestart()
    },
    finish: async () => (await browser.open(app.url)).evaluate((baseUrl) => openDiary({ baseUrl }).finish(), baseUrl),
    stop: async () => void (await Promise.all([browser.stop(), app.stop()])),
  }
}
