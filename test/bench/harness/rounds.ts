import type { Case, Sample } from '../workload.js'
import { workloads } from '../workloads/index.js'
import { Profiler } from './profiler.js'
import type { Stage } from './stage.js'

interface Mode {
  quick: boolean
  profile: boolean
}

/** Runs a workload's cases in turns, so that a busy moment falls on all. A case that fails once yields no samples. */
export async function runRounds(
  stage: Stage,
  workload: string,
  mode: Mode,
): Promise<{ samples: Map<string, Sample[]>; hasFailed: boolean }> {
  const { cases: all, rounds: fullRounds } = workloads[workload]!
  const cases = all.filter(({ name, isSlow }) => (mode.profile ? name.startsWith('holdfast') : !(mode.quick && isSlow)))
  const rounds = mode.profile ? 1 : mode.quick ? Math.ceil(fullRounds / 3) : fullRounds
  const samples = new Map(cases.map(({ name }): [string, Sample[]] => [name, []]))

  async function play(
    { name, prepare, database: shared }: Case,
    step: 'prepare' | 'run',
    round: number,
  ): Promise<void> {
    if (!samples.has(name)) return
    const label = `${workload}, ${name}`
    const slug = label.toLowerCase().replace(/\W+/g, '-')
    const profiler = mode.profile && step === 'run' ? new Profiler() : undefined
    try {
      const database = shared ?? `${slug}-${prepare ? 0 : round}`
      const sample = await stage.play({ workload, name, step, database }, profiler)
      samples.get(name)!.push(sample)
      const figures = Object.entries(sample).map(([metric, value]) => `${metric} ${value.toFixed(2)}`)
      console.error(`${label}: ${step === 'prepare' ? 'prepared' : `round ${round + 1}`}  ${figures.join('  ')}`)
      profiler?.report(slug)
    } catch (error) {
      samples.delete(name)
      console.error(`${label} FAILED:`, error)
    }
  }

  for (const each of cases) if (each.prepare) await play(each, 'prepare', 0)
  for (let round = 0; round < rounds; round++) {
    // Each round starts one case later, so that none always follows the same one.
    const first = round % cases.length
    for (const each of [...cases.slice(first), ...cases.slice(0, first)])
      if (round < (each.maxRounds ?? rounds)) await play(each, 'run', round)
  }
  return { samples, hasFailed: samples.size < cases.length }
}
