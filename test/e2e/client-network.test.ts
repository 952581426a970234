import type { Page } from 'playwright'
import { beforeAll, beforeEach, describe, expect, it } from 'vitest'
import { type App, type Browser, launchBrowser, serveApp } from '../support/browser-app.js'
import { fireSyncEvent, recordSyncTags } from './background-sync.js'
import { eventually } from './client-app/harness.js'
import type { PaymentsSetup } from './payments-app/main.js'
import { isPayment, startPaymentsServer } from './payments-app/server.js'

let app: App
let browser: Browser
let server: Awaited<ReturnType<typeof startPaymentsServer>>

beforeAll(async () => {
  ;[app, browser] = await Promise.all([serveApp(new URL('payments-app/', import.meta.url)), launchBrowser()])
  return () => Promise.all([browser.stop(), app.stop()])
})

beforeEach(async () => {
  server = await startPaymentsServer(app.url)
  return async () => {
    await closePages()
    await server.stop()
  }
})

const closePages = () =>
  Promise.all(
    browser.context
      .pages()
      .slice(1)
      .map((page) => page.close()),
  )

// Vite puts the service worker among the assets, which makes that folder its scope.
const load = (): Promise<Page> => browser.open(`${server.proxy.url}/assets/payments`)

async function openIn(page: Page, setup: PaymentsSetup = {}): Promise<Page> {
  await page.evaluate((setup) => openBank(setup), setup)
  return page
}

const open = async (setup?: PaymentsSetup): Promise<Page> => openIn(await load(), setup)
const pay = (page: Page, memo: string) =>
  page.evaluate(async (memo) => void (await bank.payments.create({ memo })), memo)
const pull = (page: Page) => page.evaluate(async () => void (await bank.payments.pull()))
const shown = (page: Page) => page.evaluate(() => bank.shown())
const outbox = (page: Page) => page.evaluate(() => bank.client.outbox.list())
const statuses = () => server.posts().map(({ status }) => status)

it.each(['online-only', 'optimistic'] as const)(
  'pays once when Chromium resends an %s payment that is still running',
  async (write) => {
    const page = await open({ write })
    let fetches = 0
    page.on('request', (request) => void (request.method() === 'POST' && fetches++))
    server.habits.working = page.waitForResponse((response) => response.status() === 409, { timeout: 90_000 })
    server.proxy.loseResponse(isPayment, { cut: 'while-working' })

    // The pull leaves an open connection, and Chromium resends only on one that it has reused.
    await page.evaluate(async () => {
      await bank.payments.pull()
      await bank.payments.create({ memo: 'Rent' })
    })
    await eventually(() => shown(page)).toEqual([['Rent', 'confirmed']])

    expect([await server.memos(), await outbox(page)]).toEqual([['Rent'], []])
    expect(statuses().slice(0, 2)).toEqual([201, 409])
    expect(server.posts()).toHaveLength(fetches + 1)
    expect(new Set(server.posts().map(({ headers }) => headers['idempotency-key'])).size).toBe(1)
  },
)

it.each([
  ['without httpCache', undefined],
  ['with httpCache', 'httpCache'],
] as const)("leaves nothing in the browser's cache for the next account, %s", async (_, plugin) => {
  const page = await open({ account: 'ada', plugin })
  const isInBrowserCache = () =>
    page.evaluate(() =>
      fetch('/api/payments', { cache: 'only-if-cached', mode: 'same-origin' }).then(
        () => true,
        () => false,
      ),
    )
  await pay(page, 'Private')
  await eventually(() => outbox(page)).toEqual([])
  await pull(page)
  await pull(page)
  await page.evaluate(() => bank.client.logout({ unsent: 'discard' }))

  await pull(await openIn(page, { account: 'bob', plugin }))
  expect(await shown(page)).toEqual([])
  expect(await isInBrowserCache()).toBe(false)

  // An ordinary request does land in that cache, so the check above is able to fail.
  await page.evaluate(async () => (await fetch('/api/payments')).text())
  expect(await isInBrowserCache()).toBe(true)
})

