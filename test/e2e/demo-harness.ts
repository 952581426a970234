import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { ofetch } from 'ofetch'
import { afterAll, beforeAll, onTestFinished } from 'vitest'
import type { Session, Tag, Task } from '../../packages/demo/model.js'
import { serveApp } from '../../packages/demo/serve-app.js'
import { type Browser, launchBrowser } from '../support/browser-app.js'
import { CONTROL_DATE, type DemoPage, demoPage, RECORD_EVENT_SOURCES } from './demo-page.js'

/** Two of the tasks that the account "field" starts with. */
export const PUMP = 'Replace the filter on pump 3'
export const VALVES = 'Inspect the tunnel valves'

type ServedTask = Task & { id: string; etag: string }

/** Runs what `npm start` runs for the length of a test file, and gives that file one browser. */
export function setUpDemo() {
  const directory = mkdtempSync(join(tmpdir(), 'holdfast-demo-'))
  let browser: Browser
  let startedOrigin: string
  let stopDemo: (() => Promise<unknown>) | undefined

  beforeAll(async () => {
    const demo = startDemo(directory)
    stopDemo = demo.stop
    browser = await launchBrowser()
    await browser.context.addInitScript(RECORD_EVENT_SOURCES)
    await browser.context.addInitScript(CONTROL_DATE)
    startedOrigin = await demo.origin()
  })

  afterAll(async () => {
    await Promise.all([browser?.stop(), stopDemo?.()])
    rmSync(directory, { recursive: true })
  })

  return {
    browser: () => browser,
    /** The process itself. It has one database, so only one test of a file may write to it. */
    startedServer: () => demoServer(startedOrigin, browser),
    /** Serves the app that the process built, by default with a new database, on a port for which the browser has no data. */
    async newServer({ database = join(directory, `${randomUUID()}.db`), port = 0 } = {}) {
      const start = (port: number) => serveApp(join(directory, 'app'), { database, port })
      let api = await start(port)
      const { origin } = api
      onTestFinished(() => api.close())

      async function whileDown(work: () => Promise<void>): Promise<void> {
        await api.close()
        try {
          await work()
        } finally {
          api = await start(Number(new URL(origin).port))
        }
      }
      return { ...demoServer(origin, browser), whileDown }
    },
  }
}

/** Runs what `npm start` runs. `cwd` is the checkout to take it from. */
export function startDemo(directory: string, cwd?: string) {
  const env = { ...process.env, NODE_ENV: undefined, PORT: '0', DEMO_DIR: directory }
  const demo = spawn(process.execPath, ['--import', 'tsx', 'packages/demo/serve.ts'], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const exited = once(demo, 'exit')
  return {
    origin: () => printedOrigin(demo.stdout),
    stop(): Promise<unknown> {
      demo.kill()
      return exited
    },
  }
}

async function printedOrigin(output: Readable): Promise<string> {
  for await (const line of createInterface(output)) {
    const origin = line.match(/(http:\/\/127\.0\.0\.1:\d+)\//)?.[1]
    if (origin) return origin
  }
  throw new Error('The demo ended without printing its URL.')
}

/** Opens pages on a running demo, and reads and writes its API as another device would. */
function demoServer(origin: string, browser: Browser) {
  const api = ofetch.create({ baseURL: `${origin}/api` })

  async function signed(account: string): Promise<Record<string, string>> {
    const { accessToken } = await api<Session>('/sessions', { method: 'POST', body: { account } })
    return { Authorization: `Bearer ${accessToken}`, 'Idempotency-Key': randomUUID() }
  }

  async function call<T>(account: string, path: string, body?: object): Promise<T> {
    return api<T>(path, { method: body ? 'POST' : 'GET', headers: await signed(account), body })
  }

  const served = (account = 'field'): Promise<ServedTask[]> => call(account, '/tasks')
  const servedTags = (): Promise<(Tag & { id: string })[]> => call('field', '/tags')
  const ids = new Map<string, string>()

  return {
    origin,
    async open(account = 'field', profile = browser): Promise<DemoPage> {
      for (const { title, id } of await served()) ids.set(title, id)
      for (const { name, id } of await servedTags()) ids.set(name, id)
      const page = await profile.open(`${origin}/?account=${account}`)
      onTestFinished(() => page.close())
      const app = demoPage(page)
      await app.untilSummary('All changes synced')
      // If the service worker took over the page in the middle of a test, `page.route` could miss a request.
      await page.waitForFunction(() => !navigator.serviceWorker || navigator.serviceWorker.controller)
      return app
    },
    call,
    tasks: async (): Promise<Omit<Task, 'tags'>[]> =>
      (await served()).map(({ title, notes, done }) => ({ title, notes, done })),
    titles: async (account?: string) => (await served(account)).map(({ title }) => title),
    tagNames: async () => (await servedTags()).map(({ name }) => name),
    /** The names of a task's tags in alphabetical order, with the id of any that is not a tag. */
    async tagsOf(title: string): Promise<string[] | undefined> {
      const names = new Map((await servedTags()).map(({ id, name }) => [id, name]))
      const task = (await served()).find((each) => each.title === title)
      return task?.tags.map((id) => names.get(id) ?? id).sort()
    },
    /** The account's photos in the order stored, with their bytes. */
    async photos(): Promise<{ name: string; bytes: Uint8Array }[]> {
      const options = { headers: await signed('field'), responseType: 'arrayBuffer' } as const
      const items = await call<{ name: string; image: string }[]>('field', '/photos')
      return Promise.all(
        items.map(async ({ name, image }) => ({ name, bytes: new Uint8Array(await api(image, options)) })),
      )
    },
    /** Works while the account is offline. A task is named by the title that it had when a page was opened. */
    colleague: {
      edit: (title: string, body: Partial<Task>) =>
        api(`/switches/field/tasks/${ids.get(title)}`, { method: 'PATCH', body }),
      removeTag: (name: string) => api(`/switches/field/tags/${ids.get(name)}`, { method: 'DELETE' }),
      remove: (title: string) => api(`/switches/field/tasks/${ids.get(title)}`, { method: 'DELETE' }),
    },
  }
}
