import { newId } from './identity.js'
import { isPlainObject } from './json.js'

/**
 * An integer beyond 2^53 in a server's JSON, given as the name of the nearest field and the digits. A JavaScript number
 * would round it, so the data holds it as a string. These entries record which strings must be sent back as numbers.
 */
export type BigInteger = [field: string, digits: string]

/** Matches a JSON string or a long number. Strings are matched so that digits inside them are skipped. */
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]{15,}/g
const MAY_HOLD_BIG_INTEGER = /(?:^|[:,[\s])-?\d{16}/

/** `JSON.parse`, but an integer beyond 2^53 becomes a string of its digits. */
export function parseExactly(text: string): { value: unknown; bigIntegers?: BigInteger[] } {
  if (!MAY_HOLD_BIG_INTEGER.test(text)) return { value: JSON.parse(text) }
  const mark = newId()
  const isBig = (token: string): boolean => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token))
  const marked = text.replace(STRING_OR_NUMBER, (token) => (isBig(token) ? `"${mark}${token}"` : token))
  if (marked === text) return { value: JSON.parse(text) }
  // Marking could turn invalid JSON into valid. The result is not kept, so that two are never in memory at once.
  JSON.parse(text)

  const bigIntegers: BigInteger[] = []
  const exact = mapLeaves(JSON.parse(marked), (leaf, field) => {
    if (typeof leaf !== 'string' || !leaf.startsWith(mark)) return leaf
    bigIntegers.push([field, leaf.slice(mark.length)])
    return leaf.slice(mark.length)
  })
  return { value: exact, bigIntegers }
}

/** `JSON.stringify`, but these integers are written as their digits, whether they are held as strings or rounded. */
export function stringifyExactly(value: unknown, bigIntegers: BigInteger[] = []): string {
  if (bigIntegers.length === 0 || value === undefined) return JSON.stringify(value)
  const mark = newId()
  const digitsOf = new Map(
    bigIntegers.flatMap(([field, digits]) => [
      [nameOf(field, digits), digits],
      [nameOf(field, Number(digits)), digits],
    ]),
  )
  const marked = mapLeaves(value, (leaf, field) =>
    digitsOf.has(nameOf(field, leaf)) ? `${mark}${digitsOf.get(nameOf(field, leaf))}` : leaf,
  )
  return JSON.stringify(marked).replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1')
}

const lookups = new WeakMap<BigInteger[], Set<string>>()

/** Those of a response's big integers that are in one of its items. */
export function bigIntegersIn(item: unknown, ofResponse: BigInteger[] | undefined): BigInteger[] | undefined {
  if (!ofResponse) return undefined
  const known = lookups.get(ofResponse) ?? new Set(ofResponse.map(([field, digits]) => nameOf(field, digits)))
  lookups.set(ofResponse, known)
  const found: BigInteger[] = []
  mapLeaves(item, (leaf, field) => {
    if (typeof leaf === 'string' && known.has(nameOf(field, leaf))) found.push([field, leaf])
    return leaf
  })
  return found.length > 0 ? found : undefined
}

/** `value` with those of its big integers at these paths, or below them, rounded to numbers. */
export function withRounded(value: unknown, bigIntegers: BigInteger[], paths: string[]): unknown {
  const digits = new Set<unknown>(bigIntegers.map(([, each]) => each))
  const isConcerned = (path: string): boolean => paths.some((each) => each === '' || `${path}.`.startsWith(`${each}.`))
  return mapLeaves(value, (leaf, _, path) => (digits.has(leaf) && isConcerned(path) ? Number(leaf) : leaf))
}

function nameOf(field: string, value: unknown): string {
  return JSON.stringify([field, value])
}

/** An object or an array in which nothing changes is not copied. */
function mapLeaves(
  value: unknown,
  map: (leaf: unknown, field: string, path: string) => unknown,
  field = '',
  path = '',
): unknown {
  const below = (step: string | number): string => (path === '' ? `${step}` : `${path}.${step}`)
  if (Array.isArray(value)) {
    const items = value.map((item, index) => mapLeaves(item, map, field, below(index)))
    return items.every((item, index) => item === value[index]) ? value : items
  }
  if (!isPlainObject(value)) return map(value, field, path)
  const entries = Object.keys(value).map((name) => [name, mapLeaves(value[name], map, name, below(name))] as const)
  return entries.every(([name, inner]) => inner === value[name]) ? value : Object.fromEntries(entries)
}
