import { median } from '../statistics.js'
import type { Comparison, Target } from '../workload.js'
import { THROTTLING } from './cpu.js'
import type { Results, Samples } from './rounds.js'

/** The first two lines of the Markdown table. */
export const TABLE_HEAD = [
  `| Work | holdfast | Against | Theirs | Ratio | Target | CPU for each, ours and theirs | Throttled ${THROTTLING}× |`,
  '|---|--:|---|--:|---|---|--:|---|',
]

/** Holdfast's values in one comparison, and those of the best rival if it has one. */
interface Sides {
  ours: number[]
  rival?: { name: string; values: number[] }
  ratio: number
}

/** A line for each comparison whose cases have all run. */
export function linesOf(comparisons: Comparison[], { plain, throttled }: Omit<Results, 'hasFailed'>): string[] {
  return comparisons.flatMap((comparison) => {
    const { work, unit = 'ms', target } = comparison
    const sides = sidesOf(comparison, plain)
    if (!sides) return []
    const { ours, rival, ratio } = sides
    const theirs = rival ? [rival.name, figure(rival.values, unit), ratioText(ratio, unit)] : ['', '', '']
    const cells = [work, figure(ours, unit), ...theirs, verdictOf(target, sides, unit)]
    return `| ${[...cells, cpuText(comparison, sides, plain), throttledText(comparison, throttled)].join(' | ')} |`
  })
}

function valuesOf(samples: Samples, name: string, metric: string): number[] {
  return samples.get(name)?.flatMap((sample) => sample[metric] ?? []) ?? []
}

function sidesOf(comparison: Comparison, samples: Samples): Sides | undefined {
  const { of = 'holdfast', against = [], metric = 'ms', theirMetric = metric } = comparison
  const ours = valuesOf(samples, of, metric)
  const rivals = [against].flat().map((name) => ({ name, values: valuesOf(samples, name, theirMetric) }))
  if (ours.length === 0 || rivals.some(({ values }) => values.length === 0)) return undefined
  const [rival] = rivals.toSorted((one, other) => median(one.values) - median(other.values))
  return { ours, rival, ratio: median(ours) / median(rival?.values ?? []) }
}

function cpuText({ of = 'holdfast', operations }: Comparison, { rival }: Sides, samples: Samples): string {
  if (!operations) return ''
  const names = rival ? [of, rival.name] : [of]
  return names.map((name) => `${rounded(median(valuesOf(samples, name, 'cpuMs')) / operations)} ms`).join(', ')
}

function throttledText(comparison: Comparison, samples: Samples): string {
  const { unit = 'ms', throttled } = comparison
  const sides = throttled && sidesOf(comparison, samples)
  if (!sides) return ''
  const parts = [`${rounded(median(sides.ours))} ${unit}`, sides.rival && ratioText(sides.ratio, unit)]
  return [...parts, throttled !== true && verdictOf(throttled, sides, unit)].filter(Boolean).join(', ')
}

function verdictOf(target: Target | undefined, { ours, ratio }: Sides, unit: string): string {
  if (!target) return ''
  const [goal, isMet] = judge(target, median(ours), ratio, unit)
  return `${goal}: ${isMet ? 'met' : '**missed**'}`
}

function judge(target: Target, value: number, ratio: number, unit: string): [goal: string, isMet: boolean] {
  if ('atMost' in target) return [`at most ${target.atMost} ${unit}`, value <= target.atMost]
  if ('within' in target)
    return [target.within === 1 ? 'no slower' : `within ${target.within}×`, ratio <= target.within]
  const [less] = wordsFor(unit)
  return [target.faster === 1 ? less : `${target.faster}× ${less}`, ratio * target.faster < 1]
}

/** The median, then the range of the rounds. */
function figure(values: number[], unit: string): string {
  const range = values.length > 1 ? ` (${rounded(Math.min(...values))}–${rounded(Math.max(...values))})` : ''
  return `${rounded(median(values))} ${unit}${range}`
}

function ratioText(ratio: number, unit: string): string {
  const [less, more] = wordsFor(unit)
  return ratio < 1 ? `${rounded(1 / ratio)}× ${less}` : `${rounded(ratio)}× ${more}`
}

function wordsFor(unit: string): [less: string, more: string] {
  return unit === 'MB' ? ['smaller', 'as large'] : ['faster', 'as long']
}

function rounded(value: number): string {
  return value.toLocaleString('en', { maximumSignificantDigits: 3 })
}
