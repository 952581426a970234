import type { Page } from 'playwright'
import { expect, it } from 'vitest'
import { crash, setVisibility } from '../support/browser-app.js'
import { isWrite } from './client-app/backend.js'
import { eventually, setUpTasksApp } from './client-app/harness.js'
import { add, keepWriting, leads, sync, titles, unsent } from './client-app/tab.js'
import { freezeUnawares, goBack } from './page-lifecycle.js'

const { backend, load, open, startIn } = setUpTasksApp()

const shown = (page: Page) => page.evaluate(() => todo.shown)

it('lets three offline tabs write and see every commit, and has one of them send', async () => {
  await backend().proxy.goOffline()
  const tabs = [await open(), await open(), await open()]
  for (const tab of tabs) await tab.evaluate(() => todo.watch())
  await Promise.all(tabs.map((tab, n) => add(tab, `tab ${n}`)))
  const all = ['tab 0', 'tab 1', 'tab 2']
  for (const tab of tabs) await eventually(() => shown(tab)).toEqual(all)

  const senders = new Set<Page>()
  for (const tab of tabs) tab.on('request', (request) => request.method() === 'POST' && senders.add(tab))
  await backend().proxy.goOnline()
  await sync(tabs[2]!)
  expect([await backend().titles(), backend().writes().length]).toEqual([all, 3])
  expect(tabs.map((tab) => senders.has(tab))).toEqual([true, false, false])
})

it.each<[string, (leader: Page) => Promise<unknown>]>([
  ['is closed', (leader) => leader.close()],
  ['crashes', crash],
  ['freezes', freezeUnawares],
  ['is reloaded', (leader) => leader.reload().then(() => startIn(leader))],
])('loses no write and doubles none when the leader %s with a request in flight', async (_, disturb) => {
  const [leader, follower] = [await open(), await open()]
  const { reached } = backend().proxy.holdResponse(isWrite)
  await add(leader, 'in flight')
  await reached
  const resolved = ['in flight']
  const stop = await keepWriting(follower, 'task ', resolved, 20)
  await eventually(() => resolved.length).toBeGreaterThan(3)

  await disturb(leader)
  await eventually(() => leads(follower)).toBe(true)
  await stop()
  await eventually(() => unsent(follower)).toEqual([])
  expect([await backend().titles(), await titles(follower)]).toEqual([resolved.sort(), resolved])
})

it('does not let a leader that wakes with an old answer undo what happened while it was frozen', async () => {
  const [first, second] = [await open(), await open()]
  const { reached, release } = backend().proxy.holdResponse(isWrite)
  await add(first, 'old')
  await reached
  const wake = await freezeUnawares(first)
  await second.evaluate(() => todo.edit('old', { title: 'new' }))
  await eventually(() => unsent(second)).toEqual([])

  release()
  await wake()
  await eventually(() => leads(first)).toBe(false)
  await add(first, 'woken')
  await sync(first)
  const all = ['new', 'woken']
  expect([await backend().titles(), await titles(first), await unsent(first)]).toEqual([all, all, []])
})

it('catches up and sends again after coming back from the back/forward cache', async () => {
  const [first, second] = [await open(), await open()]
  await first.evaluate(() => todo.watch())
  await first.evaluate(() => location.assign('?elsewhere'))
  await eventually(() => leads(second)).toBe(true)
  await add(second, 'while away')
  await second.close()
  const run = await goBack(first)
  // Only a page that was cached has led twice.
  await eventually(() => run('todo.terms')).toBe(2)
  await eventually(() => run('todo.shown')).toEqual(['while away'])
  await run("todo.add('back')")
  await eventually(backend().titles).toEqual(['back', 'while away'])
})

it("finishes a follower's sync() even if the leader closes in the middle of it", async () => {
  const [leader, follower] = [
    await open({ scheduler: 'manualScheduler' }),
    await open({ scheduler: 'manualScheduler' }),
  ]
  await add(follower, 'asked for')
  const { reached } = backend().proxy.holdResponse(isWrite)
  const synced = follower.evaluate(async () => (await todo.client.sync()).counts.pending)
  await reached
  await leader.close()
  expect([await synced, await backend().titles()]).toEqual([0, ['asked for']])
})

it('sends from the healthy tab when the one that should lead cannot open the file', async () => {
  const [healthy, broken] = [await open(), await load()]
  await broken.route('**/worker-*.js', (route) => route.abort())
  await startIn(broken)
  await setVisibility(healthy, 'hidden')
  await eventually(() => healthy.evaluate(() => todo.terms)).toBe(2)
  await add(broken, 'forwarded')
  await eventually(backend().titles).toEqual(['forwarded'])
})

it('refreshes the token once when two tabs find it expired', async () => {
  const { proxy } = backend()
  const tabs = [await open(), await open()]
  await backend().expireToken()
  const isRefresh = ({ method, path }: { method: string; path: string }) =>
    method === 'POST' && path.endsWith('/refresh')
  const { release } = proxy.holdRequest(isRefresh)
  await add(tabs[0]!, 'queued')
  const pulled = tabs[1]!.evaluate(() => todo.client.collections.tasks.pull())
  await eventually(() => proxy.requests.filter(({ status }) => status === 401)).toHaveLength(2)

  release()
  await pulled
  await eventually(backend().titles).toEqual(['queued'])
  expect(proxy.requests.filter(isRefresh)).toHaveLength(1)
})

it('sends when the browser wrongly says that it is offline', async () => {
  const page = await load()
  await page.evaluate(() => void Object.defineProperty(navigator, 'onLine', { value: false }))
  await add(await startIn(page), 'sent anyway')
  await eventually(backend().titles).toEqual(['sent anyway'])
})

it('stops an old tab once a new one has migrated, and sends what the old one had queued', async () => {
  const old = await open({ scheduler: 'manualScheduler' })
  await old.evaluate(() => todo.watch())
  await add(old, 'queued')
  const upgraded = await open({ isUpgraded: true })

  await eventually(() => shown(old)).toBe('storage-newer')
  expect(await old.evaluate(() => outcomeOf(todo.add('too late')))).toBe('storage-newer')
  await eventually(backend().titles).toEqual(['QUEUED'])
  await expect(startIn(old)).rejects.toThrow('a newer version of the app')
  expect(await titles(upgraded)).toEqual(['QUEUED'])
})
