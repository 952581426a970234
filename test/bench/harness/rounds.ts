import type { Case, Sample } from '../workload.js'
import { workloads } from '../workloads/index.js'
import { Profiler } from './profiler.js'
import type { Stage } from './stage.js'

interface Mode {
  quick: boolean
  profile: boolean
}

/** The samples of each case, by its name. */
export type Samples = Map<string, Sample[]>

/** What a workload has measured. A case that fails once yields no samples. */
export interface Results {
  plain: Samples
  throttled: Samples
  hasFailed: boolean
}

/** Runs a workload's cases in turns, so that a busy moment falls on all. */
export async function runRounds(stage: Stage, workload: string, mode: Mode): Promise<Results> {
  const { cases: all, rounds: fullRounds, comparisons } = workloads[workload]!
  const cases = all.filter(({ name, isSlow }) => (mode.profile ? name.startsWith('holdfast') : !(mode.quick && isSlow)))
  const rounds = mode.profile ? 1 : mode.quick ? Math.ceil(fullRounds / 3) : fullRounds
  const toThrottle = comparisons
    .filter(({ throttled }) => throttled && !mode.profile)
    .flatMap(({ of = 'holdfast', against = [] }) => [of, against].flat())
  const noSamples = (): Samples => new Map(cases.map(({ name }) => [name, []]))
  const [plain, throttled] = [noSamples(), noSamples()]

  async function play(played: Case, step: 'prepare' | 'run', round: number, isThrottled = false): Promise<void> {
    const { name, prepare, database: shared } = played
    if (!plain.has(name)) return
    const label = `${workload}, ${name}`
    const slug = label.toLowerCase().replace(/\W+/g, '-')
    const profiler = mode.profile && step === 'run' ? new Profiler() : undefined
    try {
      const database = shared ?? (prepare ? slug : `${slug}-${round}-${isThrottled}`)
      const sample = await stage.play({ workload, name, step, database }, { profiler, isThrottled })
      const samples = isThrottled ? throttled : plain
      samples.get(name)!.push(sample)
      const turn = step === 'prepare' ? 'prepared' : `round ${round + 1}${isThrottled ? ', throttled' : ''}`
      const figures = Object.entries(sample).map(([metric, value]) => `${metric} ${value.toFixed(2)}`)
      console.error(`${label}: ${turn}  ${figures.join('  ')}`)
      profiler?.report(slug)
    } catch (error) {
      plain.delete(name)
      console.error(`${label} FAILED:`, error)
    }
  }

  for (const each of cases) if (each.prepare) await play(each, 'prepare', 0)
  for (let round = 0; round < rounds; round++) {
    // Each round starts one case later, so that none always follows the same one.
    const first = round % cases.length
    const turns = [...cases.slice(first), ...cases.slice(0, first)].filter(
      ({ maxRounds = rounds }) => round < maxRounds,
    )
    for (const each of turns) await play(each, 'run', round)
    for (const each of turns) if (toThrottle.includes(each.name)) await play(each, 'run', round, true)
  }
  return { plain, throttled, hasFailed: plain.size < cases.length }
}
