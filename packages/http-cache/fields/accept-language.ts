import { splitList } from './list.js'

/** The field in one spelling: without case, spaces or order, none of which has a meaning (RFC 9110 §12.5.4). */
export function normaliseLanguages(value: string): string {
  return languages(value).sort().join()
}

/** The language that is preferred to all others, if there is one. */
export function favouriteLanguage(value: string | null): string | undefined {
  const [first, second] = languages(value)
    .map((member) => member.split(';q='))
    .map(([tag, weight = '1']) => ({ tag, weight: Number(weight) || 0 }))
    .sort((a, b) => b.weight - a.weight)
  return first && first.weight > (second?.weight ?? 0) ? first.tag : undefined
}

function languages(value: string | null): string[] {
  return splitList(value).map((member) => member.toLowerCase().replace(/\s/g, ''))
}
