// Follows docs/tutorial.md in an empty folder. Only the ports and the address of the package differ from the page.
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { debianPackages, INSTALL_TIMEOUT_MS } from '../backends/support/debian.js'
import { freePort } from '../backends/support/sandbox.js'
import { pack, root, run } from '../release/checkout.js'
import { readPage } from '../release/markdown.js'
import { launchBrowser } from '../support/browser-app.js'
import { start } from './installed-app.js'

const MAX_SET_UP_LINES = 40
const PHOTO = join(root, 'docs/demo.png')
/** Debian's Python is the one that finds the packages from apt. */
const SHELL = 'PATH="$(dirname "$(command -v node)"):/usr/bin:$PATH"; export npm_config_prefer_offline=true; set -e\n'

const { blocks } = readPage('docs/tutorial.md')
const fileOf = (code: string) => /^(?:\/\/|<!--) (\S+\.\w+)/.exec(code)?.[1]

it(`needs at most ${MAX_SET_UP_LINES} lines of set-up`, () => {
  const setUp = blocks.filter(({ code }) => fileOf(code) && fileOf(code) !== 'src/app.tsx')
  const lines = setUp.flatMap(({ code }) => code.split('\n').slice(1))
  expect(setUp).toHaveLength(3)
  expect(lines.length).toBeLessThanOrEqual(MAX_SET_UP_LINES)
})

it('ends in an app that opens, saves and searches offline, and then sends to Django', {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  const folder = await mkdtemp(join(tmpdir(), 'holdfast-tutorial-'))
  onTestFinished(() => rm(folder, { recursive: true }))
  const app = join(folder, 'app')
  await mkdir(app)
  const [tarball, apiPort, pagePort] = [await pack(folder), await freePort(), await freePort()]
  const adapt = (code: string) =>
    code
      .replaceAll('8000', String(apiPort))
      .replaceAll('4173', String(pagePort))
      .replace("git+<this repository's URL>", tarball)
  const [prerequisites, install, serveApi, init, servePage, probe, ...others] = blocks
    .filter(({ language }) => language === 'sh')
    .map(({ code }) => adapt(code))
  expect(others).toEqual([])

  const findings = `http://127.0.0.1:${apiPort}/api/findings/`
  const address = `http://127.0.0.1:${pagePort}/`
  const type = (commands: string) => run(app, 'sh', '-c', SHELL + commands)
  async function serve(commands: string, url: string) {
    const server = start(app, ['sh', '-c', `${SHELL}exec >> ../servers.log 2>&1\n${commands}`])
    const statusOrLog = () =>
      fetch(url).then(
        ({ status }) => status,
        () => readFile(join(folder, 'servers.log'), 'utf8'),
      )
    await expect.poll(statusOrLog).toBe(200)
    return server
  }

  await debianPackages(...prerequisites!.split(' ').slice(3))
  await type(install!)
  const api = await serve(serveApi!, findings)
  await type(init!)
  for (const { code } of blocks.filter(({ code }) => fileOf(code))) {
    await mkdir(dirname(join(app, fileOf(code)!)), { recursive: true })
    await writeFile(join(app, fileOf(code)!), adapt(code))
  }
  const strictly = '--noEmit --strict --skipLibCheck --jsx react-jsx --module preserve --target es2023'.split(' ')
  await run(app, join(root, 'node_modules/.bin/tsc'), ...strictly, 'src/app.tsx')
  const site = await serve(servePage!, address)

  const browser = await launchBrowser()
  onTestFinished(browser.stop)
  const page = await browser.open(address)
  const shown = async () => (await page.getByRole('listitem').allInnerTexts()).map((text) => text.trim())
  async function add(text: string) {
    await page.getByLabel('Finding').fill(text)
    await page.getByLabel('Site').selectOption({ label: 'Harbour depot' })
    await page.getByRole('button', { name: 'Add' }).click()
  }
  const railing = 'Loose railing, at North plant (confirmed)'
  await expect.poll(shown).toEqual([railing])
  await page.waitForFunction(() => navigator.serviceWorker.controller?.state === 'activated')

  await Promise.all([api.kill(), site.kill()])
  await page.reload()
  await page.getByLabel('Photo').setInputFiles(PHOTO)
  await add('Leaking valve')
  await expect.poll(shown).toHaveLength(2)
  await page.reload()
  await expect.poll(shown).toEqual([railing, 'Leaking valve, at Harbour depot (pending)'])
  await page.getByLabel('Search').fill('leak')
  await expect.poll(shown).toEqual(['Leaking valve, at Harbour depot (pending)'])
  await page.waitForFunction(() => document.querySelector('img')?.naturalWidth)

  await serve(serveApi!, findings)
  await serve(servePage!.split('\n').at(-1)!, address)
  await expect.poll(shown).toEqual(['Leaking valve, at Harbour depot (confirmed)'])
  const { results } = await (await fetch(findings)).json()
  expect(results).toMatchObject([{ text: 'Loose railing' }, { text: 'Leaking valve', site: 2 }])
  expect(Buffer.from(await (await fetch(results[1].photo)).arrayBuffer()).equals(await readFile(PHOTO))).toBe(true)

  await add('leak '.repeat(30))
  await expect.poll(() => page.getByRole('alert').allInnerTexts()).toEqual([expect.stringContaining('100 characters')])
  await page.getByRole('button', { name: 'Discard' }).click()
  await expect.poll(shown).toHaveLength(1)

  expect(await type(probe!)).toMatch(/warning +Versions[\s\S]+warning +Keys/)
})
