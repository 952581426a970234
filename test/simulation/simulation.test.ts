import { describe, expect, it } from 'vitest'
import { play } from './run.js'
import { checkSeed, scenarioOf } from './seeds.js'

const [GROUPS, SEEDS_PER_GROUP] = [10, 25]
/** Shrinking a failure takes a few hundred runs. */
const TIMEOUT_MS = 300_000

describe('the simulation', { timeout: TIMEOUT_MS }, () => {
  const firsts = Array.from({ length: GROUPS }, (_, group) => 1 + group * SEEDS_PER_GROUP)

  it.each(firsts)(`keeps every promise for ${SEEDS_PER_GROUP} seeds from %d`, async (first) => {
    for (let seed = first; seed < first + SEEDS_PER_GROUP; seed++) {
      const report = await checkSeed(seed)
      if (report) expect.fail(`${report}\nTo repeat it: npm run simulate -- --from ${seed} --seeds 1`)
    }
  })

  it('plays a seed the same way every time', async () => {
    // Keys are random. They also grow with time, so their order is the same in every run.
    const traceOf = async (seed: number): Promise<string> =>
      (await play(scenarioOf(seed))).trace.join('\n').replaceAll(/[\da-f-]{36}/g, 'key')
    for (let seed = 1; seed <= 10; seed++) expect(await traceOf(seed)).toBe(await traceOf(seed))
  })
})
