import { once } from 'node:events'
import { appendFile, mkdtemp, rm } from 'node:fs/promises'
import { createServer, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { type Browser, launchBrowser } from '../support/browser-app.js'
import { PUMP, startDemo } from './demo-harness.js'
import { demoPage, eventually } from './demo-page.js'

let directory: string
let demo: ReturnType<typeof startDemo>
let browser: Browser
let origin: string

beforeAll(async () => {
  directory = await mkdtemp(join(tmpdir(), 'holdfast-demo-offline-'))
  demo = startDemo(directory)
  browser = await launchBrowser()
  origin = await demo.origin()
})

afterAll(async () => {
  await Promise.all([browser?.stop(), demo.stop()])
  await rm(directory, { recursive: true })
})

async function open() {
  const page = await browser.open(`${origin}/?account=field`)
  onTestFinished(() => page.close())
  await page.waitForFunction(() => navigator.serviceWorker.controller?.state === 'activated')
  return demoPage(page)
}

test('offers a new version, takes it only in the last tab, and keeps the unsent change', async () => {
  const [app, other] = [await open(), await open()]
  await app.untilStatus(PUMP, 'Synced')
  await app.flip('Go offline', true)
  await app.add('Written before the update')

  // A browser takes any change to the worker's bytes for a new version.
  await appendFile(join(directory, 'app/service-worker.js'), '\n// The next version')
  await app.page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()))
  const button = app.page.getByRole('button', { name: 'Update and reload' })
  await button.click()
  await app.page.getByText('Close the other tabs of this app first.').waitFor()
  expect(await app.seriousAxeFindings()).toEqual([])

  await other.page.close()
  // The browser frees the locks of a tab a moment after it has closed.
  const heldLocks = () => app.page.evaluate(async () => (await navigator.locks.query()).held!.map(({ name }) => name))
  await eventually(async () => (await heldLocks()).filter((name) => name?.endsWith('open-tab'))).toHaveLength(1)
  await Promise.all([app.page.waitForEvent('load'), button.click()])
  await app.untilStatus('Written before the update', 'Pending')
  expect(await button.count()).toBe(0)
  await app.flip('Go offline', false)
  await app.untilStatus('Written before the update', 'Synced')
})

// This test stops the demo's server, so it comes last.
test('opens, with its tasks, while the server accepts connections and answers nothing', async () => {
  const first = await open()
  await first.untilStatus(PUMP, 'Synced')
  const titles = await first.titles()
  await first.page.close()

  await demo.stop()
  const sockets: Socket[] = []
  const silent = createServer((socket) => void sockets.push(socket.on('error', () => {})))
  await once(silent.listen(Number(new URL(origin).port), '127.0.0.1'), 'listening')
  onTestFinished(() => {
    silent.close()
    for (const socket of sockets) socket.destroy()
  })

  const app = await open()
  await eventually(app.titles).toEqual(titles)
})
