import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { ofetch } from 'ofetch'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import type { Session, Task } from '../../packages/demo/model.js'
import { serveApp } from '../../packages/demo/serve-app.js'
import { type Browser, launchBrowser } from '../support/browser-app.js'
import { type DemoPage, demoPage, eventually } from './demo-page.js'

const PUMP = 'Replace the filter on pump 3'
const VALVES = 'Inspect the tunnel valves'

const directory = mkdtempSync(join(tmpdir(), 'holdfast-demo-'))
let browser: Browser
let startPage: string

// What `npm start` runs. The tests serve the app that it builds.
beforeAll(async () => {
  const env = { ...process.env, NODE_ENV: undefined, PORT: '0', DEMO_DIR: directory }
  const demo = spawn(process.execPath, ['--import', 'tsx', 'packages/demo/serve.ts'], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const exited = once(demo, 'exit')
  try {
    browser = await launchBrowser()
    for await (const line of createInterface(demo.stdout)) {
      const [url] = line.match(/http:\/\/127\.0\.0\.1:\d+\//) ?? []
      if (!url) continue
      startPage = await ofetch(url)
      break
    }
  } finally {
    demo.kill()
    await exited
  }
})

afterAll(async () => {
  await browser?.stop()
  rmSync(directory, { recursive: true })
})

/** A server with a new database. Its port is new too, so the browser has no data for it. */
async function newServer() {
  const start = (port?: number) => serveApp(join(directory, 'app'), { database, port })
  const database = join(directory, `${randomUUID()}.db`)
  let api = await start()
  const { origin, url } = api
  onTestFinished(() => api.close())

  async function call<T>(account: string, path: string, body?: object): Promise<T> {
    const { accessToken } = await ofetch<Session>(`${url}/sessions`, { method: 'POST', body: { account } })
    const headers = { Authorization: `Bearer ${accessToken}`, 'Idempotency-Key': randomUUID() }
    return ofetch<T>(url + path, { method: body ? 'POST' : 'GET', headers, body })
  }

  return {
    async open(account = 'field', profile = browser): Promise<DemoPage> {
      const page = await profile.open(`${origin}/?account=${account}`)
      onTestFinished(() => page.close())
      const app = demoPage(page)
      await app.untilSummary('All changes synced')
      return app
    },
    async whileDown(work: () => Promise<void>): Promise<void> {
      await api.close()
      try {
        await work()
      } finally {
        api = await start(Number(new URL(origin).port))
      }
    },
    call,
    titles: async (account = 'field') => (await call<Task[]>(account, '/tasks')).map(({ title }) => title),
  }
}

test('npm start prints the URL of the app', () => {
  expect(startPage).toContain('<title>Holdfast demo</title>')
})

test('reloads with no server, and then applies each write once despite a dead token and a lost response', async () => {
  const server = await newServer()
  const app = await server.open()
  const before = await app.titles()
  await app.page.evaluate(() => navigator.serviceWorker.ready)

  await server.whileDown(async () => {
    await app.add('Written with no server')
    const devtools = await browser.context.newCDPSession(app.page)
    await devtools.send('Network.clearBrowserCache')
    await app.page.reload()
    await app.untilStatus('Written with no server', 'Pending')
    await app.untilSummary('Offline, 1 change saved here')
    await app.history.getByText('No problem. Log it as you go.').waitFor()
  })
  await app.press('Sync now')
  await app.untilStatus('Written with no server', 'Synced')

  await app.flip('Go offline', true)
  await app.add('Written offline')
  await Promise.all([app.page.waitForResponse('**/expire-token'), app.press('Expire the token')])
  await app.flip('Lose the next response', true)
  await app.flip('Go offline', false)
  await app.untilStatus('Written offline', 'Synced')

  expect(await app.wire()).toContain('POST /tasks 201 replayed')
  expect((await app.wire()).join()).toContain('401 token expired')
  await app.switchNamed('Lose the next response', false).waitFor()
  const after = [...before, 'Written with no server', 'Written offline']
  expect(await server.titles()).toEqual(after)
  expect(await app.titles()).toEqual(after)
})

test('shows conflicts and rejections accessibly, and lets the user settle them', async () => {
  const server = await newServer()
  const app = await server.open()
  async function clash(title: string, mine: string): Promise<void> {
    await app.flip('Go offline', true)
    await app.rename(title, mine)
    await app.editAsColleague()
    await app.flip('Go offline', false)
    await app.untilStatus(mine, 'Conflict')
  }
  await clash(PUMP, 'Replace the whole pump')
  await clash(VALVES, 'Grease the valves')
  await app.flip('Reject the next write', true)
  await app.add('Refused at first')
  await app.task('Refused at first').getByText('The server refused this change').waitFor()

  const pump = app.task('Replace the whole pump')
  const side = (name: string) => pump.getByRole('group', { name }).getByRole('definition').allTextContents()
  expect(await side('Your version')).toEqual(['Replace the whole pump'])
  expect(await side('Their version')).toEqual([`${PUMP} by Friday`])

  expect(await app.seriousAxeFindings()).toEqual([])
  await app.page.emulateMedia({ colorScheme: 'dark' })
  await app.page.setViewportSize({ width: 360, height: 740 })
  expect(await app.seriousAxeFindings()).toEqual([])
  expect(await app.page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360)

  await pump.getByRole('button', { name: 'Keep mine' }).press('Enter')
  await app.task('Grease the valves').getByRole('button', { name: 'Keep theirs' }).press('Enter')
  await app.press('Send again')
  await app.untilSummary('All changes synced')
  const titles = await server.titles()
  expect(titles).toEqual(expect.arrayContaining(['Replace the whole pump', `${VALVES} by Friday`, 'Refused at first']))
  await eventually(app.titles).toEqual(titles)
})

test("keeps an account's unsent change to itself until that account is back", async () => {
  const server = await newServer()
  const app = await server.open()
  await app.flip('Go offline', true)
  await app.add('Only for the field')

  await app.page.getByRole('radio', { name: 'office' }).check()
  expect(await app.titles()).not.toContain('Only for the field')
  await app.untilSummary('All changes synced')
  await eventually(app.titles).toEqual(['Order two pump filters', 'Send the inspection report'])

  await app.page.getByRole('radio', { name: 'field' }).check()
  await app.untilStatus('Only for the field', 'Pending')
  await app.flip('Go offline', false)
  await app.untilStatus('Only for the field', 'Synced')
  expect(await server.titles('field')).toContain('Only for the field')
  expect(await server.titles('office')).toHaveLength(2)
})

test("brings two profiles' chats to the server's order although doorbells are dropped", async () => {
  const server = await newServer()
  const otherProfile = await launchBrowser()
  onTestFinished(() => otherProfile.stop())
  const [field, office] = await Promise.all([server.open('field'), server.open('office', otherProfile)])
  const tail = (app: DemoPage, length: number) => eventually(async () => (await app.messages()).slice(-length))
  await Promise.all([field.flip('Drop push notices', true), office.flip('Drop push notices', true)])

  await field.flip('Go offline', true)
  await field.say('Typed first')
  await field.say('Typed second')
  await field.history.getByRole('listitem').last().getByText('Pending').waitFor()
  await office.say('Arrived first')
  await office.history.getByText('#84').waitFor()
  await field.flip('Go offline', false)
  await tail(field, 3).toEqual(['Arrived first', 'Typed first', 'Typed second'])
  await field.history.getByText('#86').waitFor()

  // The one ring that gets through makes up for the three that did not.
  await office.flip('Drop push notices', false)
  await field.say('This one rings')
  for (const app of [field, office])
    await tail(app, 4).toEqual(['Arrived first', 'Typed first', 'Typed second', 'This one rings'])
})

test('loads older messages on scrolling up, and keeps the one in view where it is', async () => {
  const server = await newServer()
  const { history, messages } = await server.open()
  await eventually(messages).toHaveLength(20)

  for (const length of [40, 60, 80, 83]) {
    const moved = await history.evaluate(async (scroller) => {
      scroller.scrollTop = -scroller.scrollHeight
      const oldest = scroller.querySelector('li')!
      const before = oldest.getBoundingClientRect().top
      let furthest = 0
      for (let framesAfter = 0; framesAfter < 3; framesAfter += oldest.previousElementSibling ? 1 : 0) {
        await new Promise(requestAnimationFrame)
        furthest = Math.max(furthest, Math.abs(oldest.getBoundingClientRect().top - before))
      }
      return furthest
    })
    expect(moved).toBeLessThan(1)
    expect(await messages()).toHaveLength(length)
  }
  await history.getByText('This is the start of the chat.').waitFor()
  expect((await messages())[0]).toBe('How is station 1?')

  // Nor does a new message move the one that is being read.
  const reading = history.getByText('How is station 20?')
  await reading.scrollIntoViewIfNeeded()
  const { y } = (await reading.boundingBox())!
  await server.call('office', '/messages', { text: 'Meanwhile' })
  await eventually(messages).toHaveLength(84)
  expect(Math.abs((await reading.boundingBox())!.y - y)).toBeLessThan(1)
})
