import fc from 'fast-check'
import { play } from './run.js'
import { type Scenario, Scenarios } from './scenario.js'

interface Options {
  scenarios?: Scenarios
  shrink?: boolean
}

const SHORT = new Scenarios()

export function scenarioOf(seed: number, scenarios = SHORT): Scenario {
  return fc.sample(scenarios, { seed, numRuns: 1 })[0] as Scenario
}

/** Plays the scenario of one seed. If it breaks a promise, returns a report: shrunk, unless `shrink` is false. */
export async function checkSeed(
  seed: number,
  { scenarios = SHORT, shrink = true }: Options = {},
): Promise<string | undefined> {
  const property = fc.asyncProperty(scenarios, async (scenario) => {
    const { violation, trace } = await play(scenario)
    if (violation) throw new Error([violation, ...trace].join('\n'))
  })
  const { failed, errorInstance } = await fc.check(property, { seed, numRuns: 1, endOnFailure: !shrink })
  if (!failed) return undefined
  const { message, stack, name } = errorInstance as Error
  return `Seed ${seed} fails. ${name === 'Error' ? message : stack}`
}
