// Runs the Next.js page of docs/platforms.md as it is written there.
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import type { Page } from 'playwright'
import { beforeAll, expect, it, onTestFinished } from 'vitest'
import { start } from '../e2e/installed-app.js'
import { savePrintedCode } from '../e2e/printed-code.js'
import { manifest, run } from '../release/checkout.js'
import { launchBrowser } from '../support/browser-app.js'
import { startJsonServer } from '../support/json-server.js'
import { setUpPackedApp } from './packed-app.js'

const NEXT = [process.execPath, 'node_modules/next/dist/bin/next']

const others = ['react', 'react-dom', 'typescript', '@types/node', '@types/react']
const app = setUpPackedApp(new URL('./next-app', import.meta.url), [
  'next@16.5.3',
  ...others.map((name) => `${name}@${manifest.devDependencies[name]}`),
])
beforeAll(() => savePrintedCode('docs/platforms.md', 'app/page.tsx', app))

it.for([
  { mode: 'build', bundler: '--turbopack' },
  { mode: 'dev', bundler: '--turbopack' },
  { mode: 'build', bundler: '--webpack' },
  { mode: 'dev', bundler: '--webpack' },
])('keeps writes through a reload, and sends them: next $mode $bundler', async ({ mode, bundler }) => {
  const server = await startJsonServer({ tasks: [] })
  onTestFinished(server.stop)
  const origin = await serve(mode, bundler, server.url)
  // The dev server compiles a route at its first request, and may then reload every open page.
  expect(await (await fetch(origin)).text()).toContain('Loading…')
  expect(await (await fetch(`${origin}/vault`)).text()).toContain('Vault')
  await expectOneOrderForOneKey(origin)

  const browser = await launchBrowser()
  onTestFinished(browser.stop)
  const errors: string[] = []
  browser.context.on('weberror', (failure) => errors.push(failure.error().message))
  await browser.context.route('**/api/**', (route) => route.abort())
  const page = await browser.open(origin)
  const rows = () => page.getByRole('listitem').allTextContents()
  await page.getByRole('button', { name: 'Add a task' }).click()
  await expect.poll(rows).toEqual(['Buy milk (pending)'])
  await page.reload()
  await expect.poll(rows).toEqual(['Buy milk (pending)'])

  await browser.context.unrouteAll()
  await page.reload()
  await expect.poll(rows).toEqual(['Buy milk (confirmed)'])
  expect(await (await fetch(`${server.url}/tasks`)).json()).toMatchObject([{ title: 'Buy milk' }])

  await expectEncryptedFileToSurvive(await browser.open(`${origin}/vault`))
  expect(errors).toEqual([])
})

async function serve(mode: string, bundler: string, apiUrl: string): Promise<string> {
  // The dev server asks npm's registry for the latest version, and has no switch for that. So name a local server.
  const env = { API_URL: apiUrl, npm_config_registry: apiUrl }
  await rm(join(app, '.next'), { recursive: true, force: true })
  if (mode === 'build') await run(app, 'env', `API_URL=${apiUrl}`, ...NEXT, 'build', bundler)
  const command = mode === 'build' ? ['start'] : ['dev', bundler]
  return start(app, [...NEXT, ...command, '--hostname', '127.0.0.1', '--port', '0'], env).printed(/http:\S+/)
}

async function expectOneOrderForOneKey(origin: string): Promise<void> {
  const order = () => fetch(`${origin}/orders`, { method: 'POST', headers: { 'Idempotency-Key': 'first-order' } })
  const [first, repeat] = [await order(), await order()]
  expect([first.status, repeat.status]).toEqual([201, 201])
  expect(await repeat.json()).toEqual(await first.json())
}

async function expectEncryptedFileToSurvive(page: Page): Promise<void> {
  const openPhotos = () => page.waitForFunction(() => (window as any).openPhotos?.())
  const key = await (await openPhotos()).evaluate(async (photos) => {
    return (await photos.create({ title: 'Pump' }, { files: { image: new File(['pixels'], 'pump.png') } })).key
  })
  await page.reload()
  const photos = await openPhotos()
  expect(await photos.evaluate(async (photos, key) => (await photos.readFile(key, 'image')).text(), key)).toBe('pixels')
}