it('keeps a write that is redirected, names the redirect, and suggests the trailing slash', async () => {
  const page = await open()
  // More than the test can use up, so that the error stays until the fault is cleared.
  for (let count = 0; count < 50; count++)
    server.proxy.answer({ status: 301, headers: { Location: '/api/payments/' } }, isPayment)
  await pay(page, 'Rent')
  await eventually(() => outbox(page)).toMatchObject([
    { status: 'pending', error: { message: expect.stringMatching(/redirect.*trailing slash/) } },
  ])
  expect(server.proxy.requests.map(({ path }) => path)).not.toContain('/api/payments/')

  server.proxy.clearFaults()
  await eventually(() => shown(page)).toEqual([['Rent', 'confirmed']])
  expect(await server.memos()).toEqual(['Rent'])
})

describe('with a service worker', () => {
  const BACKGROUND = { sendsInBackground: true }
  const COMPRESSING = { ...BACKGROUND, plugin: 'compression' } as const
  const LONG_MEMO = 'Rent for the whole year. '.repeat(100)

  const encodings = () => server.posts().map(({ headers }) => headers['content-encoding'])

  async function openWithWorker(setup: PaymentsSetup) {
    const page = await load()
    const tags = await recordSyncTags(page)
    await openIn(page, setup)

    /** Pays while the API is out of reach, and has the worker send it after the last page has closed. */
    async function payThroughWorker(...memos: string[]): Promise<void> {
      await server.proxy.goOffline()
      for (const [index, memo] of memos.entries()) {
        await pay(page, memo)
        await eventually(() => page.evaluate(() => bank.countParcels())).toBe(index + 1)
      }
      await eventually(() => tags.jsonValue()).not.toEqual([])
      const [tag] = await tags.jsonValue()
      await closePages()
      await server.proxy.goOnline()
      await fireSyncEvent(browser.context.pages()[0]!, server.proxy.url, tag!)
    }
    return { page, payThroughWorker }
  }

  it('takes JSON that is labelled as HTML for the answer, and does not send again', async () => {
    server.habits.contentType = 'text/html; charset=UTF-8'
    await (await openWithWorker(BACKGROUND)).payThroughWorker('Rent')
    await eventually(statuses).toEqual([201])

    const page = await open(BACKGROUND)
    await eventually(() => shown(page)).toEqual([['Rent', 'confirmed']])
    expect([await server.memos(), statuses()]).toEqual([['Rent'], [201]])
  })

  it('waits after a 403 with Retry-After, and then pays', async () => {
    const { payThroughWorker } = await openWithWorker(BACKGROUND)
    server.proxy.answer({ status: 403, headers: { 'Retry-After': '3600' } }, isPayment)
    await payThroughWorker('Rent')
    await eventually(server.posts).toHaveLength(1)

    const page = await open(BACKGROUND)
    await eventually(() => outbox(page)).toMatchObject([{ status: 'pending', error: { httpStatus: 403 } }])
    await page.evaluate(() => bank.client.sync())
    expect(server.posts()).toHaveLength(1)

    await page.evaluate(() => bank.skip(3_601_000))
    await page.evaluate(() => bank.client.sync())
    await eventually(() => shown(page)).toEqual([['Rent', 'confirmed']])
    expect(await server.memos()).toEqual(['Rent'])
  })

  it('pays once when a gzipped payment loses its answer, although the worker cannot compress', async () => {
    const { page, payThroughWorker } = await openWithWorker(COMPRESSING)
    const { reached } = server.proxy.holdResponse(isPayment)
    await pay(page, LONG_MEMO)
    await reached
    await payThroughWorker('Coffee')
    await eventually(server.memos).toEqual([LONG_MEMO, 'Coffee'])

    const reopened = await open(COMPRESSING)
    await eventually(() => outbox(reopened)).toEqual([])
    expect([await server.memos(), statuses(), encodings()]).toEqual([
      [LONG_MEMO, 'Coffee'],
      [201, 201, 201],
      ['gzip', undefined, 'gzip'],
    ])
  })

  it("pays once when the worker's plain payment loses its answer, although the page compresses", async () => {
    const { payThroughWorker } = await openWithWorker(COMPRESSING)
    server.proxy.loseResponse(({ body }) => body.includes(LONG_MEMO), { cut: 'mid-answer' })
    // The first payment finds the API out of reach, so the page never tries the second itself.
    await payThroughWorker('Coffee', LONG_MEMO)
    await eventually(server.memos).toContain(LONG_MEMO)

    const page = await open(COMPRESSING)
    await eventually(() => outbox(page)).toEqual([])
    expect((await server.memos()).sort()).toEqual(['Coffee', LONG_MEMO])
    expect([statuses(), encodings()]).toEqual([
      [201, 201, 201],
      [undefined, undefined, undefined],
    ])
  })
})
