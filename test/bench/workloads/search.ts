import { allRows, wordAt } from '../inspections.js'
import { check, timeEach } from '../page/measure.js'
import * as peers from '../peers/queries/index.js'
import { type Searcher, type SearchPeer, TOP } from '../peers/queries/peer.js'
import { mean, median } from '../statistics.js'
import type { Case, Workload } from '../workload.js'
import { seeded } from './seeded.js'

const keystrokesOf = (phrase: string): string[] => [...phrase].map((_, index) => phrase.slice(0, index + 1))

const RARE_WORD = wordAt(500)
/** Common words, middling ones and rare ones, alone and together. */
const KEYSTROKES = ['corroded valve', 'leak near the pump', 'extinguisher', RARE_WORD, `door ${wordAt(5000)}`].flatMap(
  keystrokesOf,
)
/** These have the fewest matches, so they show the fixed cost of a search. */
const RARE_KEYSTROKES = keystrokesOf(RARE_WORD).slice(3)
/** It shares no word with the timed phrases, so that no contender has their answers ready. */
const WARM_UP = keystrokesOf('broken stair rail')
const FIRST_SEARCH = 'corroded valve'

/** The contenders rank differently. So each must count the same matches as a plain scan, and show only such matches. */
async function checkResults(searcher: Searcher, results: [typed: string, shown: string[]][]): Promise<void> {
  const texts = allRows().findings.map(({ text }) => ` ${text} `)
  for (const [typed, shown] of results) {
    const parts = typed
      .trim()
      .split(' ')
      .map((word, index, { length }) => (index < length - 1 ? ` ${word} ` : ` ${word}`))
    const isMatch = (text: string): boolean => parts.every((part) => text.includes(part))
    const count = texts.filter(isMatch).length
    check(`the number of matches for "${typed}"`, await searcher.count(typed.trim()), count)
    check(`the number of different results for "${typed}"`, new Set(shown).size, Math.min(count, TOP))
    check(
      `whether the results for "${typed}" match`,
      shown.every((text) => isMatch(` ${text} `)),
      true,
    )
  }
}

function typing(name: string, database: string, peer: SearchPeer): Case {
  return {
    name,
    ...seeded(database, peer),
    async run(trial) {
      trial.api.setOnline(false)
      const searcher = await (await peer()).openSearcher(trial)
      for (const typed of WARM_UP) await searcher.top(typed.trim())
      const results: [string, string[]][] = []
      const times = await timeEach(trial, KEYSTROKES, async (typed) =>
        results.push([typed, await searcher.top(typed.trim())]),
      )
      await checkResults(searcher, results)
      const rareTimes = RARE_KEYSTROKES.map((typed) => times[KEYSTROKES.indexOf(typed)]!)
      return { ms: median(times), meanMs: mean(times), slowestMs: Math.max(...times), rareMs: mean(rareTimes) }
    },
  }
}

function opening(name: string, database: string, peer: SearchPeer): Case {
  return {
    name,
    ...seeded(database, peer),
    async run(trial) {
      trial.api.setOnline(false)
      const { openSearcher } = await peer()
      let searcher!: Searcher
      let shown: string[] = []
      const ms = await trial.time(async () => {
        searcher = await openSearcher(trial)
        shown = await searcher.top(FIRST_SEARCH)
      })
      await checkResults(searcher, [[FIRST_SEARCH, shown]])
      return { ms }
    },
  }
}

const inMemory = { against: 'MiniSearch, in memory', target: { within: 3 } }

/** From each keystroke of five phrases until the texts of its best 20 findings are in hand. */
export const searchKeys: Workload = {
  rounds: 5,
  keepsProfile: true,
  cases: [
    typing('holdfast', 'holdfast', peers.holdfast),
    typing(inMemory.against, 'minisearch', peers.miniSearch('in memory')),
  ],
  comparisons: [
    { work: 'A keystroke of a search: the median', ...inMemory },
    { work: 'A keystroke of a search: the mean', metric: 'meanMs', ...inMemory },
    { work: 'A keystroke of a search: the slowest', metric: 'slowestMs', ...inMemory },
    { work: 'A keystroke of a search: the end of a rare word', metric: 'rareMs', ...inMemory },
  ],
}

const [loading, building] = ['MiniSearch, loading its index', 'MiniSearch, building its index']

/** In a new page whose scripts have loaded: from opening the database to having the results of one search. */
export const searchOpen: Workload = {
  rounds: 5,
  keepsProfile: true,
  cases: [
    opening('holdfast', 'holdfast', peers.holdfast),
    opening(loading, 'minisearch', peers.miniSearch('loading')),
    opening(building, 'minisearch', peers.miniSearch('building')),
  ],
  comparisons: [loading, building].map((against) => ({
    work: 'Open to the first search result',
    against,
    target: { faster: 10 },
  })),
}
