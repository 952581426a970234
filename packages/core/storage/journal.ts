import { Observable } from 'rxjs'
import {
  type Connection,
  type Emit,
  HoldfastError,
  nextTask,
  type SpaceFreer,
  type SqlRow,
  withRoom,
} from '../model/index.js'
import { batchOf, type CommitBatch } from './commit-batch.js'
import type { CommitLog } from './commit-log.js'
import { assertion, readGuards } from './commits-table.js'
import { type Address, Draft } from './draft.js'
import { LongQueues } from './long-queues.js'
import type { Commit, Signal } from './notice.js'
import type { Sql } from './sql.js'

/** Reads and changes a draft. It runs again if another tab's commit gets in between, so it does nothing else. */
export type DraftChange<T> = (draft: Draft) => T | Promise<T>

/** A change, and what it is expected to read. */
export interface PlannedChange<T> {
  change: DraftChange<T>
  reads: Address[]
}

interface Waiting extends PlannedChange<unknown> {
  resolve(value: unknown): void
  reject(error: unknown): void
}

/** A draft that has what its changes are expected to read. */
interface Loaded {
  draft: Draft
  /** The latest commit that this tab knew of before the first read. */
  readAt: number
  startedAt: number
}

/** A draft with all its changes made. `settlers` tell their callers the results. */
interface Built extends Loaded {
  batch: CommitBatch | undefined
  settlers: (() => void)[]
  /** Set once a guard has refused it. */
  isOutdated?: boolean
}

/** The one way to write. Changes that are asked for together share a commit, and one that fails, fails alone. */
export class Journal {
  readonly #connection: Connection
  readonly #log: CommitLog
  readonly #emit: Emit
  readonly #spaceFreers: SpaceFreer[]
  readonly #lastStep: DraftChange<void> | undefined
  readonly #longQueues = new LongQueues()
  #waiting: Waiting[] = []
  #flushed: Promise<void> = Promise.resolve()
  #closedBy: HoldfastError | undefined

  /**
   * `lastStep` runs on every draft that changes a row, after all its changes, to update what follows from those rows.
   */
  constructor(
    connection: Connection,
    log: CommitLog,
    emit: Emit,
    spaceFreers: SpaceFreer[],
    lastStep?: DraftChange<void>,
  ) {
    this.#spaceFreers = spaceFreers
    this.#lastStep = lastStep
    this.#connection = connection
    this.#log = log
    this.#emit = emit
  }

  get commits$(): Observable<Commit> {
    return this.#log.commits$
  }

  get clock(): number {
    return this.#log.clock
  }

  signals$<Type extends Signal['type']>(type: Type): Observable<Signal & { type: Type }> {
    return new Observable((subscriber) =>
      this.commits$.subscribe(({ signals = [] }) => {
        for (const signal of signals) if (signal.type === type) subscriber.next(signal as Signal & { type: Type })
      }),
    )
  }

  read(...statements: Sql[]): Promise<SqlRow[][]> {
    return this.#closedBy ? Promise.reject(this.#closedBy) : this.#connection.read(statements)
  }

