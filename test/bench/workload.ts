import type { Store } from 'holdfast'
import type { Api } from './page/api.js'

/** What one trial measured, by metric. A comparison reads `ms` unless it names another. */
export type Sample = Record<string, number>

/** What a case has to work with, in a page of its own. */
export interface Trial {
  /** A database name that is new, unless the case has prepared it. */
  database: string
  api: Api
  /** The milliseconds that `work` takes. A CPU profile covers exactly these stretches. */
  time(work: () => Promise<unknown>): Promise<number>
  /** For holdfast: a store to use in place of `sqlite()`. */
  store?: Store
  /** The page's JavaScript heap after a full collection. */
  heapMegabytes(): Promise<number>
  /** How far the resident memory of all the browser's processes rises above its present level while `work` runs. */
  addedMegabytes(work: () => Promise<unknown>): Promise<number>
}

/** One contender at one size. Its functions run in the browser, and throw if the work was not really done. */
export interface Case {
  name: string
  /** Left out by --quick. */
  isSlow?: boolean
  maxRounds?: number
  /** Names a database that the case shares with others. */
  database?: string
  /** Fills, once, the database that all rounds of this case then share. */
  prepare?(trial: Trial): Promise<Sample>
  run(trial: Trial): Promise<Sample>
}

/** `within` and `faster` bound the ratio to the other side; `atMost` bounds the figure itself. */
export type Target = { within: number } | { faster: number } | { atMost: number }

/** One line of the table. */
export interface Comparison {
  work: string
  /** Default 'holdfast'. */
  of?: string
  /** Of several cases, the fastest counts. */
  against?: string | string[]
  metric?: string
  /** Default: `metric`. */
  theirMetric?: string
  /** Default 'ms'. */
  unit?: string
  target?: Target
  /** Both sides also run with the page's CPU throttled, and are then held to this target, if it is one. */
  throttled?: true | Target
  /** How many operations or rows the timed work has. The line then gives the CPU time for each. */
  operations?: number
}

/** Node reads a workload for its plan and the page for its functions, so it imports peers only on demand. */
export interface Workload {
  rounds: number
  /** It runs in a browser profile that is kept between runs, so it must leave its rows as it found them. */
  keepsProfile?: boolean
  cases: Case[]
  comparisons: Comparison[]
}
