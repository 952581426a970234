import type { Reply } from './messages.js'
import type { ServerWrite, Settings } from './options.js'
import { ReadReplica } from './replica.js'
import { Table } from './table.js'

/** All that the server remembers. */
export class State {
  readonly settings: Settings
  readonly effects: ServerWrite[] = []
  /** The first answer under each idempotency key. */
  readonly keys = new Map<string, { fingerprint: string; reply: Reply; expiresAt: number }>()
  /** The idempotency keys of the requests that are still running, once for each such request. */
  readonly runningKeys: unknown[] = []
  /** How many 202 receipts have been issued. */
  jobs = 0
  /** Each live token's account. */
  readonly tokens = new Map<string, string>()
  /** A cursor from an earlier epoch has expired. */
  cursorEpoch = 0
  readonly #tables = new Map<string, Table>()
  readonly #replicas = new Map<string, ReadReplica>()

  constructor(settings: Settings) {
    this.settings = settings
  }

  table(collection: string): Table {
    const known = this.#tables.get(collection)
    if (known) return known
    const replica = this.settings.readLagMs > 0 ? new ReadReplica(this.settings) : undefined
    const table = new Table((entry) => replica?.follow(entry))
    this.#tables.set(collection, table)
    if (replica) this.#replicas.set(collection, replica)
    return table
  }

  /** The table as a GET sees it, which under `readLagMs` is behind the one that writes see. */
  readable(collection: string): Table {
    return this.#replicas.get(collection)?.current() ?? this.table(collection)
  }
}
