import { defer, distinctUntilChanged, filter, type Observable } from 'rxjs'
import type { SqlRow } from '../model/index.js'
import { type Commit, type Journal, type RowChange, SELECT_CLOCK, type Sql, touches } from '../storage/index.js'
import { live } from './live.js'
import { comparesText, resolved } from './resolve.js'
import type { Condition } from './where.js'

/**
 * What a changed row means for a result: nothing, a change that has been made in memory, or that it must be read again.
 */
export type Effect = 'none' | 'updated' | 'outdated'

/** A query's result, which can be read once or kept up to date. It remembers the last result, to reuse its objects. */
export interface Reading<T> {
  /** All the collections that the result depends on. */
  collections: string[]
  /** Its conditions, which `select` gets back after they have been `resolved`. */
  conditions: Condition[]
  select(conditions: Condition[]): Sql
  /** Takes in the rows of that statement. Returns true if it has repaired stored rows, and has to be read again. */
  load(rows: SqlRow[]): boolean | Promise<boolean>
  apply(change: RowChange): Effect
  /** The same object for as long as nothing has changed. */
  result(): T
}

/**
 * A text condition needs two reads. If a commit comes between them, both are repeated, up to this many tries in all.
 */
const MAX_TRIES = 3

export async function readOnce<T>(journal: Journal, reading: Reading<T>): Promise<T> {
  await readInto(journal, reading)
  return reading.result()
}

/**
 * Emits the result whenever it changes. A commit of this tab causes a read only if the new result cannot be worked out
 * from the rows that it changed.
 */
export function watchReading<T>(journal: Journal, start: () => Reading<T>): Observable<T> {
  return defer(() => {
    const reading = start()
    const topics = reading.collections.map((name) => `rows:${name}` as const)
    let last: ReadOutcome = { clock: 0, isTorn: false }
    async function read(): Promise<T> {
      last = await readInto(journal, reading)
      return reading.result()
    }
    function needsRead({ number, rows, topics }: Commit, emit: (result: T) => void): boolean {
      if (last.isTorn || !rows || number === undefined || topics.includes('everything')) return true
      if (number <= last.clock) return false
      let isUpdated = false
      for (const change of rows) {
        const effect = reading.apply(change)
        if (effect === 'outdated') return true
        isUpdated ||= effect === 'updated'
      }
      if (isUpdated) emit(reading.result())
      return false
    }
    return live([journal.commits$.pipe(filter((commit) => touches(commit, ...topics)))], read, needsRead)
  }).pipe(distinctUntilChanged())
}

interface ReadOutcome {
  /** The number of the latest commit that the result includes. */
  clock: number
  /** A commit came between the two reads of a text condition, so the texts that it stored have not been tested. */
  isTorn: boolean
}

async function readInto(journal: Journal, reading: Reading<unknown>): Promise<ReadOutcome> {
  let clock = 0
  async function read(...statements: Sql[]): Promise<SqlRow[][]> {
    const [[now] = [], ...results] = await journal.read(SELECT_CLOCK, ...statements)
    clock = Number(now?.clock)
    return results
  }
  for (let tries = 1; ; tries++) {
    const conditions = await resolved(read, reading.conditions)
    const resolvedAt = clock
    const [rows = []] = await read(reading.select(conditions))
    const isTorn = clock !== resolvedAt && conditions.some(comparesText)
    if (isTorn && tries < MAX_TRIES) continue
    if (!(await reading.load(rows))) return { clock, isTorn }
  }
}
