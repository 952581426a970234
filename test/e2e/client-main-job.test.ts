import type { Page } from 'playwright'
import { expect, it, onTestFinished } from 'vitest'
import { startFaultProxy } from '../support/fault-proxy.js'
import { startJsonServer } from '../support/json-server.js'
import { isWrite } from './client-app/backend.js'
import { eventually, numbered, setUpTasksApp } from './client-app/harness.js'
import type { PageSetup } from './client-app/main.js'
import { add, keepWriting, sync, titles, unsent } from './client-app/tab.js'

const { backend, browser, open, startIn } = setUpTasksApp()

/** The browser does this when the network returns. Without it, the page finds out at its next probe. */
const announceNetwork = (page: Page) => page.evaluate(() => dispatchEvent(new Event('online')))

/** Kills the browser under four writers, and checks that a new page has every write that resolved, still unsent. */
async function killMidBurst(setup?: Partial<PageSetup>): Promise<{ page: Page; stored: string[] }> {
  const resolved: string[] = []
  const doomed = await open(setup)
  for (const lane of 'abcd') await keepWriting(doomed, lane, resolved, 10)
  await eventually(() => resolved.length).toBeGreaterThan(40)
  await browser().killAndRestart()

  const page = await open(setup)
  const stored = await titles(page)
  expect(stored).toEqual(expect.arrayContaining(resolved))
  expect(stored).toEqual([...new Set(stored)])
  expect(await unsent(page)).toEqual(stored.map(() => 'pending'))
  return { page, stored }
}

it('delivers each offline write once after the browser is killed mid-burst, though responses are lost', async () => {
  const { proxy } = backend()
  await proxy.goOffline()
  const { page, stored } = await killMidBurst()

  for (const lane of 'abcd') proxy.loseResponse(({ body }) => body.includes(`"${lane}1"`))
  await proxy.goOnline()
  await announceNetwork(page)
  await eventually(() => unsent(page)).toEqual([])
  expect([await backend().titles(), await titles(page)]).toEqual([stored, stored])
  expect(backend().writes()).toHaveLength(stored.length + 4)
})

it('does the same against an unmodified json-server, and then edits and deletes', async () => {
  const server = await startJsonServer({ tasks: [] })
  const proxy = await startFaultProxy(server.url)
  onTestFinished(() => proxy.stop().then(server.stop))
  const onServer = async (): Promise<string[]> =>
    (await (await fetch(`${server.url}/tasks`)).json()).map(({ title }: any) => title).sort()
  await proxy.goOffline()
  const { page, stored } = await killMidBurst({ baseUrl: proxy.url, api: 'json-server' })

  for (const lane of 'abcd') proxy.loseResponse(({ body }) => body.includes(`"${lane}1"`))
  await proxy.goOnline()
  await announceNetwork(page)
  await eventually(() => unsent(page)).toEqual([])
  expect(await onServer()).toEqual(stored)

  await page.evaluate(() => todo.edit('a0', { title: 'edited' }).then(() => todo.remove('a1')))
  await eventually(() => unsent(page)).toEqual([])
  const changed = [...stored.filter((title) => title !== 'a0' && title !== 'a1'), 'edited']
  expect([await onServer(), await titles(page)]).toEqual([changed, changed])
})

it('resends a write that was in flight at a reload with the same key, for one effect', async () => {
  const page = await open()
  const { reached } = backend().proxy.holdResponse(isWrite)
  await add(page, 'in flight')
  await reached
  await page.reload()
  await startIn(page)

  await eventually(() => unsent(page)).toEqual([])
  const [first, second] = backend().writes()
  expect(second!.headers['idempotency-key']).toBe(first!.headers['idempotency-key'])
  expect([await backend().titles(), await titles(page)]).toEqual([['in flight'], ['in flight']])
})

it('drains the rest without help after being killed half way through 30', async () => {
  const all = numbered('task', 30)
  const holds = all.slice(15).map((title) => backend().proxy.holdResponse(({ body }) => body.includes(title)))
  await add(await open(), ...all)
  await holds[0]!.reached
  await browser().killAndRestart()
  expect((await backend().titles()).length).toBeLessThan(30)

  for (const { release } of holds) release()
  const page = await open()
  await eventually(() => unsent(page)).toEqual([])
  expect([await backend().titles(), await titles(page)]).toEqual([all, all])
})

it('names the fix when CORS hides the ETag, and never writes unconditionally', async () => {
  const page = await open({ api: 'example, with tags in headers only' })
  const editAndSync = async (title: string): Promise<void> => {
    await add(page, title)
    await sync(page)
    await page.evaluate((title) => todo.edit(title, { done: true }), title)
    await sync(page)
  }
  await editAndSync('exposed')
  backend().hideETag()
  await editAndSync('hidden')

  expect(await page.evaluate(() => todo.client.outbox.list())).toMatchObject([
    {
      status: 'permanent-failure',
      payload: { done: true },
      error: { category: 'configuration', message: expect.stringContaining('Access-Control-Expose-Headers') },
    },
  ])
  const patches = backend()
    .writes()
    .filter(({ method }) => method === 'PATCH')
  expect(patches).toMatchObject([{ headers: { 'if-match': '"1"' }, status: 200 }])
  expect(await backend().tasks()).toMatchObject([{ done: true }, { done: false }])
})
