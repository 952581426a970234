import type { Fetch, ServerId } from 'holdfast'
import { type FakeServer, fakeServer, type VirtualClock } from 'holdfast/testing'
import { addTag, type Item, tokensIn } from './app.js'
import type { Setting } from './scenario.js'

export type Account = 'ann' | 'bob'
export type ServerItem = Omit<Item, 'projectId'> & { id: ServerId; rev: number; projectId?: ServerId }

/** One write that the server has applied. */
export interface Effect {
  rev: number
  account: Account
  /** The name of the user whose credentials it bore. */
  by: string
  kind: string
  collection: string
  /** As it left the row; for a delete, as the row was. */
  row: ServerItem
  before?: ServerItem
}

/** The API: a fake server for each account, and the history of both, which is the truth that devices are held to. */
export class Api {
  /** An effect's index is its `rev`. */
  readonly history: Effect[] = []
  readonly servers: Record<Account, FakeServer>

  constructor(setting: Setting, clock: VirtualClock) {
    this.servers = { ann: this.#start('ann', setting, clock), bob: this.#start('bob', setting, clock) }
  }

  /** The credentials alone decide whose data a request reaches. */
  readonly fetch: Fetch = (url, init) =>
    this.servers[new Headers(init?.headers).get('x-account') as Account].fetch(url, init)

  /** Puts a row on the server before the run begins. */
  seed(account: Account, collection: string, fields: Item): void {
    const row = this.servers[account].collection(collection).create({ ...fields, rev: this.history.length })
    this.history.push({ rev: row.rev, account, by: 'seed', kind: 'create', collection, row: row as ServerItem })
  }

  /** Someone without a device edits or deletes a row, which makes news and conflicts at little cost. */
  meddle(account: Account, collection: string, pick: number, change: Partial<Item> | 'delete'): void {
    const table = this.servers[account].collection(collection)
    const before = table.rows().at(-1 - (pick % table.rows().length)) as ServerItem | undefined
    if (!before) return
    const [rev, kind] = [this.history.length, change === 'delete' ? change : 'update']
    const row = table.update(before.id, { ...(change !== 'delete' && change), rev }) as ServerItem
    if (change === 'delete') table.delete(before.id)
    this.history.push({ rev, account, by: 'colleague', kind, collection, row, before })
  }

  /** The effects on the rows with this name. A row that was made again, or twice, has its name under two ids. */
  effectsOn(name: string): Effect[] {
    return this.history.filter(({ row }) => row.name === name)
  }

  deletesOf(name: string): Effect[] {
    return this.effectsOn(name).filter(({ kind }) => kind === 'delete')
  }

  /** The effect that brought a token to the server. */
  arrivalOf(token: string): Effect | undefined {
    return this.history.find(({ row }) => row.title === token || row.note === token || row.tags.includes(token))
  }

  #start(account: Account, { keys, versions, ids, batch, feed, paging, pageSize }: Setting, clock: VirtualClock) {
    const server: FakeServer = fakeServer({
      ...{ ids, batch, paging, pageSize, clock, changes: feed, tokens: true },
      idempotency: keys === 'field' ? { field: 'requestKey' } : !!keys,
      versions: versions !== 'read-first' && versions,
      actions: { tag: addTag, sign: addTag, pay: addTag },
      validate: ({ row }) => (tokensIn(row).some((token) => token.startsWith('bad')) ? 'That is bad.' : undefined),
      derive: ({ kind, collection, row, account: by = '' }) => {
        const rev = this.history.length
        const before = server.collection(collection).get(row.id) as ServerItem | undefined
        this.history.push({ rev, account, by, kind, collection, row: { ...row, rev } as ServerItem, before })
        return { rev }
      },
    })
    return server
  }
}
