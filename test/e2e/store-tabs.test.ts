import type { Page } from 'playwright'
import { expect, it } from 'vitest'
import { crash, setVisibility } from '../support/browser-app.js'
import { freezeUnawares, goBack } from './page-lifecycle.js'
import { add, eventually, ids, leads, setUpNotesApp } from './store-app/harness.js'

const { browser, load, open } = setUpNotesApp()

it.each<[string, (leader: Page) => Promise<unknown>]>([
  ['closes its connection', (leader) => leader.evaluate(() => app.close())],
  ['is closed', (leader) => leader.close()],
  ['is reloaded', (leader) => leader.reload()],
  ['crashes', crash],
  ['freezes', freezeUnawares],
  ['is hidden', (leader) => setVisibility(leader, 'hidden')],
])('applies the writes of other tabs once and in order when the leader %s', async (_, disturb) => {
  const leader = await open()
  const followers = [await open(), await open()]
  const writers = await Promise.all(followers.map((tab, n) => tab.evaluateHandle((n) => app.keepWriting(`${n}:`), n)))
  await eventually(async () => (await ids(leader)).length).toBeGreaterThan(20)

  await disturb(leader)
  await eventually(async () => (await Promise.all(followers.map(leads))).filter(Boolean)).toHaveLength(1)

  const written = await Promise.all(writers.map((writer) => writer.evaluate((stop) => stop())))
  const stored = await ids(followers[0]!)
  expect(written.map((_, n) => stored.filter((id) => id.startsWith(`${n}:`)))).toEqual(written)
})

it('takes a frozen leader back as a follower that hears of commits', async () => {
  const [first, second] = [await open(), await open()]
  const wake = await freezeUnawares(first)
  await add(second, 'while frozen')
  await wake()
  await add(first, 'awake')
  const rings = await first.evaluate(() => app.rings)
  await add(second, 'later')
  await eventually(() => first.evaluate(() => app.rings)).toBeGreaterThan(rings)
  expect([await leads(first), await ids(first)]).toEqual([false, ['while frozen', 'awake', 'later']])
})

it('passes the lead over hidden tabs to one that becomes visible, after its task has committed', async () => {
  const tabs = [await open(), await open(), await open()]
  for (const tab of tabs.toReversed()) await setVisibility(tab, 'hidden')
  await setVisibility(tabs[2]!, 'visible')
  await eventually(() => leads(tabs[2]!)).toBe(true)
  expect(await tabs[2]!.evaluate(() => app.query('SELECT body FROM filler'))).toEqual([{ body: 'farewell' }])
  expect(await Promise.all(tabs.map((tab) => tab.evaluate(() => app.terms)))).toEqual([1, 0, 1])
})

it('moves the lead there and back with no network', async () => {
  const [first, second] = [await open(), await open()]
  // SQLite removes its configuration once the wasm has loaded.
  const hasLoaded = () => self.onmessage !== null && !('sqlite3ApiConfig' in self)
  await eventually(async () => second.workers()[0]?.evaluate(hasLoaded)).toBe(true)
  await browser().context.route('**', (route) => route.abort())
  await setVisibility(first, 'hidden')
  await eventually(() => leads(second)).toBe(true)
  await add(first, 'one')
  await second.close()
  await add(first, 'two')
  expect([await leads(first), await ids(first)]).toEqual([true, ['one', 'two']])
})

it('lets go while in the back/forward cache, and works again on coming back', async () => {
  const [first, second] = [await open(), await open()]
  await first.evaluate(() => location.assign('?elsewhere'))
  await add(second, 'while away')
  await eventually(() => leads(second)).toBe(true)
  await second.close()
  const run = await goBack(first)
  // Only a page that was cached has led twice.
  await eventually(() => run('app.terms')).toBe(2)
  expect(await run("app.add('back').then(app.ids)")).toEqual(['while away', 'back'])
})

it('frees a named lock when its holder crashes', async () => {
  const [first, second] = [await open(), await open()]
  await second.evaluate(() => new Promise<void>((held) => void app.lock('token', () => new Promise(() => held()))))
  const waited = first.evaluate(() => app.lock('token', async () => 'mine'))
  await crash(second)
  expect(await waited).toBe('mine')
})

it('erases the files under every tab, and no tab makes them again', async () => {
  const tabs = [await open(), await open(), await open()]
  await tabs[1]!.evaluate(() => app.store.erase('ada'))
  for (const tab of tabs) expect(await tab.evaluate(() => codeOf(app.add('late')))).toBe('closed')
  expect(await tabs[0]!.evaluate(async () => (await files()).length)).toBe(0)
})

it("keeps a tab that slept through an erase out of the account's next database", async () => {
  const sleeper = await open()
  const wake = await freezeUnawares(sleeper)
  const other = await load()
  await other.evaluate(() => app.store.erase('ada').then(() => app.open()))
  await wake()
  expect(await sleeper.evaluate(() => codeOf(app.add('late')))).toBe('closed')
  expect(await ids(other)).toEqual([])
})
