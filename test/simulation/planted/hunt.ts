import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { Scenarios } from '../scenario.js'
import { checkSeed } from '../seeds.js'
import { PLANTED, type PlantedFault, urlOf } from './faults.js'

const MAIN = fileURLToPath(new URL('../main.ts', import.meta.url))
const HOOK = new URL('patch-hook.js', import.meta.url).href

/** The seeds to try, and the most steps in each. */
interface Range {
  from: number
  count: number
  steps: number
}

/** Plants each fault whose name contains `filter`, and prints the first seed that catches it. True if all are caught. */
export async function huntPlantedFaults(filter: string, range: Range): Promise<boolean> {
  const faults = PLANTED.filter(({ name }) => name.includes(filter))
  let caught = 0
  for (const fault of faults) {
    const finding = await hunt(fault, range)
    if (finding) caught++
    console.log(`${fault.name}: ${finding ?? 'NOT CAUGHT'}`)
  }
  console.log(`${caught} of ${faults.length} planted faults were caught.`)
  return faults.length > 0 && caught === faults.length
}

/** Finds the first seed that fails with the fault and passes without it. This process runs the product as it is. */
async function hunt(fault: PlantedFault, { from, count, steps }: Range): Promise<string | undefined> {
  for (let next = from; next < from + count; ) {
    const output = simulate(fault, [`--from=${next}`, `--seeds=${from + count - next}`, `--steps=${steps}`, '--first'])
    const [, seed, reason] = output.match(/^Seed (\d+) fails\. ([^:\n]*)/m) ?? []
    if (!seed && !output.includes(' 0 failed')) throw new Error(`Could not plant "${fault.name}":\n${output}`)
    if (!seed) break
    const failsAnyway = await checkSeed(Number(seed), { scenarios: new Scenarios(steps), shrink: false })
    if (!failsAnyway) return `caught by seed ${seed} (${reason})`
    next = Number(seed) + 1
  }
  return undefined
}

/** Runs the simulation in a process of its own, since a module is loaded only once in each. Returns what it printed. */
function simulate({ patches }: PlantedFault, args: string[]): string {
  const data = patches.map((patch) => ({ ...patch, url: urlOf(patch).href }))
  const script = `import { register } from 'node:module'; register(${JSON.stringify(HOOK)}, ${JSON.stringify({ data })})`
  const imports = ['--import', `data:text/javascript,${encodeURIComponent(script)}`, '--import', 'tsx']
  const { stdout, stderr } = spawnSync(process.execPath, [...imports, MAIN, ...args], { encoding: 'utf8' })
  return stdout + stderr
}
