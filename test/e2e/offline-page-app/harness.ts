import { once } from 'node:events'
import { appendFile, cp, mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import express from 'express'
import { build } from 'vite'
import { afterAll, beforeAll, onTestFinished, vi } from 'vitest'
import { root } from '../../release/checkout.js'
import { startFaultProxy } from '../../support/fault-proxy.js'
import { sourceAliases } from '../../support/source-aliases.js'
import { savePrintedCode } from '../printed-code.js'

const jsonServer = createRequire(import.meta.url)('json-server')

const OFFER_UPDATES = `import { offerUpdates } from './src/updates.ts'
offerUpdates(() => Promise.all(clients.map((client) => client.close())))
`

/** Builds releases 1 and 2 of the app with these blocks of docs/offline-page.md, each named by its first comment. */
export function setUpRecipe(...blockNames: string[]) {
  let folder: string
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), 'holdfast-offline-page-'))
    await writeApp(folder, blockNames)
    vi.stubEnv('NODE_ENV', 'production')
    for (const release of [1, 2]) await buildRelease(folder, release)
    vi.unstubAllEnvs()
  })
  afterAll(() => rm(folder, { recursive: true }))
  return () => startSite(folder)
}

async function writeApp(folder: string, blockNames: string[]): Promise<void> {
  await mkdir(join(folder, 'src'))
  await symlink(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction')
  await writeFile(join(folder, 'package.json'), JSON.stringify({ type: 'module' }))
  for (const file of ['index.html', 'main.ts']) await cp(new URL(file, import.meta.url), join(folder, file))

  for (const name of blockNames) await savePrintedCode('docs/offline-page.md', name, folder)
  if (blockNames.includes('src/updates.ts')) await appendFile(join(folder, 'main.ts'), OFFER_UPDATES)
}

async function buildRelease(folder: string, release: number): Promise<void> {
  // The workers and the wasm get new names in each release, as they do when an app upgrades holdfast.
  const name = `assets/[name]-${release}-[hash]`
  const output = { entryFileNames: `${name}.js`, assetFileNames: `${name}[extname]` }
  await build({
    root: folder,
    logLevel: 'error',
    define: { RELEASE: release },
    resolve: { alias: sourceAliases('browser') },
    build: { outDir: `release-${release}`, reportCompressedSize: false },
    worker: { rolldownOptions: { output } },
  })
}

/** Serves one release at a time, with an API and an uploaded file on the same origin. */
async function startSite(folder: string) {
  let release = 1
  let isHanging = false
  let createsReceived = 0
  const router = jsonServer.router({ tasks: [] })
  const server = express()
    .use((request, response, next) => {
      if (request.method === 'POST') createsReceived++
      // Only the service worker may keep a file, or the browser's HTTP cache could hide a gap in the recipe.
      response.set('Cache-Control', 'no-store')
      if (!isHanging) next()
    })
    .use('/api', jsonServer.create().use(router))
    .get('/media/note.txt', (_request, response) => void response.type('text').send('An uploaded file'))
    .use((request, response, next) => express.static(join(folder, `release-${release}`))(request, response, next))
    .listen(0, '127.0.0.1')
  await once(server, 'listening')
  const proxy = await startFaultProxy(`http://127.0.0.1:${(server.address() as AddressInfo).port}`)
  onTestFinished(async () => {
    await proxy.stop()
    server.close().closeAllConnections()
  })

  return {
    proxy,
    /** Replaces release 1, whose files are gone from then on. */
    deploy(): void {
      release = 2
    },
    /** Accepts every request from now on, and answers none. */
    hang(): void {
      isHanging = true
    },
    /** Includes any repeated create, which json-server refuses for its id. */
    createsReceived: (): number => createsReceived,
    titles: (): string[] => router.db.getState().tasks.map(({ title }: { title: string }) => title),
  }
}
