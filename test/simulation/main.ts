import { parseArgs } from 'node:util'
import { huntPlantedFaults } from './planted/hunt.js'
import { Scenarios } from './scenario.js'
import { checkSeed, scenarioOf } from './seeds.js'

const USAGE =
  'Usage: npm run simulate -- [--seeds 1000] [--from 1] [--steps 20] [--only relations|files] [--all | --first] [--planted [name]]'

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seeds: { type: 'string', default: '1000' },
    from: { type: 'string', default: '1' },
    /** The most in one scenario. */
    steps: { type: 'string', default: '20' },
    /** Skip the seeds that do not have this feature. */
    only: { type: 'string' },
    /** Go on after a failure, and do not shrink it. */
    all: { type: 'boolean', default: false },
    /** Stop at the first failure, and do not shrink it. */
    first: { type: 'boolean', default: false },
    /** Show that these seeds catch each planted fault, or those with the given words in their names. */
    planted: { type: 'boolean', default: false },
  },
})
const [count, from, steps] = [Number(values.seeds), Number(values.from), Number(values.steps)]
const areCounts = [count, from, steps].every((value) => Number.isSafeInteger(value) && value > 0)
const feature = (['relations', 'files'] as const).find((name) => name === values.only)
if (!areCounts || feature !== values.only || (positionals.length > 0 && !values.planted)) {
  console.error(USAGE)
  process.exit(2)
}

if (values.planted) process.exit((await huntPlantedFaults(positionals.join(' '), { from, count, steps })) ? 0 : 1)

const scenarios = new Scenarios(steps)
const startedAt = performance.now()
let [played, failed, skipped] = [0, 0, 0]
while (played < count && (values.all || failed === 0)) {
  const seed = from + played++
  const isSkipped = feature && !scenarioOf(seed, scenarios).setting[feature]
  if (isSkipped) skipped++
  const report = !isSkipped && (await checkSeed(seed, { scenarios, shrink: !values.all && !values.first }))
  if (report) console.error(report)
  if (report) failed++
  if (played % 500 === 0 && played < count) console.log(`${played} of ${count}`)
}
const seconds = Math.round((performance.now() - startedAt) / 1000)
console.log(
  `Seeds ${from} to ${from + played - 1}: ${played - failed - skipped} passed and ${failed} failed, in ${seconds} s.`,
)
// A client that broke a promise may have left a timer running.
process.exit(failed > 0 ? 1 : 0)
