// The recipe's behaviour is tested in test/e2e. This runs it from a real install, with no alias to the source.
import { expect, it, onTestFinished } from 'vitest'
import { PACKAGE_APP, start } from '../e2e/installed-app.js'
import { savePrintedCode } from '../e2e/printed-code.js'
import { manifest, run } from '../release/checkout.js'
import { launchBrowser } from '../support/browser-app.js'
import { setUpPackedApp } from './packed-app.js'

const VITE = 'node_modules/vite/bin/vite.js'

const app = setUpPackedApp(
  PACKAGE_APP,
  ['vite', 'vite-plugin-pwa'].map((name) => `${name}@${manifest.devDependencies[name]}`),
)

it('opens with its writes after the server has stopped', async () => {
  await savePrintedCode('docs/offline-page.md', 'vite.config.ts', app)
  await run(app, process.execPath, VITE, 'build')
  const server = start(app, [process.execPath, VITE, 'preview', '--host', '127.0.0.1', '--port', '0'])
  const browser = await launchBrowser()
  onTestFinished(browser.stop)
  const page = await browser.open(await server.printed(/http:\S+/))
  await page.waitForFunction(() => navigator.serviceWorker.controller?.state === 'activated')
  await server.kill()

  const save = (titles: string[]) =>
    page.evaluate((titles) => (window as any).job({ baseUrl: '/api', titles, left: 2 }), titles)
  expect(await save(['a'])).toEqual(['a: pending'])
  await page.reload()
  expect(await save(['b'])).toEqual(['a: pending', 'b: pending'])
})
