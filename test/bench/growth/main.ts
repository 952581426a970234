// Measures whether the cost of one item grows with the size of the job: `npm run bench -- growth`.
// For some cases only: npx tsx test/bench/growth/main.ts actions discard
import { cpus } from 'node:os'
import { linesOf, TABLE_HEAD } from '../harness/table.js'
import type { Comparison, Sample } from '../workload.js'
import { openApp } from './app.js'
import { type Growth, growths } from './cases.js'

const ROUNDS = Number(process.env.ROUNDS ?? 5)
/** The most that an item may cost in the large job, as a multiple of its cost in the usual one. */
const MAX_RATIO = 1.3

async function measure({ run }: Growth, size: number): Promise<Sample> {
  const app = await openApp()
  return run(app, size).finally(app.close)
}

const asked = process.argv.slice(2)
const lines: string[] = []
for (const [name, growth] of Object.entries(growths).filter(([name]) => asked.length === 0 || asked.includes(name))) {
  const sizes = [growth.size, 10 * growth.size]
  const [usual, large] = sizes.map((size) => size.toLocaleString('en')) as [string, string]
  const plain = new Map<string, Sample[]>([usual, large].map((label) => [label, []]))
  // The first run only warms up the compiler. After it the sizes take turns, so that a busy moment falls on both.
  await measure(growth, 3 * growth.size)
  for (let round = 1; round <= ROUNDS; round++) {
    for (const size of sizes) plain.get(size.toLocaleString('en'))!.push(await measure(growth, size))
    console.error(`${name}: round ${round}`)
  }

  const comparisons: Comparison[] = [
    ...Object.entries(growth.costs).map(([metric, work]) => ({
      work: `${work}, of ${large}`,
      metric,
      of: large,
      against: usual,
      target: { within: MAX_RATIO },
    })),
    ...(growth.others ?? []).map((other) => ({ ...other, of: large, against: other.theirMetric && large })),
  ]
  lines.push(...linesOf(comparisons, { plain, throttled: new Map() }))
}
console.log(
  ['', `CPU time in Node ${process.version}, on ${cpus()[0]?.model}.`, '', ...TABLE_HEAD, ...lines].join('\n'),
)
