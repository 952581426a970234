import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { PLANTED, type PlantedFault, urlOf } from './faults.js'

const MAIN = fileURLToPath(new URL('../main.ts', import.meta.url))
const HOOK = new URL('patch-hook.js', import.meta.url).href

/** Plants each fault whose name contains `filter`, and prints the first seed that catches it. True if all are caught. */
export function huntPlantedFaults(filter: string, seedArguments: string[]): boolean {
  const faults = PLANTED.filter(({ name }) => name.includes(filter))
  let caught = 0
  for (const fault of faults) {
    const output = simulate([...seedArguments, '--first'], fault)
    const [, seed = '', reason = ''] = output.match(/^Seed (\d+) fails\. ([^:\n]*)/m) ?? []
    // A seed that fails anyway shows nothing about the planted fault.
    const isCaught = !!seed && simulate([...seedArguments, '--from', seed, '--seeds', '1']).includes(' 1 passed')
    if (isCaught) caught++
    const miss = seed ? `not shown, since seed ${seed} also fails without it` : `not caught\n${output}`
    console.log(`${fault.name}: ${isCaught ? `caught by seed ${seed} (${reason})` : miss}`)
  }
  console.log(`${caught} of ${faults.length} planted faults were caught.`)
  return faults.length > 0 && caught === faults.length
}

/** Runs the simulation in a process of its own, since a module is loaded only once in each. Returns what it printed. */
function simulate(args: string[], fault?: PlantedFault): string {
  const data = (fault?.patches ?? []).map((patch) => ({ ...patch, url: urlOf(patch).href }))
  const script = `import { register } from 'node:module'; register(${JSON.stringify(HOOK)}, ${JSON.stringify({ data })})`
  const imports = ['--import', `data:text/javascript,${encodeURIComponent(script)}`, '--import', 'tsx']
  const { stdout, stderr } = spawnSync(process.execPath, [...imports, MAIN, ...args], { encoding: 'utf8' })
  return stdout + stderr
}
