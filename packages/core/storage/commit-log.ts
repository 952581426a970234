import { type Observable, Subject } from 'rxjs'
import { type Connection, newId, type SqlRow } from '../model/index.js'
import type { CommitBatch } from './commit-batch.js'
import {
  commitsAfter,
  commitsBetween,
  decodeEntry,
  type LogEntry,
  logCommit,
  SELECT_CLOCK,
  TRIM_COMMITS,
} from './commits-table.js'
import { documentText, FENCE, type Fence, parseDocument, selectDocument, textOf } from './documents.js'
import type { Commit } from './notice.js'
import { type Sql, sql } from './sql.js'

/** Old entries are deleted from the log once in this many commits. */
const TRIM_EVERY = 500

/** Appends to the log of commits, and tells this tab of every commit, its own and others', once and in order. */
export class CommitLog {
  readonly #connection: Connection
  readonly #checkFence: (fence: Fence) => void
  readonly #commits = new Subject<Commit>()
  readonly #writer = newId()
  #serial = 0
  #clock = 0
  #trimmedAt = 0
  #fence: string | null = null
  #onApplied: (() => void) | undefined

  /** `checkFence` throws if this tab may no longer use the database. */
  constructor(connection: Connection, checkFence: (fence: Fence) => void) {
    this.#connection = connection
    this.#checkFence = checkFence
  }

  get commits$(): Observable<Commit> {
    return this.#commits
  }

  /** The latest commit that this tab knows of: the stamp for a request that starts now. */
  get clock(): number {
    return this.#clock
  }

  /** Starts at the end of the log. */
  async open(): Promise<void> {
    const [fence, [{ clock = 0 } = {}] = []] = await this.#connection.read([selectDocument(FENCE), SELECT_CLOCK])
    this.#clock = Number(clock)
    this.#trimmedAt = this.#clock - (this.#clock % TRIM_EVERY)
    this.#adoptFence(fence)
  }

  async catchUp(): Promise<void> {
    const [fence, rows = []] = await this.#connection.read([selectDocument(FENCE), commitsAfter(this.#clock)])
    const entries = rows.map(decodeEntry)
    try {
      this.#adoptFence(fence)
    } catch (error) {
      // This tab's last batch may have been applied before the fence changed, and its callers must still be told.
      this.#absorb(entries.filter(({ writer }) => writer === this.#writer))
      throw error
    }
    this.#absorb(entries)
  }

  /**
   * Commits a batch. Calls must not overlap. 'outdated' means that a guard may have failed, so the caller should build
   * the batch again. 'refused' means that it can never be applied.
   */
  async append(
    batch: CommitBatch,
    guards: Sql[],
    builtAt: number,
    hooks: (() => void)[],
  ): Promise<'applied' | 'outdated' | 'refused'> {
    const fence = this.#fence
    const trim = this.#clock - this.#trimmedAt >= TRIM_EVERY
    let applied = false
    this.#onApplied = () => {
      applied = true
      if (trim) this.#trimmedAt = this.#clock
      for (const hook of hooks) hook()
      this.#commits.next({ ...batch.commit, number: this.#clock })
    }
    const entry = { writer: this.#writer, serial: ++this.#serial, notice: batch.notice }
    const seen = this.#clock
    const results = await this.#connection.commit([
      logCommit(entry, seen, sql`${documentText(FENCE)} IS ${fence}`),
      ...guards,
      ...batch.statements,
      commitsBetween(seen),
      ...(trim ? [TRIM_COMMITS] : []),
    ])
    if (results === 'refused') {
      // The store may have run the batch twice, and refused the second run.
      await this.catchUp().catch((error) => (applied ? undefined : Promise.reject(error)))
    } else {
      batch.takeResults(results.slice(1 + guards.length))
      const others = (results.at(trim ? -2 : -1) ?? []).map(decodeEntry)
      this.#absorb([...others, { ...entry, number: (others.at(-1)?.number ?? seen) + 1 }])
    }
    if (applied) return 'applied'
    return this.#clock > builtAt || this.#fence !== fence ? 'outdated' : 'refused'
  }

  #adoptFence(rows: SqlRow[] | undefined): void {
    this.#checkFence(parseDocument(FENCE, textOf(rows)) ?? {})
    this.#fence = textOf(rows)
  }

  #absorb(entries: LogEntry[]): void {
    for (const { number, writer, serial, notice } of entries) {
      if (number <= this.#clock) continue
      const missed = number > this.#clock + 1
      this.#clock = number
      if (writer === this.#writer && serial === this.#serial) this.#onApplied?.()
      else this.#commits.next(notice)
      if (missed) this.#commits.next({ topics: ['everything'], missed })
    }
  }
}
