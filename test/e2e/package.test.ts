import { cp, mkdtemp, readdir, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { copyCheckout, manifest, pack, run } from '../release/checkout.js'
import { launchBrowser } from '../support/browser-app.js'
import { expectMainJob, inProcess, install, type Life, PACKAGE_APP, start } from './installed-app.js'

const VITE = 'node_modules/vite/bin/vite.js'
// Installing from git first installs the development dependencies, which is slow while npm's cache is empty.
const INSTALL_TIMEOUT_MS = 900_000

const folder = await mkdtemp(join(tmpdir(), 'holdfast-package-'))
const apps = [
  { source: 'npm pack', installing: installWithVite('packed', pack(folder)) },
  { source: 'a git URL', installing: installWithVite('cloned', gitUrl()) },
]
const installed = Promise.allSettled(apps.map(({ installing }) => installing))

afterAll(() => installed.then(() => rm(folder, { recursive: true })), INSTALL_TIMEOUT_MS)

describe.for(apps)('installed from $source', ({ installing }) => {
  let app: string
  let warnings: string

  beforeAll(async () => {
    ;({ app, warnings } = await installing)
  }, INSTALL_TIMEOUT_MS)

  it('made npm print no warning about the version of Node', () => {
    expect(warnings).not.toContain('EBADENGINE')
  })

  it.for([
    { args: ['--help'], usage: 'npx holdfast <command>' },
    { args: ['init', '--help'], usage: 'npx holdfast init' },
    { args: ['probe', '--help'], usage: 'npx holdfast probe' },
  ])('prints the help of $usage with no further install', async ({ args, usage }) => {
    expect(await run(app, 'npx', '--offline', '--yes=false', 'holdfast', ...args)).toContain(`Usage: ${usage}`)
  })

  // An app imports one store only, so that each is shown to bundle and run without the other.
  describe.for(['store.js', 'encrypted-store.js'])('with %s, the main job runs', (storeFile) => {
    beforeAll(async () => {
      await cp(new URL(`./package-app/${storeFile}`, import.meta.url), join(app, 'store.js'))
      // Vite would otherwise start from the dependencies that it bundled for the other store.
      await rm(join(app, 'node_modules/.vite'), { recursive: true, force: true })
    })

    it('in Node', () => expectMainJob(inProcess(app, [process.execPath])))

    it('under vite dev', async () => expectMainJob(await inBrowser(await serve(app, 'dev'))))

    it('after vite build, which emits one build of SQLite', async () => {
      await run(app, process.execPath, VITE, 'build')
      expect((await readdir(join(app, 'dist/assets'))).filter((file) => file.endsWith('.wasm'))).toHaveLength(1)
      await expectMainJob(await inBrowser(await serve(app, 'preview')))
    })
  })
})

async function gitUrl(): Promise<string> {
  const repository = join(folder, 'repository')
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.test', '-c', 'commit.gpgSign=false']
  await copyCheckout(repository)
  await run(repository, 'git', 'init', '--quiet')
  await run(repository, 'git', 'add', '.')
  await run(repository, 'git', ...author, 'commit', '--quiet', '--message', 'The working tree')
  return `git+${pathToFileURL(repository)}`
}

async function installWithVite(name: string, source: Promise<string>): Promise<{ app: string; warnings: string }> {
  const app = join(folder, name)
  return { app, warnings: await install(app, PACKAGE_APP, [await source, `vite@${manifest.devDependencies.vite}`]) }
}

function serve(app: string, command: 'dev' | 'preview'): Promise<string> {
  return start(app, [process.execPath, VITE, command, '--host', '127.0.0.1', '--port', '0']).printed(/http:\S+/)
}

async function inBrowser(url: string): Promise<Life> {
  const browser = await launchBrowser()
  onTestFinished(browser.stop)
  let isUsed = false
  return async (input) => {
    if (isUsed) await browser.killAndRestart()
    isUsed = true
    const page = await browser.open(url)
    expect(await page.evaluate(() => crossOriginIsolated)).toBe(false)
    return page.evaluate((input) => (window as any).job(input), input)
  }
}