  /** Resolves once the change is on disk. What it `reads` is loaded together with the reads of the other changes. */
  write<T>(change: DraftChange<T>, reads: Address[] = []): Promise<T> {
    if (this.#closedBy) return Promise.reject(this.#closedBy)
    return new Promise((resolve, reject) => {
      if (this.#waiting.push({ change, reads, resolve, reject }) > 1) return
      this.#flushed = this.#flushed.then(() => this.#commit(this.#waiting.splice(0)))
    })
  }

  /**
   * Commits the changes in order, one in each commit, and stops at the first that fails. Each draft is built while the
   * store is still committing the one before. It may therefore read outdated rows, and its guards then have it built
   * again.
   */
  async writeInTurn<T>(changes: Iterator<PlannedChange<T>, void>): Promise<T[]> {
    const results: T[] = []
    let isWorthBuildingAhead = true
    const loadNext = (): { planned: PlannedChange<T>; loading?: Promise<Loaded | undefined> } | undefined => {
      const { done, value: planned } = changes.next()
      // If a read fails, the commit reads again, and reports the failure.
      const loading = !done && isWorthBuildingAhead ? this.#load([planned]).catch(() => undefined) : undefined
      return done ? undefined : { planned, loading }
    }

    let previous: Promise<unknown> = Promise.resolve()
    for (let next = loadNext(); next; ) {
      const { planned, loading } = next
      let group: Waiting[] = []
      const stored = new Promise<T>((resolve, reject) => {
        group = [{ ...planned, resolve, reject }]
      })
      // Serialising thousands of rows gets a task of its own.
      const built = await loading
        ?.then((loaded) => loaded && this.#build(loaded, group, nextTask))
        .catch(() => undefined)
      next = loadNext()
      await previous
      if (this.#closedBy) throw this.#closedBy
      this.#flushed = this.#flushed.then(() => this.#commit(group, built))
      previous = stored.then((result) => {
        results.push(result)
        // These changes depend on each other, or on other work, so building ahead would mean building twice.
        if (built?.isOutdated) isWorthBuildingAhead = false
      })
      // Avoids an unhandled rejection. It is awaited once the next change is built.
      previous.catch(() => {})
    }
    await previous
    return results
  }

  /** Runs `look` on a draft that is only for reading, and is never committed. */
  async inspect<T>(look: DraftChange<T>): Promise<T> {
    if (this.#closedBy) throw this.#closedBy
    return look(new Draft(this.#connection, this.#longQueues))
  }

  signal(signal: Signal): Promise<void> {
    return this.write((draft) => draft.signal(signal))
  }

  catchUp(): Promise<void> {
    return this.#log.catchUp()
  }

  /** Takes no more changes, and waits for those that it has. */
  close(reason: HoldfastError): Promise<void> {
    this.#closedBy ??= reason
    return this.#flushed
  }

  async #commit(group: Waiting[], builtAhead?: Built): Promise<void> {
    // `withRoom` may try twice. Only the first try uses the draft that was built ahead.
    const unused = [builtAhead]
    try {
      for (const settle of await withRoom(this.#spaceFreers, () => this.#apply(group, unused.pop()))) settle()
    } catch (error) {
      const code = error instanceof HoldfastError ? error.code : undefined
      // One large or impossible change must not take the others down with it.
      if (group.length > 1 && (code === 'storage-full' || code === 'invalid-data')) {
        const half = group.length >> 1
        await this.#commit(group.slice(0, half))
        return this.#commit(group.slice(half))
      }
      if (code !== 'closed') this.#emit({ type: 'storage-failed', code })
      for (const { reject } of group) reject(error)
    }
  }

  async #apply(group: Waiting[], builtAhead: Built | undefined): Promise<(() => void)[]> {
    for (let ready = builtAhead; ; ready = undefined) {
      const built = ready ?? (await this.#build(await this.#load(group), group))
      const { draft, batch, settlers, readAt, startedAt } = built
      if (!batch) return settlers
      const guards = [...readGuards(draft.readSet.guards, readAt), ...draft.conditions.map(assertion)]
      const result = await this.#log.append(batch, guards, readAt, [() => this.#noteQueues(draft), ...draft.hooks])
      if (result === 'refused') throw new HoldfastError('invalid-data', 'The database refused this change.')
      if (result === 'applied') {
        this.#emit({ type: 'committed', durationMs: performance.now() - startedAt, rows: draft.rows.size })
        return settlers
      }
      built.isOutdated = true
    }
  }

  async #load(group: PlannedChange<unknown>[]): Promise<Loaded> {
    const draft = new Draft(this.#connection, this.#longQueues)
    const loaded = { draft, readAt: this.clock, startedAt: performance.now() }
    await draft.load(group.flatMap(({ reads }) => reads))
    return loaded
  }

  async #build(loaded: Loaded, group: Waiting[], beforeBatch?: () => Promise<void>): Promise<Built> {
    const { draft } = loaded
    const settlers: (() => void)[] = []
    for (const { change, resolve, reject } of group) {
      try {
        // A change that has the draft to itself needs no record for undoing it.
        const value = await (group.length === 1 ? change(draft) : draft.attempt(change))
        settlers.push(() => resolve(value))
      } catch (error) {
        if (group.length === 1) return { ...loaded, batch: undefined, settlers: [() => reject(error)] }
        settlers.push(() => reject(error))
      }
    }
    await draft.finish()
    if (this.#lastStep && draft.rows.size > 0) await this.#lastStep(draft)
    await beforeBatch?.()
    const batch = batchOf(draft)
    return { ...loaded, batch, settlers: batch ? settlers : [...draft.hooks, ...settlers] }
  }

  #noteQueues({ rows, readSet }: Draft): void {
    for (const [key, before] of readSet.rows) {
      if (before?.operations.length && rows.has(key)) this.#longQueues.note(key, before, rows.get(key), this.clock)
    }
  }
}
