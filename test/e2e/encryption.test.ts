import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Page } from 'playwright'
import { beforeAll, beforeEach, expect, it } from 'vitest'
import { type App, type Browser, launchBrowser, serveApp } from '../support/browser-app.js'
import { serveBehindProxy } from '../support/file-api.js'
import { eventually, numbered } from './client-app/harness.js'
import type {} from './vault-app/main.js'

const SECRET = 'correct horse battery'
const CORS = {
  'access-control-allow-origin': '*',
  'access-control-allow-headers': '*',
  'access-control-max-age': '600',
}

let app: App
let browser: Browser
let api: Awaited<ReturnType<typeof startApi>>

beforeAll(async () => {
  app = await serveApp(new URL('vault-app/', import.meta.url))
  return app.stop
})

beforeEach(async () => {
  ;[browser, api] = await Promise.all([launchBrowser(), startApi()])
  await api.proxy.goOffline()
  return browser.stop
})

/** An API that takes notes as forms, deduplicates by key, and lets a browser cache every answer. */
async function startApi() {
  const notes = new Map<string, { id: number; text: string; scan: string }>()
  const scans = new Map<string, string>()
  const headers = { ...CORS, 'cache-control': 'max-age=3600' }
  function add(key: string, text: string, scan: string) {
    const id = notes.size + 1
    scans.set(`/scans/${id}`, scan)
    return notes.set(key, { id, text, scan: `/scans/${id}` }).get(key)
  }
  const proxy = await serveBehindProxy(async (request) => {
    const { pathname } = new URL(request.url)
    if (scans.has(pathname)) return new Response(scans.get(pathname), { headers })
    if (request.method !== 'POST') return Response.json([...notes.values()], { headers })
    const [key, form] = [request.headers.get('idempotency-key')!, await request.formData()]
    const note = notes.get(key) ?? add(key, String(form.get('text')), await (form.get('scan') as Blob).text())
    return Response.json(note, { status: 201, headers })
  })
  const intact = () => [...notes.values()].filter(({ text, scan }) => scans.get(scan)!.replaceAll(text, '') === '')
  return {
    proxy,
    add,
    texts: () =>
      intact()
        .map(({ text }) => text)
        .sort(),
  }
}

const tryOpen = (page: Page, secret: string | undefined | null) =>
  page.evaluate((args) => vault.open(...args), [api.proxy.url, secret] as const)

async function open(secret: string | null = SECRET): Promise<Page> {
  const page = await browser.open(app.url)
  expect(await tryOpen(page, secret)).toBe('open')
  return page
}

const intact = (page: Page) => page.evaluate(() => clinic.intact())
const unsent = (page: Page) => page.evaluate(async () => (await clinic.client.outbox.list()).length)

/** The size of every file in the profile, or its content. A file that the browser removes meanwhile counts as empty. */
function eachFile<T>(read: (path: string) => T, folder = browser.profile): [string, T][] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry): [string, T][] => {
    const path = join(folder, entry.name)
    try {
      return entry.isDirectory() ? eachFile(read, path) : entry.isFile() ? [[path, read(path)]] : []
    } catch (error) {
      if (existsSync(path)) throw error
      return []
    }
  })
}

function profileFilesWith(...words: string[]): string[] {
  const needles = words.flatMap((word) => [Buffer.from(word), Buffer.from(word, 'utf16le')])
  const hasNeedle = (bytes: Buffer) => needles.some((needle) => bytes.includes(needle))
  return eachFile((path) => hasNeedle(readFileSync(path))).flatMap(([path, isFound]) => (isFound ? [path] : []))
}

const largeFiles = () =>
  eachFile((path) => statSync(path).size).filter(([path, size]) => path.includes('File System') && size > 6e6).length

/** Pulls, downloads and uploads, and then works offline in two tabs. */
async function workForADay(secret: string | null): Promise<void> {
  api.add('theirs', 'Zygomatic pulled', 'Zygomatic pulled'.repeat(400_000))
  await api.proxy.goOnline()
  const first = await open(secret)
  await first.evaluate(() => clinic.notes.pull().then(() => clinic.add('Zygomatic sent', 400_000)))
  await eventually(() => unsent(first)).toBe(0)
  await intact(first)
  await api.proxy.goOffline()
  const second = await open(secret)
  await second.evaluate(async () => {
    for (let hour = 0; hour < 24; hour++) await clinic.add(`Zygomatic ${hour}`, 20_000)
    const [edited, deleted] = await clinic.notes.find({ search: 'zygom' })
    await clinic.notes.update(edited!.key, { text: 'Zygomatic edited' })
    await clinic.notes.delete(deleted!.key)
  })
}

