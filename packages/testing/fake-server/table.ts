import { HoldfastError } from 'holdfast'

type Id = string | number

// biome-ignore lint/suspicious/noExplicitAny: the server has no schema, and a test should not need casts.
export type Fields = Record<string, any>

/** A row on the server: its fields and its id, without its version. */
export type ServerRow = Fields & { id: Id }

/** One collection on the server, to read and edit as a colleague would. Edits raise versions and reach the feed. */
export interface ServerCollection {
  /** In the order created. */
  rows(): ServerRow[]
  get(id: Id): ServerRow | undefined
  /** Takes the next id unless `fields` has one. */
  create(fields: Fields): ServerRow
  update(id: Id, change: Fields): ServerRow
  delete(id: Id): void
}

/** A row with its bookkeeping. It outlives its deletion, for the feed and so that no version is used twice. */
export interface Entry {
  row: ServerRow
  deleted: boolean
  version: number
  /** The table's change count when the row was created, and when it last changed. */
  createdAt: number
  changedAt: number
}

/** The rows of one collection. Entries are replaced and never changed, so a reply may hold on to one. */
export class Table {
  readonly #entries = new Map<string, Entry>()
  #changes = 0
  #highestId = 0
  readonly #onSave: ((entry: Entry) => void) | undefined

  constructor(onSave?: (entry: Entry) => void) {
    this.#onSave = onSave
  }

  nextId(): number {
    return this.#highestId + 1
  }

  /** Deleted ones too. */
  entries(): Entry[] {
    return [...this.#entries.values()]
  }

  live(): Entry[] {
    return this.entries().filter(({ deleted }) => !deleted)
  }

  find(id: Id): Entry | undefined {
    const entry = this.#entries.get(String(id))
    return entry?.deleted ? undefined : entry
  }

  hasHeld(id: Id): boolean {
    return this.#entries.has(String(id))
  }

  save(row: ServerRow, { deleted = false } = {}): Entry {
    const key = String(row.id)
    const version = (this.#entries.get(key)?.version ?? 0) + 1
    const changedAt = ++this.#changes
    const createdAt = this.find(key)?.createdAt ?? changedAt
    const entry = { row: structuredClone(row), deleted, version, createdAt, changedAt }
    // A row that comes back goes to the end, like any new one.
    if (createdAt === changedAt) this.#entries.delete(key)
    this.#entries.set(key, entry)
    if (Number.isSafeInteger(Number(key))) this.#highestId = Math.max(this.#highestId, Number(key))
    this.#onSave?.(entry)
    return entry
  }
}

export function colleagueAccess(name: string, table: Table): ServerCollection {
  const copy = ({ row }: Entry): ServerRow => structuredClone(row)

  function existing(id: Id): ServerRow {
    const entry = table.find(id)
    if (!entry) throw new HoldfastError('not-found', `The fake server has no row ${id} in ${name}.`)
    return entry.row
  }

  return {
    rows: () => table.live().map(copy),
    get: (id) => structuredClone(table.find(id)?.row),
    create({ id = table.nextId(), ...fields }) {
      if (table.find(id)) throw new HoldfastError('invalid-data', `The fake server already has row ${id} in ${name}.`)
      return copy(table.save({ id, ...fields }))
    },
    update: (id, change) => copy(table.save({ ...existing(id), ...change, id: existing(id).id })),
    delete: (id) => void table.save(existing(id), { deleted: true }),
  }
}
