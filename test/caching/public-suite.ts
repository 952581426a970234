// Scores the HTTP cache on a checkout of https://github.com/http-tests/cache-tests.
// See docs/reference/http-cache.md.
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parseArgs } from 'node:util'
import { withHttpCache } from 'holdfast/http-cache'
import { serve } from './serve.js'

const { values, positionals } = parseArgs({ allowPositionals: true, options: { 'no-account': { type: 'boolean' } } })
const [checkout] = positionals
if (!checkout) throw new Error('Usage: tsx test/caching/public-suite.ts <checkout of cache-tests> [--no-account]')

const load = (path: string) => import(pathToFileURL(resolve(checkout, path)).href)
const { default: suites } = await load('tests/index.mjs')
const { runTests, getResults } = await load('test-engine/client/runner.mjs')
const { determineTestResult, resultTypes } = await load('test-engine/lib/results.mjs')
const handlers = new Map()
for (const name of ['config', 'state', 'test']) {
  handlers.set(name, (await load(`test-engine/server/handle-${name}.mjs`)).default)
}

const server = await serve((request, response) => {
  const [, name, ...segments] = new URL(request.url ?? '', server.url).pathname.split('/')
  if (handlers.has(name)) handlers.get(name)(segments, request, response)
  else response.writeHead(404).end()
})
globalThis.fetch = withHttpCache(fetch, { maxBytes: 2 ** 26, account: values['no-account'] ? undefined : 'suite' })
await runTests(suites, true, server.url)
await server.close()

const results = getResults()
const cases: { id: string; kind?: string }[] = suites.flatMap(({ tests }: { tests: unknown[] }) => tests)
for (const wanted of ['required', 'optimal']) {
  const ran = cases.filter(({ id, kind = 'required' }) => kind === wanted && id in results)
  const missed = ran.filter(({ id }) => determineTestResult(suites, id, results) !== resultTypes.pass)
  console.info(`${wanted}: ${ran.length - missed.length} of ${ran.length}`)
  for (const { id } of missed) console.info(`  ${id}: ${results[id]}`)
  if (wanted === 'required' && missed.length > 0) process.exitCode = 1
}
