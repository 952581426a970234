// npm run bench -- [workload...] [--quick] [--profile]
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { runRounds } from './harness/rounds.js'
import { openStage } from './harness/stage.js'
import { linesOf, TABLE_HEAD } from './harness/table.js'
import { workloads } from './workloads/index.js'

/** It runs in Node, and prints tables of its own. */
const HTTP_CACHE = 'http-cache'

const { values: mode, positionals } = parseArgs({
  allowPositionals: true,
  options: { quick: { type: 'boolean', default: false }, profile: { type: 'boolean', default: false } },
})
const known = [...Object.keys(workloads), HTTP_CACHE]
const unknown = positionals.find((name) => !known.includes(name))
if (unknown) {
  console.error(`There is no workload named ${unknown}. Choose from: ${known.join(', ')}.`)
  process.exit(2)
}

const chosen = Object.keys(workloads).filter((name) => positionals.length === 0 || positionals.includes(name))
if (chosen.length > 0) {
  const stage = await openStage()
  try {
    const lines: string[] = []
    for (const name of chosen) {
      const { samples, hasFailed } = await runRounds(stage, name, mode)
      lines.push(...linesOf(workloads[name]!.comparisons, samples))
      if (hasFailed) process.exitCode = 1
    }
    // The profiler slows what it watches, so those figures are not worth a table.
    if (!mode.profile) console.log(['', stage.description, '', ...TABLE_HEAD, ...lines].join('\n'))
  } finally {
    await stage.stop()
  }
}

if (positionals.includes(HTTP_CACHE)) {
  const script = fileURLToPath(new URL('./http-cache.ts', import.meta.url))
  execFileSync(process.execPath, ['--expose-gc', '--import', 'tsx', script], { stdio: 'inherit' })
}