it.each([
  ['a plain', null],
  ['an encrypted', SECRET],
])('shows a snapshot of %s store before SQLite has loaded, until the user logs out', async (_, secret) => {
  const page = await open(secret)
  await page.evaluate(async () => {
    await clinic.add('Zygomatic')
    await clinic.firstScreen()
    await clinic.client.close()
  })
  const snapshots = () => profileFilesWith('"results":')
  expect([snapshots().length, profileFilesWith('Zygomatic').length > 0]).toEqual(secret ? [0, false] : [1, true])

  await page.reload()
  let loadSqlite = () => {}
  const mayLoad = new Promise<void>((resolve) => {
    loadSqlite = resolve
  })
  await browser.context.route('**/*.wasm', (route) => mayLoad.then(() => route.continue()))
  const opening = tryOpen(page, secret)
  expect(await page.evaluate(() => clinic.firstScreen())).toEqual(['Zygomatic?'])
  loadSqlite()
  expect(await opening).toBe('open')
  expect(await page.evaluate(() => clinic.firstScreen())).toEqual(['Zygomatic'])

  await page.evaluate(() => clinic.client.logout({ unsent: 'keep' }))
  expect(snapshots()).toEqual([])
  const reopening = tryOpen(page, secret)
  expect(await page.evaluate(() => clinic.firstScreen())).toEqual(['Zygomatic'])
  await reopening
})

it('leaves none of the text, the files or the secret anywhere in the profile', async () => {
  await workForADay(SECRET)
  const words = ['Zygomatic', 'zygomatic', SECRET]
  expect(profileFilesWith(...words)).toEqual([])
  await browser.killAndRestart()
  expect(profileFilesWith(...words)).toEqual([])
  const page = await open()
  expect(await page.evaluate(() => clinic.notes.count({ search: 'zygomatic' }))).toBe(25)
})

it("finds the same day's text if the store is plain, and no longer once that is converted", async () => {
  await workForADay(null)
  expect(profileFilesWith('Zygomatic').length).toBeGreaterThan(24)
  await browser.killAndRestart()
  const page = await browser.open(app.url)
  // The killed browser has left part of a large download in a temporary file, which Chromium removes some seconds later.
  await eventually(() => profileFilesWith('Zygomatic').filter((path) => path.includes('blob_storage'))).toEqual([])
  expect(await tryOpen(page, SECRET)).toBe('open')
  expect(await page.evaluate(() => clinic.notes.count({ search: 'zygomatic' }))).toBe(25)
  expect(profileFilesWith('Zygomatic', 'zygomatic')).toEqual([])
  const exported = await page.evaluate(
    async (secret) => new TextDecoder().decode(await vault.encrypted(secret).export('ada')),
    SECRET,
  )
  expect(exported).toMatch(/^SQLite format 3.*Zygomatic edited/s)
})

it('gives a tab without the secret nothing but the number of unsent writes, and lets it erase', async () => {
  const leader = await open()
  const other = await browser.open(app.url)
  for (const secret of ['a guess', undefined, null]) expect(await tryOpen(other, secret)).toBe('locked')

  // Under the name of the database's folder, a plain tab would reach the leader and hear every answer.
  const heard = await other.evaluateHandle(async () => {
    const { held = [] } = await navigator.locks.query()
    const channel = new BroadcastChannel(
      held.find(({ name }) => name!.endsWith('/leader'))!.name!.replace('/leader', ''),
    )
    const messages: unknown[] = []
    channel.onmessage = ({ data }) => messages.push(data)
    channel.postMessage({ type: 'hello' })
    return messages
  })
  const follower = await open()
  await follower.evaluate(() => clinic.add('one').then(() => clinic.add('two')))
  expect([await intact(leader), await heard.jsonValue()]).toEqual([['one', 'two'], []])

  expect(await other.evaluate(() => vault.encrypted(undefined).unsentCount('ada'))).toBe(2)
  await other.evaluate(() => vault.encrypted(undefined).erase('ada'))
  expect(await leader.evaluate(() => clinic.notes.count().catch(({ code }) => code))).toBe('closed')
  expect([await tryOpen(other, 'a new one'), await intact(other)]).toEqual(['open', []])
})

