// npm run bench -- [workload...] [--quick] [--profile] [--reseed]
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { runRounds } from './harness/rounds.js'
import { openStage, removeKeptProfile } from './harness/stage.js'
import { linesOf, TABLE_HEAD } from './harness/table.js'
import { workloads } from './workloads/index.js'

/** These run in Node, and print tables of their own. */
const SCRIPTS = { 'http-cache': './http-cache.ts', growth: './growth/main.ts' }
/** One name for all the workloads on inspections and findings. */
const QUERIES = 'queries'
const QUERY_WORKLOADS = ['screen-open', 'screen-write', 'search-keys', 'search-open']

const { values: mode, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    quick: { type: 'boolean', default: false },
    profile: { type: 'boolean', default: false },
    reseed: { type: 'boolean', default: false },
  },
})
const known = [...Object.keys(workloads), QUERIES, ...Object.keys(SCRIPTS)]
const unknown = positionals.find((name) => !known.includes(name))
if (unknown) {
  console.error(`There is no workload named ${unknown}. Choose from: ${known.join(', ')}.`)
  process.exit(2)
}

const asked = positionals.flatMap((name) => (name === QUERIES ? QUERY_WORKLOADS : name))
const chosen = Object.keys(workloads).filter((name) => asked.length === 0 || asked.includes(name))
if (mode.reseed) removeKeptProfile()

const lines: string[] = []
let description: string | undefined
for (const keepsProfile of [false, true]) {
  const names = chosen.filter((name) => !!workloads[name]!.keepsProfile === keepsProfile)
  if (names.length === 0) continue
  const stage = await openStage(keepsProfile)
  description ??= stage.description
  try {
    for (const name of names) {
      const { hasFailed, ...samples } = await runRounds(stage, name, mode)
      lines.push(...linesOf(workloads[name]!.comparisons, samples))
      if (hasFailed) process.exitCode = 1
    }
  } finally {
    await stage.stop()
  }
}
// The profiler slows what it watches, so those figures are not worth a table.
if (description && !mode.profile) console.log(['', description, '', ...TABLE_HEAD, ...lines].join('\n'))

for (const [, path] of Object.entries(SCRIPTS).filter(([name]) => positionals.includes(name))) {
  const script = fileURLToPath(new URL(path, import.meta.url))
  execFileSync(process.execPath, ['--expose-gc', '--import', 'tsx', script], { stdio: 'inherit' })
}
