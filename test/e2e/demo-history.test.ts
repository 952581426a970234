import { expect, test } from 'vitest'
import { setUpDemo } from './demo-harness.js'
import { type DemoPage, eventually } from './demo-page.js'

const { newServer } = setUpDemo()

const SEEDED_MESSAGES = 83
const PAGE_SIZE = 20

function scrollUp({ history }: DemoPage): Promise<void> {
  return history.evaluate((scroller) => scroller.scrollTo({ top: -scroller.scrollHeight }))
}

/** Scrolls up, as a reader would, until the whole chat is on the page. */
async function scrollToStart(app: DemoPage): Promise<string[]> {
  await eventually(() => scrollUp(app).then(app.messages)).toHaveLength(SEEDED_MESSAGES)
  return app.messages()
}

/**
 * Resolves once a refresh of the chat has been stored. The screen does not show that, but a pager that shows older pages
 * then checks them with the server, starting with the page before the newest.
 */
function refreshStored({ page }: DemoPage, messageCount: number): Promise<unknown> {
  return page.waitForResponse((response) => response.url().endsWith(`before=${messageCount - PAGE_SIZE + 1}`))
}

test('keeps the loaded history for offline use, and does not move it on reconnecting or when a tab opens', async () => {
  const server = await newServer()
  const app = await server.open()
  await app.page.evaluate(() => navigator.serviceWorker.ready)
  const whole = await scrollToStart(app)

  // A reload refreshes the newest page, and the older pages have to survive that.
  await app.page.reload()
  await eventually(app.messages).toEqual(whole.slice(-PAGE_SIZE))
  await Promise.all([refreshStored(app, whole.length), scrollUp(app)])

  const reading = app.history.getByText('How is station 3?')
  const position = async () => (await reading.boundingBox())!.y - (await app.history.boundingBox())!.y
  let before = 0
  let reconnected: Promise<unknown> | undefined
  await server.whileDown(async () => {
    await app.page.reload()
    await app.untilSummary('Offline')
    expect(await scrollToStart(app)).toEqual(whole)
    await app.history.getByText('This is the start of the chat.').waitFor()
    await reading.scrollIntoViewIfNeeded()
    before = await position()
    // The page may reconnect by itself as soon as the server is back.
    reconnected = refreshStored(app, whole.length)
  })

  /** A new message at the far end shows that the page has been drawn again. */
  async function expectUnmovedAfter(text: string): Promise<void> {
    await server.call('office', '/messages', { text })
    whole.push(text)
    await app.press('Sync now')
    await eventually(app.messages).toEqual(whole)
    expect(Math.abs((await position()) - before)).toBeLessThan(1)
  }

  await Promise.all([reconnected, app.press('Sync now')])
  await expectUnmovedAfter('Back online')

  await Promise.all([refreshStored(app, whole.length), server.open()])
  await expectUnmovedAfter('A second tab is open')
})
