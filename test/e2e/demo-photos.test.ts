import { createHash, randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { launchBrowser } from '../support/browser-app.js'
import { PUMP, setUpDemo, VALVES } from './demo-harness.js'
import { CONTROL_DATE, type DemoPage, eventually } from './demo-page.js'

const { newServer } = setUpDemo()

const PNG = readFileSync(new URL('../../docs/demo.png', import.meta.url))

/** A browser ignores what follows the end of a PNG, so the padding gives each photo its own bytes and size. */
const photo = (name: string, padding: number) => ({
  name,
  mimeType: 'image/png',
  buffer: Buffer.concat([PNG, randomBytes(padding)]),
})

const digestOf = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('hex')

async function attach({ page }: DemoPage, title: string, ...files: ReturnType<typeof photo>[]): Promise<void> {
  const chooser = page.waitForEvent('filechooser')
  await page.getByRole('button', { name: `Add photos to ${title}` }).click()
  await (await chooser).setFiles(files)
}

/** The names of the thumbnails that the browser has decoded. */
const thumbnails = (app: DemoPage, title: string): Promise<string[]> =>
  app
    .task(title)
    .locator('img')
    .evaluateAll((images: HTMLImageElement[]) => images.filter((image) => image.naturalWidth > 0).map(({ alt }) => alt))

test('photos that are attached offline survive a reload, arrive once, and reach another device', async () => {
  const server = await newServer()
  const app = await server.open()
  const title = 'Photograph the leak'
  const files = [photo('leak.png', 1000), photo('Łódź "depot".png', 5_000_000)]
  const names = files.map(({ name }) => name)

  await app.flip('Go offline', true)
  await app.add(title)
  await attach(app, title, ...files)
  await eventually(() => thumbnails(app, title)).toEqual(names)
  await app.page.reload()
  await eventually(() => thumbnails(app, title)).toEqual(names)
  expect(await app.seriousAxeFindings()).toEqual([])

  // The upload is slowed down until its bar has shown a part of the file.
  const network = await app.page.context().newCDPSession(app.page)
  const limitUploads = (uploadThroughput: number) =>
    network.send('Network.emulateNetworkConditions', {
      offline: false,
      latency: 0,
      downloadThroughput: -1,
      uploadThroughput,
    })
  await network.send('Network.enable')
  await limitUploads(200_000)
  await app.flip('Go offline', false)
  await app.press('Sync now')
  const bar = app.page.getByRole('progressbar', { name: `Uploading ${names[1]}` })
  await eventually(() => bar.evaluate(({ position }: HTMLProgressElement) => position > 0 && position < 1)).toBe(true)
  await app.page.getByRole('status', { name: 'Sync status' }).getByText('Sending').waitFor()
  await app.flip('Lose the next response', true)
  await limitUploads(-1)
  await app.untilSummary('All changes synced')
  expect(await app.wire()).toContain('POST /photos 201 replayed')
  const served = async () => (await server.photos()).map(({ name, bytes }) => [name, digestOf(bytes)]).sort()
  expect(await served()).toEqual(files.map(({ name, buffer }) => [name, digestOf(buffer)]))

  const profile = await launchBrowser()
  onTestFinished(() => profile.stop())
  await profile.context.addInitScript(CONTROL_DATE)
  const other = await server.open('field', profile)
  await eventually(async () => (await thumbnails(other, title)).sort()).toEqual(names)

  // For a minute after its own write, a device takes a 404 for a read that lags.
  await app.page.evaluate('testDate.skippedMs += 60_000')
  await other.startDelete('the photo leak.png')
  await other.endUndo()
  await eventually(() => thumbnails(app, title)).toEqual([names[1]])
  await app.remove(title)
  await eventually(served).toEqual([])
  await eventually(() => other.page.locator('.photo').count()).toBe(0)
})

test('a photo that the server refuses stays on screen with the reason, even without its task', async () => {
  const server = await newServer()
  const app = await server.open()
  await attach(app, PUMP, photo('huge.png', 30_000_000))
  await app.task(PUMP).getByText('A photo must be under 10 MB.').waitFor()
  await eventually(() => thumbnails(app, PUMP)).toEqual(['huge.png'])
  await app.press('Discard')
  await eventually(() => thumbnails(app, PUMP)).toEqual([])

  await app.flip('Go offline', true)
  await attach(app, VALVES, photo('late.png', 0))
  await eventually(() => thumbnails(app, VALVES)).toEqual(['late.png'])
  await server.colleague.remove(VALVES)
  await app.flip('Go offline', false)
  await app.task(VALVES).waitFor({ state: 'detached' })
  await app.page.locator('.problem').getByText("This photo's task no longer exists.").waitFor()
  await app.page.getByRole('img', { name: 'late.png', exact: true }).waitFor()
  await app.press('Discard')
  await app.untilSummary('All changes synced')
  expect(await server.photos()).toEqual([])
})
