import { fork } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdtempSync } from 'node:fs'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { build, preview } from 'vite'
import { afterAll, beforeAll, onTestFinished } from 'vitest'
import { launchBrowser } from '../../support/browser-app.js'
import { sourceAliases } from '../../support/source-aliases.js'
import { CHECKOUT, extractReleasedSource } from '../released-source.js'
import type { Call, Reply, Setup } from './commands.js'

const APP = 'test/e2e/upgrade-app'

export type Build = 'released' | 'current'

/** Runs one command in a client. Await each before the next. */
export type Tab = (...call: Call) => Promise<any>

/** Opens a client of either build. All clients of one device share a database. */
export type Device = (build: Build, setup: Setup) => Promise<Tab>

async function readyTab(send: (call: Call) => Promise<Reply>): Promise<Tab> {
  const tab: Tab = async (...call) => {
    const { value, failure } = await send(call)
    if (failure) throw Object.assign(new Error(failure.message), failure)
    return value
  }
  await tab('ready')
  return tab
}

/** Gives a test file the app on both builds, and two ways to make a device that lasts for one test. */
export function setUpBuilds(): Record<'processes' | 'tabs', () => Promise<Device>> {
  const released = extractReleasedSource()
  const roots: Record<Build, string> = { released: released.root, current: CHECKOUT }
  let origin: string
  afterAll(released.remove)

  beforeAll(async () => {
    cpSync(join(CHECKOUT, APP), join(released.root, APP), { recursive: true })
    // Both builds are served from one origin, because tabs share storage only within an origin.
    const site = join(released.root, 'site')
    const common = { configFile: false, logLevel: 'error' } as const
    for (const [name, root] of Object.entries(roots)) {
      const alias = sourceAliases('browser').map(({ find, replacement }) => ({
        find,
        replacement: replacement.replace(CHECKOUT, join(root, '/')),
      }))
      const output = { outDir: join(site, name), minify: false }
      await build({ ...common, root: join(root, APP), base: `/${name}/`, resolve: { alias }, build: output })
    }
    const server = await preview({ ...common, build: { outDir: site }, preview: { host: '127.0.0.1', port: 0 } })
    origin = `http://127.0.0.1:${(server.httpServer.address() as AddressInfo).port}`
    return () => server.close()
  })

  return {
    async processes() {
      const directory = mkdtempSync(join(released.root, 'data-'))
      return async (name, setup) => {
        // tsx resolves 'holdfast' by the tsconfig.json of the working directory.
        const child = fork(join(roots[name], APP, 'process.ts'), [JSON.stringify({ ...setup, directory })], {
          cwd: roots[name],
          execArgv: ['--import', 'tsx'],
        })
        const exited = once(child, 'exit')
        onTestFinished(async () => void (child.kill('SIGKILL') && (await exited)))
        await once(child, 'message')
        return readyTab(async (call) => {
          child.send(call)
          return (await once(child, 'message'))[0]
        })
      }
    },
    async tabs() {
      const browser = await launchBrowser()
      onTestFinished(browser.stop)
      return async (name, setup) => {
        const page = await browser.open(`${origin}/${name}/?${new URLSearchParams({ setup: JSON.stringify(setup) })}`)
        return readyTab((call) => page.evaluate(`run(${JSON.stringify(call)})`))
      }
    },
  }
}
