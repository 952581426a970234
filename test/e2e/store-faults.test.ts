import type { Page } from 'playwright'
import { expect, it } from 'vitest'
import { devtoolsOf, setVisibility } from '../support/browser-app.js'
import { add, eventually, ids, leads, setUpNotesApp, tamperWithWorkers } from './store-app/harness.js'

const { browser, load, open } = setUpNotesApp()

const tryOpen = (page: Page): Promise<string> => page.evaluate(() => codeOf(app.open()))

/** Leaves a closed database with one note in it. */
async function saveNote(): Promise<Page> {
  const page = await open()
  await add(page, 'saved')
  await page.evaluate(() => app.close())
  return page
}

it('keeps every resolved write, and nothing else, when the browser is killed in mid-transaction', async () => {
  const page = await open()
  const written = Array.from({ length: 50 }, (_, n) => `note ${n}`)
  await page.evaluate((all) => Promise.all(all.map((id) => app.add(id, 'x'.repeat(2000)))), written)
  await page.evaluate(() => void app.neverCommit())
  await eventually(() => page.evaluate(async () => (await (await files())[0]!.getFile()).size)).toBeGreaterThan(6e6)
  await browser().killAndRestart()

  const reopened = await open()
  expect(await ids(reopened)).toEqual(written)
  expect(await reopened.evaluate(() => app.query('PRAGMA integrity_check'))).toEqual([{ integrity_check: 'ok' }])
})

it('rejects a write on a full disk, and can still open, read, export and later write', async () => {
  const page = await open()
  await add(page, 'before')
  const devtools = await devtoolsOf(page)
  const origin = new URL(page.url()).origin
  await devtools.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: 1 })
  expect(await page.evaluate(() => codeOf(app.add('too big', 'x'.repeat(20e6))))).toBe('storage-full')
  expect(await ids(page)).toEqual(['before'])
  expect(await page.evaluate(async () => new TextDecoder().decode(await app.store.export('ada')))).toContain('before')
  await page.reload()
  expect([await tryOpen(page), await ids(page)]).toEqual(['resolved', ['before']])

  await devtools.send('Storage.overrideQuotaForOrigin', { origin })
  await add(page, 'after')
  await page.reload()
  await page.evaluate(() => app.open())
  expect(await ids(page)).toEqual(['before', 'after'])
})

it('rejects when the worker does not load, and opens once it does', async () => {
  const page = await load()
  await page.route('**/worker-*.js', (route) => route.abort())
  expect(await tryOpen(page)).toBe('storage-unavailable')
  await page.unrouteAll()
  expect(await tryOpen(page)).toBe('resolved')
})

it('stops waiting for a worker that never answers', async () => {
  const page = await load()
  await page.route('**/worker-*.js', (route) => route.fulfill({ contentType: 'text/javascript', body: '' }))
  // Playwright's clock would stay installed for the other tests.
  await page.evaluate(() => Object.assign(window, { setTimeout: (run: () => void) => requestIdleCallback(run) }))
  expect(await tryOpen(page)).toBe('storage-unavailable')
})

it.each([
  ['OPFS is refused', 'navigator.storage.getDirectory = () => Promise.reject(new DOMException("", "SecurityError"))'],
  ['the wasm does not load', 'fetch = () => Promise.reject(new TypeError()); XMLHttpRequest = undefined'],
  [
    'the pool fails while it installs',
    `const { createSyncAccessHandle } = FileSystemFileHandle.prototype, seen = new Set()
     FileSystemFileHandle.prototype.createSyncAccessHandle = function () {
       if (seen.has(this.name)) return Promise.reject(new DOMException('', 'NoModificationAllowedError'))
       seen.add(this.name)
       return createSyncAccessHandle.call(this)
     }`,
  ],
])('neither falls back to memory nor loses the database when %s', async (_, sabotage) => {
  const page = await saveNote()
  await tamperWithWorkers(page, sabotage)
  expect(await tryOpen(page)).toBe('storage-unavailable')
  expect(await ids(await open())).toEqual(['saved'])
})

it('waits for an old page that still holds the files', async () => {
  const old = await saveNote()
  const holder = await old.evaluateHandle(async () => (await files())[0]!.createWritable({ keepExistingData: true }))
  const page = await load()
  await tamperWithWorkers(
    page,
    `const { createSyncAccessHandle } = FileSystemFileHandle.prototype
     FileSystemFileHandle.prototype.createSyncAccessHandle = function () {
       return createSyncAccessHandle.call(this).catch((error) => { self.refusals = (self.refusals ?? 0) + 1; throw error })
     }`,
  )
  const opened = tryOpen(page)
  await eventually(async () => (await page.workers()[0]?.evaluate('self.refusals')) ?? 0).toBeGreaterThan(3)
  await holder.evaluate((stream) => stream.abort())
  expect([await opened, await ids(page)]).toEqual(['resolved', ['saved']])
})

it('hands the lead back when the tab that should take it cannot open the file', async () => {
  const [healthy, broken] = [await open(), await load()]
  await broken.route('**/worker-*.js', (route) => route.abort())
  await broken.evaluate(() => app.open())
  await setVisibility(healthy, 'hidden')
  await eventually(() => healthy.evaluate(() => app.terms)).toBe(2)
  await add(broken, 'forwarded')
  expect([await leads(healthy), await ids(healthy)]).toEqual([true, ['forwarded']])

  await healthy.close()
  expect(await broken.evaluate(() => codeOf(app.add('nowhere to go')))).toBe('storage-unavailable')
  await broken.unrouteAll()
  await eventually(() => leads(broken)).toBe(true)
})

it.each([
  ['header', 0],
  ['schema', 100],
])('reports a damaged %s, and can export the file and start again', async (_, offset) => {
  const page = await saveNote()
  await page.evaluate(async (position) => {
    const stream = await (await files())[0]!.createWritable({ keepExistingData: true })
    // The pool keeps a header of its own in front of the database.
    await stream.write({ type: 'write', position: 4096 + position, data: 'damaged!'.repeat(4) })
    await stream.close()
  }, offset)
  expect(await tryOpen(page)).toBe('storage-corrupt')
  const exported = await page.evaluate(async () => new TextDecoder().decode(await app.store.export('ada')))
  expect([exported.includes('damaged!'), exported.includes('saved')]).toEqual([true, true])

  await page.evaluate(() => app.store.erase('ada').then(() => app.open()))
  expect(await ids(page)).toEqual([])
})

it('leaves no deleted payload in any file once it is closed', async () => {
  const page = await open()
  const found = await page.evaluate(async () => {
    await app.add('gone', 'private words '.repeat(2000))
    await app.add('kept', 'public words')
    await app.commit("DELETE FROM notes WHERE id = 'gone'")
    await app.close()
    const text = (await Promise.all((await files()).map(async (file) => (await file.getFile()).text()))).join()
    return [text.includes('public words'), text.includes('private words')]
  })
  expect(found).toEqual([true, false])
})

it.each([
  ['a service worker, which has no Worker', 'delete globalThis.Worker', 'service worker'],
  ['an insecure page, which has no Web Locks', 'delete Navigator.prototype.locks', 'HTTPS'],
])('says why it cannot open in %s', async (_, strip, advice) => {
  const page = await load()
  await page.evaluate(strip)
  await expect(page.evaluate(() => app.open())).rejects.toThrow(advice)
})
