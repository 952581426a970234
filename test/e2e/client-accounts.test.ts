import type { Page } from 'playwright'
import { expect, it } from 'vitest'
import { isWrite } from './client-app/backend.js'
import { eventually, setUpTasksApp } from './client-app/harness.js'
import { add, sync, titles, unsent } from './client-app/tab.js'

const { backend, open, startIn } = setUpTasksApp()

const logout = (page: Page, choice?: 'keep' | 'discard'): Promise<string> =>
  page.evaluate((unsent) => outcomeOf(todo.client.logout({ unsent })), choice)
const tryAdd = (page: Page): Promise<string> => page.evaluate(() => outcomeOf(todo.add('another')))
const files = (page: Page): Promise<string[]> => page.evaluate(() => storedFiles())

it("neither shows nor sends one account's queued writes as the next account's", async () => {
  await backend().proxy.goOffline()
  const [leader, follower] = [await open(), await open()]
  await add(leader, "ada's")
  expect([await logout(follower), await tryAdd(leader)]).toEqual(['unsent-changes', 'resolved'])
  expect([await logout(follower, 'keep'), await tryAdd(leader)]).toEqual(['resolved', 'closed'])

  await startIn(follower, { account: 'bob' })
  await backend().proxy.goOnline()
  await add(follower, "bob's")
  await sync(follower)
  expect([await titles(follower), await backend().titles('bob')]).toEqual([["bob's"], ["bob's"]])
  expect(backend().writes()).toHaveLength(1)

  await startIn(leader)
  await eventually(() => unsent(leader)).toEqual([])
  expect(await backend().titles('ada')).toEqual(["ada's", 'another'])
})

it.each([0, 1])('closes every tab when tab %i logs out, and lets a late response write nothing', async (index) => {
  const tabs = [await open(), await open()]
  for (const tab of tabs) await tab.evaluate(() => todo.watch())
  const holds = [backend().proxy.holdResponse(isWrite), backend().proxy.holdResponse(({ method }) => method === 'GET')]
  const pulled = tabs[1]!.evaluate(() => outcomeOf(todo.client.collections.tasks.pull()))
  await holds[1]!.reached
  await add(tabs[0]!, 'in flight')
  await holds[0]!.reached

  expect(await logout(tabs[index]!, 'discard')).toBe('resolved')
  for (const { release } of holds) release()
  expect(await pulled).toBe('closed')
  for (const tab of tabs) {
    await eventually(() => tab.evaluate(() => todo.shown)).toBe('completed')
    expect(await tryAdd(tab)).toBe('closed')
    await tab.evaluate(() => todo.client.close())
  }
  expect(await files(tabs[0]!)).toEqual([])
})

it('leaves no credential and no deleted payload in the files', async () => {
  const page = await open()
  const { accessToken, refreshToken } = (await backend().setup()).session
  const answer = { status: 401, headers: { 'Access-Control-Allow-Origin': '*' }, body: `"${accessToken} is bad"` }
  backend().proxy.answer(answer, isWrite)
  await add(page, 'public words', 'private words')
  await eventually(() => unsent(page)).toEqual([])
  await page.evaluate(() => todo.remove('private words'))
  await eventually(() => unsent(page)).toEqual([])
  await backend().proxy.goOffline()
  await add(page, 'frozen request')
  await sync(page)

  const renewed = await page.evaluate(async () => (await (await caches.match('/sessions/ada'))!.json()).accessToken)
  const found = async (...secrets: string[]): Promise<string[]> => {
    const bytes = (await files(page)).join()
    return ['public words', accessToken, refreshToken, renewed, ...secrets].filter((text) => bytes.includes(text))
  }
  // The log still holds every page that was ever written.
  expect(await found()).toEqual(['public words'])
  await page.evaluate(() => todo.client.close())
  expect(await found('private words')).toEqual(['public words'])
})
