import { mkdtemp, readFile, realpath, rm, symlink } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, posix } from 'node:path'
import { checkPackage, createPackageFromTarballData } from '@arethetypeswrong/core'
import { filterProblems } from '@arethetypeswrong/core/problems'
import { publint } from 'publint'
import { formatMessage } from 'publint/utils'
import ts from 'typescript'
import { build, type Plugin } from 'vite'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { manifest, pack, root, run } from './checkout.js'
import { readPage } from './markdown.js'
import { type ApiName, formatApi, readPublicApi } from './public-api.js'

const SQLITE_WASM = 'dist/sqlite/browser/sqlite-wasm'

const folder = await realpath(await mkdtemp(join(tmpdir(), 'holdfast-tarball-')))
const unpacked = join(folder, 'package')
/** The file of each entry but `holdfast/server`, which only a server imports. */
const browserEntries = Object.entries<string>(manifest.exports)
  .filter(([name, file]) => name !== './server' && file.endsWith('.js'))
  .map(([, file]) => join(unpacked, file))

let bytes: Uint8Array<ArrayBuffer>
let files: string[]
let api: ApiName[]

beforeAll(async () => {
  const tarball = await pack(folder)
  bytes = new Uint8Array(await readFile(tarball))
  files = (await run(folder, 'tar', '-tzf', tarball)).trim().replaceAll('package/', '').split('\n')
  await run(folder, 'tar', '-xzf', tarball)
  await symlink(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction')
  api = readPublicApi(unpacked)
})

afterAll(() => rm(folder, { recursive: true }))

it('holds the compiled library and its docs, and no test, suite, story, demo or tool of the site', () => {
  expect(files).toEqual(expect.arrayContaining(['LICENSE', 'dist/core/index.js', 'dist/sqlite/browser/worker.js']))
  const allowed = /^(dist\/.+\.(js|d\.ts)|docs\/(reference\/)?[\w-]+\.(md|png|py)|LICENSE|README\.md|package\.json)$/
  expect(files.filter((file) => !allowed.test(file) && !file.startsWith(SQLITE_WASM))).toEqual([])
  expect(files.filter((file) => /\.(test|suite|stories|bench)\.|\/(demo|test|fixtures?)\//.test(file))).toEqual([])
})

it('holds every file that the README or another of its pages links to', () => {
  const pages = files.filter((file) => file.endsWith('.md'))
  const missing = pages.flatMap((page) =>
    readPage(page)
      .links.filter((link) => !URL.canParse(link) && !link.startsWith('#'))
      .filter((link) => !files.includes(posix.join(posix.dirname(page), link.replace(/#.*/, ''))))
      .map((link) => `${page} links to ${link}`),
  )
  expect(pages).toEqual(expect.arrayContaining(['README.md', 'docs/index.md']))
  expect(missing).toEqual([])
})

it('holds the pinned build of SQLite, with its licence', async () => {
  const wasm = await readFile(join(unpacked, SQLITE_WASM, 'sqlite3.wasm'))
  expect(wasm.equals(await readFile(join(root, 'node_modules/@sqlite.org/sqlite-wasm/dist/sqlite3.wasm')))).toBe(true)
  expect(await readFile(join(unpacked, SQLITE_WASM, 'LICENSE'), 'utf8')).toMatch(
    /Apache License\s+Version 2\.0, January/,
  )
  expect(await readFile(join(unpacked, SQLITE_WASM, 'index.js'), 'utf8')).toContain(
    'LICENSE for the sqlite3 WebAssembly',
  )
})

it('needs no types from the packages that the build copies, which an app does not install', () => {
  const declarations = browserEntries.map((file) => file.replace(/js$/, 'd.ts'))
  const program = ts.createProgram(declarations, { module: ts.ModuleKind.NodeNext, types: [] })
  const loaded = program.getSourceFiles().map(({ fileName }) => fileName)
  expect(loaded).toContain(join(unpacked, 'dist/sqlite/store.d.ts'))
  expect(loaded.filter((file) => /node_modules\/(@sqlite\.org|sqlocal)\//.test(file))).toEqual([])
})

it('brings nothing of the command or its libraries into a browser bundle of every entry and worker', async () => {
  const modules: string[] = []
  const recordModules = (): Plugin => ({ name: 'record-modules', moduleParsed: ({ id }) => void modules.push(id) })
  await build({
    root: unpacked,
    configFile: false,
    logLevel: 'error',
    plugins: [recordModules()],
    worker: { plugins: () => [recordModules()] },
    build: { write: false, minify: false, rolldownOptions: { input: browserEntries } },
  })
  expect(modules).toEqual(expect.arrayContaining([...browserEntries, join(unpacked, SQLITE_WASM, 'index.js')]))
  const ofCommand = /\/dist\/cli\/|node_modules\/(@apidevtools|@scalar|yaml|js-yaml)\//
  expect(modules.filter((id) => ofCommand.test(id))).toEqual([])
})

it('satisfies publint', async () => {
  const { messages, pkg } = await publint({ pack: { tarball: bytes.buffer }, level: 'warning' })
  expect(messages.map((message) => formatMessage(message, pkg, { color: false }))).toEqual([])
})

it('has the right types for every entry, in Node and in a bundler', async () => {
  const analysis = await checkPackage(createPackageFromTarballData(bytes))
  if (!analysis.types) throw new Error('The tarball has no types.')
  // The package is ESM only, so `require` and the resolution of Node 10 are not offered.
  for (const resolutionKind of ['node16-esm', 'bundler'] as const) {
    expect(filterProblems(analysis, { resolutionKind })).toEqual([])
  }
})

it('has a doc comment on every export of every entry', () => {
  const bare = api.filter(({ isExported, isDocumented }) => isExported && !isDocumented)
  expect(bare.map(({ entry, name }) => `${entry}: ${name}`)).toEqual([])
})

it('has the committed public API (npm run api:update accepts a change)', async () => {
  await expect(formatApi(api)).toMatchFileSnapshot('public-api.txt')
})
