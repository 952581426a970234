import type { Settings } from './options.js'
import { type Entry, Table } from './table.js'

/** A copy of one table that repeats each of its changes `readLagMs` later. It needs no timer. */
export class ReadReplica {
  readonly #table = new Table()
  readonly #backlog: { entry: Entry; dueAt: number }[] = []
  readonly #settings: Settings

  constructor(settings: Settings) {
    this.#settings = settings
  }

  follow(entry: Entry): void {
    this.#backlog.push({ entry, dueAt: this.#settings.clock.now() + this.#settings.readLagMs })
  }

  /** Applies the changes that are due. They keep their order, so versions and feed positions match the original. */
  current(): Table {
    const now = this.#settings.clock.now()
    const firstWaiting = this.#backlog.findIndex(({ dueAt }) => dueAt > now)
    const due = this.#backlog.splice(0, firstWaiting < 0 ? this.#backlog.length : firstWaiting)
    for (const { entry } of due) this.#table.save(entry.row, { deleted: entry.deleted })
    return this.#table
  }
}
