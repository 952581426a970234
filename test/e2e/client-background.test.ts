import type { Page } from 'playwright'
import { expect, it } from 'vitest'
import { fireSyncEvent, recordSyncTags } from './background-sync.js'
import { isWrite } from './client-app/backend.js'
import { eventually, setUpTasksApp } from './client-app/harness.js'
import { add, sync, titles, unsent } from './client-app/tab.js'

const { backend, browser, load, open, startIn } = setUpTasksApp()

const BACKGROUND = { scheduler: 'backgroundSync' } as const

const databases = (page: Page) => page.evaluate(() => indexedDB.databases())

/** Opens a tab with the service worker, cuts off the API, and waits until these tasks are with the worker. */
async function handOver(all: string[], { isFiredByBrowser = false } = {}): Promise<{ page: Page; tag: string }> {
  const page = await load()
  await page.evaluate(() => installServiceWorker())
  const tags = await recordSyncTags(page, { isFiredByBrowser })
  await backend().proxy.goOffline()
  await add(await startIn(page, BACKGROUND), ...all)
  await eventually(() => page.evaluate(() => countParcels('ada'))).toBe(all.length)
  await eventually(() => tags.jsonValue()).not.toEqual([])
  return { page, tag: (await tags.jsonValue())[0]! }
}

/** Closes every page of the app, brings the API back, and fires the event as the browser would. */
async function fireWithNoPage(tag: string): Promise<void> {
  const [blank, ...pages] = browser().context.pages()
  const { origin } = new URL(pages[0]!.url())
  await Promise.all(pages.map((page) => page.close()))
  await backend().proxy.goOnline()
  await fireSyncEvent(blank!, origin, tag)
}

it('sends with every page closed, and settles the answers at the next open without sending again', async () => {
  const { tag } = await handOver(['one', 'two'], { isFiredByBrowser: true })
  await fireWithNoPage(tag)
  await eventually(backend().titles).toEqual(['one', 'two'])

  const page = await open(BACKGROUND)
  await eventually(() => unsent(page)).toEqual([])
  const rows = await page.evaluate(() => todo.client.collections.tasks.find())
  expect(rows).toMatchObject(Array(2).fill({ id: expect.any(String), sync: { status: 'confirmed' } }))
  expect(backend().writes()).toHaveLength(2)
  await eventually(() => databases(page)).toEqual([])
})

it('has one effect when the browser is killed while the worker waits for an answer', async () => {
  const { tag } = await handOver(['once'])
  const { reached } = backend().proxy.holdResponse(isWrite)
  await fireWithNoPage(tag)
  await reached
  await browser().killAndRestart()

  const page = await open(BACKGROUND)
  await eventually(() => unsent(page)).toEqual([])
  expect([await backend().titles(), await titles(page), backend().writes().length]).toEqual([['once'], ['once'], 2])
})

it("leaves the worker's 401 to the next page, which refreshes the token", async () => {
  const { tag } = await handOver(['one', 'two'])
  await backend().expireToken()
  await fireWithNoPage(tag)
  await eventually(backend().writes).toMatchObject([{ status: 401 }])

  const page = await open(BACKGROUND)
  await eventually(() => unsent(page)).toEqual([])
  expect(await backend().titles()).toEqual(['one', 'two'])
})

it('drains from the page when the event never fires', async () => {
  const { page } = await handOver(['one', 'two'])
  await backend().proxy.goOnline()
  await eventually(() => unsent(page)).toEqual([])
  expect([await backend().titles(), backend().writes().length]).toEqual([['one', 'two'], 2])
})

it('does not send an operation that was discarded just before the last page closed', async () => {
  const { page, tag } = await handOver(['discarded', 'kept'])
  await page.evaluate(async () => {
    const { outbox } = todo.client
    await outbox.discard((await outbox.list())[0]!)
  })
  await fireWithNoPage(tag)
  await eventually(backend().titles).not.toEqual([])

  const reopened = await open(BACKGROUND)
  await eventually(() => unsent(reopened)).toEqual([])
  expect(await backend().titles()).toEqual(['kept'])
})

it.each(['leader', 'follower'])('leaves nothing in IndexedDB when the %s logs out and discards', async (who) => {
  const { page: leader } = await handOver(['private'])
  const page = who === 'leader' ? leader : await open(BACKGROUND)
  expect(await databases(page)).toHaveLength(1)
  await page.evaluate(() => todo.client.logout({ unsent: 'discard' }))
  expect(await databases(page)).toEqual([])
})

it('sends nothing of an account that has logged out, until it is back', async () => {
  const { page, tag } = await handOver(["ada's"])
  await page.evaluate(() => todo.client.logout({ unsent: 'keep' }))
  await add(await startIn(page, { ...BACKGROUND, account: 'bob' }), "bob's")
  await eventually(() => page.evaluate(() => countParcels('bob'))).toBe(1)
  await fireWithNoPage(tag)
  await eventually(() => backend().titles('bob')).toEqual(["bob's"])
  expect(backend().writes()).toHaveLength(1)

  await open(BACKGROUND)
  await eventually(backend().titles).toEqual(["ada's"])
})

it('hands nothing over while no service worker is registered', async () => {
  await backend().proxy.goOffline()
  const page = await open(BACKGROUND)
  await add(page, 'stays here')
  await sync(page)
  await page.evaluate(() => todo.client.close())
  expect([await databases(page), await page.evaluate(() => todo.states.has('handedOver'))]).toEqual([[], false])
})

it("keeps SQLite, XState and RxJS out of the worker's bundle", async () => {
  const script = await (await fetch(await (await load()).evaluate(() => installServiceWorker()))).text()
  expect(script).toContain('sendInBackground')
  expect(script).not.toMatch(/sqlite|sqlocal|xstate|rxjs/i)
})
