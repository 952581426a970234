import type { Reply } from './messages.js'
import type { ServerWrite, Settings } from './options.js'
import { Table } from './table.js'

/** All that the server remembers. */
export class State {
  readonly settings: Settings
  readonly effects: ServerWrite[] = []
  /** The first answer under each idempotency key. */
  readonly keys = new Map<string, { fingerprint: string; reply: Reply; expiresAt: number }>()
  /** Each live token's account. */
  readonly tokens = new Map<string, string>()
  /** A cursor from an earlier epoch has expired. */
  cursorEpoch = 0
  readonly #tables = new Map<string, Table>()

  constructor(settings: Settings) {
    this.settings = settings
  }

  table(collection: string): Table {
    const table = this.#tables.get(collection) ?? new Table()
    this.#tables.set(collection, table)
    return table
  }
}
