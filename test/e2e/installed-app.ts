// Installs the package in a new app, and runs that app, as a user would.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cp, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, onTestFinished } from 'vitest'
import { runForOutput, shellEnv } from '../release/checkout.js'
import { startFaultProxy } from '../support/fault-proxy.js'
import { startJsonServer } from '../support/json-server.js'

/** Starts the app, runs `job` of package-app/job.js, and kills the app. */
export type Life = (input: { baseUrl: string; titles: string[]; left: number }) => Promise<unknown>

export const PACKAGE_APP = new URL('./package-app', import.meta.url)

/** Makes the folder `app` from `template` and installs these packages in it. Returns npm's warnings. */
export async function install(app: string, template: URL, packages: string[]): Promise<string> {
  await cp(template, app, { recursive: true })
  await writeFile(join(app, 'package.json'), JSON.stringify({ private: true, type: 'module' }))
  const options = ['--prefer-offline', '--no-audit', '--no-fund', '--loglevel=warn']
  return (await runForOutput(app, 'npm', 'install', ...options, ...packages)).stderr
}

/** Starts a program, which is killed with its child processes when the test ends. */
export function start(cwd: string, [program, ...args]: string[], env: Record<string, string> = {}) {
  const child = spawn(program!, args, { cwd, env: { ...shellEnv, ...env }, stdio: 'pipe', detached: true })
  child.stderr.pipe(process.stderr)
  const exited = once(child, 'exit')
  async function kill(): Promise<void> {
    // `detached` has made it the leader of a process group of its own.
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, 'SIGKILL')
    await exited
  }
  onTestFinished(kill)

  return {
    kill,
    /** The first text in its output that matches. */
    async printed(pattern: RegExp): Promise<string> {
      for await (const line of createInterface(child.stdout)) {
        const text = pattern.exec(line)?.[0]
        if (!text) continue
        // A program whose output nobody reads would stop when the pipe is full.
        setImmediate(() => child.stdout.resume())
        return text
      }
      throw new Error(`${[program, ...args].join(' ')} ended before it printed ${pattern}.`)
    },
  }
}

/** Runs the job with `runtime`, which is a command such as `['deno', 'run']`. */
export function inProcess(app: string, runtime: string[]): Life {
  return async (input) => {
    const child = start(app, [...runtime, 'process.js', JSON.stringify(input)])
    const rows = await child.printed(/^\[.*/)
    await child.kill()
    return JSON.parse(rows)
  }
}

/** Writes with the API down, dies, and comes back to a lost response. */
export async function expectMainJob(live: Life): Promise<void> {
  const server = await startJsonServer({ tasks: [] })
  onTestFinished(server.stop)
  const proxy = await startFaultProxy(server.url)
  onTestFinished(proxy.stop)
  const titles = ['a', 'b', 'c']

  await proxy.goOffline()
  expect(await live({ baseUrl: proxy.url, titles, left: 3 })).toEqual(titles.map((title) => `${title}: pending`))

  await proxy.goOnline()
  // After an earlier cut Chromium would resend by itself, and this test is about what holdfast sends.
  proxy.loseResponse(({ method }) => method === 'POST', { cut: 'mid-answer' })
  expect(await live({ baseUrl: proxy.url, titles: [], left: 0 })).toEqual(titles.map((title) => `${title}: confirmed`))
  const tasks: { title: string }[] = await (await fetch(`${server.url}/tasks?_sort=title`)).json()
  expect(tasks.map(({ title }) => title)).toEqual(titles)
  expect(proxy.requests.filter(({ method }) => method === 'POST').map(({ status }) => status)).toEqual([201, 201, 201])
}
