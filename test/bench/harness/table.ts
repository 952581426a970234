import { median } from '../statistics.js'
import type { Comparison, Sample, Target } from '../workload.js'

/** The first two lines of the Markdown table. */
export const TABLE_HEAD = [
  '| Work | holdfast | Against | Theirs | Ratio | Target | Result |',
  '|---|--:|---|--:|---|---|---|',
]

/** A line for each comparison whose cases have all run. */
export function linesOf(comparisons: Comparison[], samples: Map<string, Sample[]>): string[] {
  const valuesOf = (name: string, metric: string): number[] =>
    samples.get(name)?.flatMap((sample) => sample[metric] ?? []) ?? []

  return comparisons.flatMap((comparison) => {
    const { work, of = 'holdfast', against = [], metric = 'ms', theirMetric = metric, unit = 'ms', target } = comparison
    const ours = valuesOf(of, metric)
    const rivals = [against].flat().map((name) => ({ name, values: valuesOf(name, theirMetric) }))
    if (ours.length === 0 || rivals.some(({ values }) => values.length === 0)) return []

    const [rival] = rivals.toSorted((one, other) => median(one.values) - median(other.values))
    const ratio = median(ours) / median(rival?.values ?? [])
    const sides = rival ? [rival.name, figure(rival.values, unit), ratioText(ratio, unit)] : ['', '', '']
    const [goal, isMet] = target ? judge(target, median(ours), ratio, unit) : []
    const verdict = goal ? [goal, isMet ? 'met' : '**missed**'] : ['', '']
    return `| ${[work, figure(ours, unit), ...sides, ...verdict].join(' | ')} |`
  })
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
