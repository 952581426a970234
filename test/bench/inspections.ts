// The rows of the query workloads. They are pseudo-random, and the same on the page and on the server.

export interface Site {
  id: string
  name: string
}

export interface Inspection {
  id: string
  title: string
  siteId: string
  /** No two are the same. */
  dueAt: number
}

export interface Finding {
  id: string
  inspectionId: string
  text: string
  open: boolean
}

export const COUNTS = { sites: 200, inspections: 10_000, findings: 100_000 }
export type CollectionName = keyof typeof COUNTS

const VOCABULARY_SIZE = 20_000
/** The commonest words, in order. The rest of the vocabulary is made of syllables. */
const COMMON_WORDS = `the at on of and is in near with valve pipe pump door panel leak loose cable seal missing damaged
  corroded crack north floor roof guard bolt worn blocked fire exit label pressure gauge water oil light switch ladder
  rail broken replace check tank drain filter motor bearing noise alarm sensor hose joint frame wall stair paint rust
  cover vent duct belt chain hinge lock sign expired extinguisher insulation bracket flange gasket`.split(/\s+/)
const SYLLABLES = [...'bcdfghklmnprstvw'].flatMap((consonant) => [...'aeiou'].map((vowel) => consonant + vowel))

/** Numbers from 0 up to 1, by the Mulberry32 generator. */
function randomFrom(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1)
  return () => {
    state = (state + 0x6d2b79f5) | 0
    let bits = Math.imul(state ^ (state >>> 15), state | 1)
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61)
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32
  }
}

const below = (limit: number, random: () => number): number => Math.floor(random() * limit)

/** The word of this rank in frequency, from 0. */
export function wordAt(rank: number): string {
  const random = randomFrom(rank)
  const syllables = () => Array.from({ length: 3 + below(2, random) }, () => SYLLABLES[below(SYLLABLES.length, random)])
  return COMMON_WORDS[rank] ?? syllables().join('')
}

/** Ids come in no order, as UUIDs do. */
function idFrom(random: () => number): string {
  return Array.from({ length: 4 }, () => (2 ** 32 + below(2 ** 32, random)).toString(16).slice(1)).join('')
}

/** Builds every row, which takes a few hundred milliseconds and tens of megabytes. So no trial calls it while it measures. */
export function allRows(): { sites: Site[]; inspections: Inspection[]; findings: Finding[] } {
  const random = randomFrom(VOCABULARY_SIZE)
  const pick = <T>(items: T[]): T => items[below(items.length, random)]!
  const vocabulary = Array.from({ length: VOCABULARY_SIZE }, (_, rank) => wordAt(rank))
  // Zipf's law: a word's frequency is inversely proportional to its rank.
  const word = (): string => vocabulary[Math.floor(VOCABULARY_SIZE ** random()) - 1]!

  const sites = Array.from({ length: COUNTS.sites }, (_, index) => ({ id: idFrom(random), name: `Site ${index}` }))
  const inspections = Array.from({ length: COUNTS.inspections }, (_, index) => ({
    id: idFrom(random),
    title: `Inspection ${index}`,
    siteId: pick(sites).id,
    // 7,919 is a prime, so this shuffles the numbers.
    dueAt: (index * 7919) % COUNTS.inspections,
  }))
  const findings = Array.from({ length: COUNTS.findings }, () => ({
    id: idFrom(random),
    inspectionId: pick(inspections).id,
    text: Array.from({ length: 6 + below(13, random) }, word).join(' '),
    open: random() < 0.3,
  }))
  return { sites, inspections, findings }
}
