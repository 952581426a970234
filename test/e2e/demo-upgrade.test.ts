import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { PUMP, setUpDemo, startDemo, VALVES } from './demo-harness.js'
import { demoPage, eventually } from './demo-page.js'
import { extractReleasedSource } from './released-source.js'

const { browser, newServer } = setUpDemo()

test('opens what the released demo stored in the browser and on the server, and sends its unsent changes', async () => {
  const source = extractReleasedSource()
  onTestFinished(source.remove)
  const directory = join(source.root, 'data')
  const released = startDemo(directory, source.root)
  onTestFinished(async () => void (await released.stop()))
  const origin = await released.origin()

  // Without a service worker, the next visit gets the new app at once.
  await browser().context.addInitScript('delete Navigator.prototype.serviceWorker')
  const old = demoPage(await browser().open(origin))
  await old.untilStatus(PUMP, 'Synced')
  await old.flip('Go offline', true)
  await old.add('From the release')
  await old.rename(PUMP, 'Renamed in the release')
  const titles = await old.titles()
  await old.page.close()
  await released.stop()

  const server = await newServer({ database: join(directory, 'api.db'), port: Number(new URL(origin).port) })
  const app = await server.open()
  await eventually(server.titles).toEqual(titles)
  expect(await app.titles()).toEqual(titles)

  // The release had no search index, so this one was built from the rows that it left.
  await app.searchBox.fill('renamed')
  await eventually(app.titles).toEqual(['Renamed in the release'])
  await app.searchBox.clear()

  await app.addTag('Leak')
  for (const title of [VALVES, 'From the release']) {
    await app.retag(title, { Leak: true })
    await eventually(() => server.tagsOf(title)).toEqual(['Leak'])
  }
})
