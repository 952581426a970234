import type { FileStore, Models, Row } from '../../../model/index.js'
import type { OpenClient } from '../../open-client.js'
import { outlineOf } from './outline.js'
import { type Results, type Snapshot, SnapshotFile } from './snapshot-file.js'

const MAX_RESULTS = 16
/** Changes within this time are written together. */
const SAVE_AFTER_MS = 250

/** Keeps one client's snapshot up to date with the results that its chosen queries give. */
export class Recorder {
  /** The snapshot from the last visit. It never resolves if the store has no place for one. */
  readonly earlier: Promise<Snapshot | undefined>
  readonly #models: Models
  /** This visit's results, oldest first. */
  readonly #results = new Map<string, Row<unknown>[]>()
  /** The queries that were made before the database was open. The next visit is likely to start with them too. */
  readonly #first = new Set<string>()
  #setEarlier: (snapshot: Promise<Snapshot | undefined>) => void = () => {}
  #file: SnapshotFile | undefined
  #opened: OpenClient | undefined
  #timer: ReturnType<typeof setTimeout> | undefined
  #hasEnded = false

  constructor(models: Models) {
    this.#models = models
    this.earlier = new Promise((resolve) => {
      this.#setEarlier = resolve
    })
  }

  get isOpen(): boolean {
    return !!this.#opened
  }

  useFiles(files: FileStore): void {
    this.#file = new SnapshotFile(files, this.#models)
    this.#setEarlier(this.#file.read())
  }

  start(opened: OpenClient): void {
    this.#opened = opened
    // A row in the snapshot may change while its query is not open, also in another tab.
    opened.journal.commits$.subscribe(({ topics }) => {
      if (topics.some((topic) => topic === 'everything' || topic.startsWith('rows:'))) this.#saveSoon()
    })
    this.#saveSoon()
  }

  markAsFirst(name: string): void {
    if (this.#first.size < MAX_RESULTS / 2) this.#first.add(name)
  }

  record(name: string, rows: Row<unknown>[]): void {
    this.#results.delete(name)
    this.#results.set(name, rows)
    if (this.#results.size > MAX_RESULTS)
      this.#results.delete([...this.#results.keys()].find((each) => !this.#first.has(each)) as string)
    this.#saveSoon()
  }

  /** Removes the file. It is written again after the next change, unless the client ends. */
  async remove(): Promise<void> {
    this.#cancelSave()
    await this.#file?.remove()
  }

  async end(reason: 'close' | 'logout'): Promise<void> {
    this.#hasEnded = true
    if (reason === 'logout') await this.remove()
    else if (this.#timer !== undefined) await this.#save()
  }

  #saveSoon(): void {
    if (this.#file && !this.#hasEnded) this.#timer ??= setTimeout(() => this.#save(), SAVE_AFTER_MS)
  }

  #cancelSave(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
  }

  async #save(): Promise<void> {
    this.#cancelSave()
    if (this.#opened) await this.#file?.write(this.#opened.connection, (stored) => this.#mergedWith(stored))
  }

  #mergedWith(stored: Results): Results {
    const newestFirst: Results = [...this.#results].reverse().map(([name, rows]) => [name, rows.map(outlineOf)])
    const others = stored.filter(([name]) => !this.#results.has(name))
    const rank = ([name]: Results[number]): number => Number(!this.#first.has(name))
    return [...newestFirst, ...others].sort((one, other) => rank(one) - rank(other)).slice(0, MAX_RESULTS)
  }
}
