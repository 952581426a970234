// Runs the installed library in Node, Bun and Deno, with the commands that docs/platforms.md prints.
import { cp, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest'
import { condaPackage } from '../backends/support/conda.js'
import { expectMainJob, inProcess, PACKAGE_APP } from '../e2e/installed-app.js'
import { savePrintedCode } from '../e2e/printed-code.js'
import { run } from '../release/checkout.js'
import { readPage } from '../release/markdown.js'
import { startFaultProxy } from '../support/fault-proxy.js'
import { startJsonServer } from '../support/json-server.js'
import { setUpPackedApp } from './packed-app.js'

const PAGE = 'docs/platforms.md'
// Bun's own package. The 1.3.11 of conda-forge sends a POST again when a connection drops.
const BUN = `@oven/bun-${process.platform}-${process.arch === 'arm64' ? 'aarch64' : 'x64'}`

const app = setUpPackedApp(PACKAGE_APP, [`${BUN}@1.5.0`])
beforeAll(async () => {
  await cp(new URL('./script-app', import.meta.url), app, { recursive: true })
  await savePrintedCode(PAGE, 'tasks.mjs', app)
})
beforeEach(() => rm(join(app, 'data'), { recursive: true, force: true }))

/** What the page puts between the name of the runtime and that of the script. */
function printedOptions(name: string): string[] {
  const lines = readPage(PAGE).blocks.flatMap(({ code }) => code.split('\n'))
  const command = lines.find((line) => line.startsWith(`${name} `) && line.endsWith(' tasks.mjs'))
  if (!command) throw new Error(`${PAGE} has no command for ${name}.`)
  return command.split(' ').slice(1, -1)
}

describe.for([
  { name: 'node', locate: async () => process.execPath },
  { name: 'bun', locate: async () => join(app, 'node_modules', BUN, 'bin/bun') },
  { name: 'deno', locate: async () => join(await condaPackage('deno', '2.8.0'), 'bin/deno') },
])('in $name', ({ name, locate }) => {
  let runtime: string[]
  beforeAll(async () => {
    runtime = [await locate(), ...printedOptions(name)]
  })
  const runScript = (script: string, ...variables: string[]) => run(app, 'env', ...variables, ...runtime, script)

  it('the program in the docs ends by itself, and its next run sends what was saved offline', async () => {
    const server = await startJsonServer({ tasks: [] })
    onTestFinished(server.stop)
    const proxy = await startFaultProxy(server.url)
    onTestFinished(proxy.stop)

    await proxy.goOffline()
    expect(await runScript('tasks.mjs', `API_URL=${proxy.url}`)).toBe('Unsent writes: 1\n')
    await proxy.goOnline()
    expect(await runScript('tasks.mjs', `API_URL=${proxy.url}`)).toBe('Unsent writes: 0\n')
    expect(await (await fetch(`${server.url}/tasks`)).json()).toHaveLength(2)
  })

  it('the stores and the cache keep their contracts', async () => {
    const results: { suite: string; error?: string }[] = JSON.parse(await runScript('contracts.js'))
    expect([...new Set(results.map(({ suite }) => suite))]).toEqual(['sqlite', 'memory', 'encrypted', 'cache'])
    expect(results.filter(({ error }) => error)).toEqual([])
  })

  describe.for(['store.js', 'encrypted-store.js'])('with %s', (storeFile) => {
    beforeAll(() => cp(new URL(`../e2e/package-app/${storeFile}`, import.meta.url), join(app, 'store.js')))

    it('the main job runs', () => expectMainJob(inProcess(app, runtime)))

    it('uploads arrive intact, and search and compression work', async () => {
      expect(JSON.parse(await runScript('features.js'))).toEqual({
        statuses: ['confirmed', 'confirmed', 'confirmed'],
        received: { encoding: 'br', small: 'intact', large: 'intact' },
        found: 1,
      })
    })
  })
})