it('keeps every resolved write, and nothing else, when the browser is killed in mid-transaction', async () => {
  const page = await browser.open(app.url)
  const written = numbered('note', 50)
  await page.evaluate(() => vault.bare.open())
  await page.evaluate((all) => Promise.all(all.map((id) => vault.bare.add(id, 'x'.repeat(2000)))), written)
  await page.evaluate(() => void vault.bare.neverCommit())
  await eventually(largeFiles).toBe(1)
  await browser.killAndRestart()

  const reopened = await browser.open(app.url)
  await reopened.evaluate(() => vault.bare.open())
  expect(await reopened.evaluate(() => vault.bare.ids())).toEqual(written)
  expect(await reopened.evaluate(() => vault.bare.query('PRAGMA integrity_check'))).toEqual([{ integrity_check: 'ok' }])
})

it('delivers every photo once, though the browser is killed while saving, converting, changing the secret and uploading', async () => {
  const resolved: string[] = []
  async function killWhileSaving(page: Page, prefix: string): Promise<void> {
    const before = resolved.length
    page.on('console', (message) => void (message.text().startsWith(prefix) && resolved.push(message.text())))
    const saveForEver = async (prefix: string) => {
      for (let index = 0; ; index++)
        await clinic.add(`${prefix} ${index}`, 20_000).then(() => console.log(`${prefix} ${index}`))
    }
    page.evaluate(saveForEver, prefix).catch(() => {})
    await eventually(() => resolved.length).toBeGreaterThan(before + 10)
    await browser.killAndRestart()
  }

  const plain = await open(null)
  await plain.evaluate(() => clinic.add('large', 8_000_000))
  await killWhileSaving(plain, 'plain')
  tryOpen(await browser.open(app.url), SECRET).catch(() => {})
  await eventually(largeFiles).toBeGreaterThan(1)
  await browser.killAndRestart()
  await killWhileSaving(await open(), 'encrypted')

  const changing = await browser.open(app.url)
  const changeForEver = async (secret: string) => {
    for (let [from, to] = [secret, 'other']; ; [from, to] = [to, from])
      await vault
        .encrypted(from)
        .changeSecret('ada', to)
        .then(() => console.log('changed'))
  }
  const changed = changing.waitForEvent('console', (message) => message.text() === 'changed')
  changing.evaluate(changeForEver, SECRET).catch(() => {})
  await changed
  await browser.killAndRestart()

  const page = await browser.open(app.url)
  const secret = (await tryOpen(page, SECRET)) === 'open' ? SECRET : 'other'
  const sending = await open(secret)
  const survivors = await intact(sending)
  expect(survivors).toEqual(expect.arrayContaining(['large', ...resolved]))
  await page.close()
  const held = api.proxy.holdResponse(({ body }) => body.includes('encrypted 5'))
  await api.proxy.goOnline()
  await sending.evaluate(() => dispatchEvent(new Event('online')))
  await held.reached
  await browser.killAndRestart()

  const last = await open(secret)
  await eventually(() => unsent(last)).toBe(0)
  expect([api.texts(), await intact(last)]).toEqual([survivors, survivors])
})

it.each([
  ['a plain', null],
  ['an encrypted', SECRET],
])('shrinks the files of %s store when its rows are deleted', async (_, secret) => {
  const page = await open(secret)
  const megabytes = () =>
    eachFile((path) => statSync(path).size / 1e6).reduce(
      (sum, [path, size]) => sum + (path.includes('File System') ? size : 0),
      0,
    )
  await page.evaluate(async () => {
    await clinic.add('kept')
    // Once the client knows that it is offline it tries no create, so that a delete simply cancels one.
    await clinic.client.sync()
    await Promise.all(Array.from({ length: 12 }, () => clinic.notes.create({ text: '-'.repeat(500_000) })))
  })
  expect(megabytes()).toBeGreaterThan(12)
  await page.evaluate(async () => {
    for (const { key } of await clinic.notes.find({ offset: 1 })) await clinic.notes.delete(key)
  })
  expect(megabytes()).toBeLessThan(6)
  await browser.killAndRestart()
  expect(await intact(await open(secret))).toEqual(['kept'])
})

it('converts a plain database only once its last tab has closed', async () => {
  const plain = await open(null)
  const page = await browser.open(app.url)
  const opened = tryOpen(page, SECRET)
  const texts = numbered('late', 20)
  for (const text of texts) await plain.evaluate((text) => clinic.add(text), text)
  await plain.close()
  expect([await opened, await intact(page)]).toEqual(['open', texts])
})
