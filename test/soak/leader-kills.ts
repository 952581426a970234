/** Kills the leader again and again under three writing tabs, and checks that no write is lost or doubled. */
import { deepStrictEqual } from 'node:assert'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Page } from 'playwright'
import { startBackend } from '../e2e/client-app/backend.js'
import { keepWriting, leads, titles, unsent } from '../e2e/client-app/tab.js'
import { crash, launchBrowser, serveApp } from '../support/browser-app.js'

const KILLS = Number(process.argv[2] ?? 100)
const TABS = 3
const PAUSE_BETWEEN_WRITES_MS = 100
const PATIENCE_MS = 120_000

if (!Number.isSafeInteger(KILLS) || KILLS < 1) throw new Error('Usage: npm run soak [number of kills]')

const ways: ((page: Page) => Promise<unknown>)[] = [crash, (page) => page.close(), (page) => page.reload()]

const [app, backend, browser] = await Promise.all([
  serveApp(new URL('../e2e/client-app/', import.meta.url)),
  startBackend(),
  launchBrowser(),
])
const resolved: string[] = []
const pageErrors: string[] = []
/** Each open tab, and the function that stops its writing. */
const writers = new Map<Page, () => Promise<void>>()

async function addWriter(name: string): Promise<void> {
  const page = await browser.open(app.url)
  page.on('pageerror', ({ message }) => pageErrors.push(message))
  await page.evaluate((setup) => start(setup), await backend.setup())
  writers.set(page, await keepWriting(page, `${name}:`, resolved, PAUSE_BETWEEN_WRITES_MS))
}

async function until<T>(what: string, look: () => Promise<T | undefined | false>): Promise<T> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20)) {
    const found = await look()
    if (found) return found
  }
  throw new Error(`Gave up waiting for ${what}.`)
}

async function findLeader(): Promise<Page | undefined> {
  for (const page of writers.keys()) if (await leads(page)) return page
  return undefined
}

try {
  const startedAt = performance.now()
  for (let tab = 0; tab < TABS; tab++) await addWriter(`first ${tab}`)
  for (let kill = 1; kill <= KILLS; kill++) {
    const leader = await until('a leader', findLeader)
    // So that the kills strike at different points of a commit and a request.
    await sleep(Math.random() * 300)
    writers.delete(leader)
    await ways[kill % ways.length]!(leader)
    await addWriter(`after ${kill}`)
    await leader.close()
    if (kill % 10 === 0) console.log(`${kill} kills, ${resolved.length} writes`)
  }

  await Promise.all([...writers.values()].map((stop) => stop()))
  const survivor = await until('a leader', findLeader)
  await until('an empty outbox', async () => (await unsent(survivor)).length === 0)
  const onServer = await backend.titles()
  const distinct = new Set(onServer)
  const lost = resolved.filter((title) => !distinct.has(title))
  const doubled = onServer.filter((title, index) => title === onServer[index - 1])
  console.table({
    kills: KILLS,
    'writes resolved': resolved.length,
    'rows on the server': onServer.length,
    'requests repeated': backend.writes().length - onServer.length,
    lost: lost.length,
    doubled: doubled.length,
    seconds: Math.round((performance.now() - startedAt) / 1000),
  })
  deepStrictEqual({ lost, doubled, pageErrors }, { lost: [], doubled: [], pageErrors: [] })
  for (const page of writers.keys()) deepStrictEqual(await titles(page), onServer)
} finally {
  await Promise.all([browser.stop(), app.stop(), backend.stop()])
}
