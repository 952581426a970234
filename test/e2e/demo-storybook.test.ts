import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { type Browser, launchBrowser } from '../support/browser-app.js'

let browser: Browser
let origin: string
let stopStorybook: () => Promise<unknown>

// `npm run test:stories` runs each story alone. This test sees one inside Storybook's own page, as a reader does.
beforeAll(async () => {
  const options = ['dev', '--host', '127.0.0.1', '--ci', '--no-version-updates']
  const storybook = spawn(process.execPath, ['node_modules/.bin/storybook', ...options], {
    env: { ...process.env, NODE_ENV: undefined, VITEST: undefined, NO_COLOR: '1' },
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const exited = once(storybook, 'exit')
  stopStorybook = () => {
    storybook.kill()
    return exited
  }
  browser = await launchBrowser()
  for await (const line of createInterface(storybook.stdout)) {
    const port = line.match(/http:\/\/(?:localhost|127\.0\.0\.1):(\d+)/)?.[1]
    if (!port) continue
    origin = `http://127.0.0.1:${port}`
    return void storybook.stdout.resume()
  }
  throw new Error('Storybook ended without printing its URL.')
})

afterAll(() => Promise.all([browser?.stop(), stopStorybook?.()]))

test("shows a scenario's last request without scrolling, on a laptop's screen", async () => {
  const page = await browser.context.newPage()
  page.setDefaultTimeout(120_000)
  await page.setViewportSize({ width: 1280, height: 800 })
  await page.goto(`${origin}/?path=/story/scenarios-conflicts--manual`)
  const frame = page.locator('#storybook-preview-iframe')
  const story = frame.contentFrame()
  await story.getByRole('button', { name: 'Start over' }).waitFor()
  const request = (await story.getByLabel('Network').getByRole('listitem').nth(3).boundingBox())!
  const visible = (await frame.boundingBox())!
  expect(request.y + request.height).toBeLessThanOrEqual(visible.y + visible.height)
})
