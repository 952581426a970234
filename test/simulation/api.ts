import type { ServerId } from 'holdfast'
import { type FakeServer, fakeServer, type VirtualClock } from 'holdfast/testing'
import { Storage } from './files/uploads.js'
import { addTag, holds, type Item, isOrdered, type Links, originOf, tokenOf, tokensIn } from './item.js'
import { followDelete, hasDanglingRef } from './relations/server-rules.js'
import type { Setting } from './scenario.js'

export type Account = 'ann' | 'bob'
/** The server sets `origin` when it makes the row. The app's schema does not know it, and summaries leave it out. */
export type ServerItem = Omit<Item, keyof Links> &
  Links<ServerId> & { id: ServerId; rev: number; origin: string; photo?: string | null }

/** The least time for which the effect of a 202 does not show. */
const JOB_MS = 3_000

const isBad = (token: string): boolean => token.startsWith('bad')

/** One write that the server has applied. */
export interface Effect {
  rev: number
  account: Account
  /** The name of the user whose credentials it bore, or else 'seed', 'colleague' or 'server'. */
  by: string
  kind: string
  collection: string
  /** As it left the row; for a delete, as the row was. */
  row: ServerItem
  before?: ServerItem
  /** If the server did this by itself: the delete that began the cascade. */
  cause?: Effect
}

export type Change = Partial<ServerItem> | 'delete'

/** The API: a fake server for each account, and the history of both, which is the truth that devices are held to. */
export class Api {
  /** An effect's index is its `rev`. */
  readonly history: Effect[] = []
  readonly servers: Record<Account, FakeServer>
  readonly storage = new Storage()
  /** How far reads are behind writes. */
  readonly lagMs: number
  /** The writes that were refused because they would have put a row's start after its end. */
  readonly disordered: { by: string; name: string }[] = []
  /** When each request's write was applied, by the server's clock. */
  readonly writtenAt: { by: string; name: string; at: number }[] = []
  readonly #hasRelations: boolean
  #resends = 0

  constructor(setting: Setting, clock: VirtualClock) {
    this.#hasRelations = setting.relations
    this.lagMs = Math.max(setting.lagMs, setting.writeAnswer === 'receipt' ? JOB_MS : 0)
    this.servers = { ann: this.#start('ann', setting, clock), bob: this.#start('bob', setting, clock) }
  }

  /** The credentials alone decide whose data a request reaches. */
  #serverFor({ headers }: RequestInit): FakeServer {
    return this.servers[new Headers(headers).get('x-account') as Account]
  }

  fetch(url: string, init: RequestInit): Promise<Response> {
    const stored = this.storage.answer(url)
    return stored ? Promise.resolve(stored) : this.#serverFor(init).fetch(url, init)
  }

  /** The network layer sends this request twice. A header marks it, so that the fault strikes no other. */
  fetchTwice(url: string, init: RequestInit, runningMs?: number): Promise<Response> {
    const stored = this.storage.answer(url)
    if (stored) return Promise.resolve(stored)
    const [headers, mark] = [new Headers(init.headers), String(++this.#resends)]
    headers.set('x-resend', mark)
    this.#serverFor(init).resendRequest({ match: (request) => request.headers['x-resend'] === mark, runningMs })
    return this.fetch(url, { ...init, headers })
  }

  /** Puts a row on the server that no device has made. */
  seed(account: Account, collection: string, fields: Item, links: Links<ServerId> = {}): ServerId {
    const row = this.servers[account]
      .collection(collection)
      .create({ ...fields, ...links, origin: originOf(fields), rev: this.history.length })
    this.history.push({ rev: row.rev, account, by: 'seed', kind: 'create', collection, row: row as ServerItem })
    return row.id
  }

  /** Someone without a device edits or deletes a row, which makes news and conflicts at little cost. */
  meddle(account: Account, collection: string, pick: number, change: Change): void {
    const before = this.pick(account, collection, pick)
    if (before && (change === 'delete' || isOrdered({ ...before, ...change })))
      this.#change({ account, collection, by: 'colleague' }, before, change)
  }

  /** Counts from the newest row, as users do. */
  pick(account: Account, collection: string, pick: number): ServerItem | undefined {
    const rows = this.servers[account].collection(collection).rows()
    return rows.at(-1 - (pick % rows.length)) as ServerItem | undefined
  }

  #change(origin: Pick<Effect, 'account' | 'collection' | 'by' | 'cause'>, before: ServerItem, change: Change): void {
    const table = this.servers[origin.account].collection(origin.collection)
    const [rev, kind] = [this.history.length, change === 'delete' ? change : 'update']
    const row = table.update(before.id, { ...(change !== 'delete' && change), rev }) as ServerItem
    if (change === 'delete') table.delete(before.id)
    this.#record({ ...origin, rev, kind, row, before })
  }

  #record(effect: Effect): void {
    this.history.push(effect)
    if (effect.kind !== 'delete' || !this.#hasRelations) return
    const { account, cause = effect } = effect
    followDelete(this.servers[account], effect, (task, change) =>
      this.#change({ account, collection: 'tasks', by: 'server', cause }, task, change),
    )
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
    return this.history.find(({ row }) => holds(row, token))
  }

  #start(account: Account, setting: Setting, clock: VirtualClock): FakeServer {
    const { keys, versions, ids, batch, feed, paging, pageSize, writeAnswer, htmlErrors, jsonType } = setting
    const server: FakeServer = fakeServer({
      ...{ ids, batch, paging, pageSize, clock, changes: feed, tokens: true },
      ...{ writeAnswer, htmlErrors, jsonType, readLagMs: this.lagMs },
      detailFields: setting.summaries ? ['origin'] : [],
      idempotency: keys === 'field' ? { field: 'requestKey' } : !!keys,
      versions: versions !== 'read-first' && versions,
      actions: { tag: addTag, sign: addTag, pay: addTag },
      validate: ({ row, account: by = '' }) => {
        if (setting.relations && hasDanglingRef(server, row as ServerItem)) return 'It refers to a row that is gone.'
        if (isOrdered(row as ServerItem)) return tokensIn(row).some(isBad) ? 'That is bad.' : undefined
        this.disordered.push({ by, name: row.name })
        return 'The start is after the end.'
      },
      derive: ({ kind, collection, row, account: by = '' }) => {
        const rev = this.history.length
        const before = server.collection(collection).get(row.id) as ServerItem | undefined
        const origin = kind === 'create' ? originOf(row as ServerItem & Item) : row.origin
        const derived = { rev, origin, title: tokenOf(row.title), note: tokenOf(row.note) }
        this.#record({ rev, account, by, kind, collection, row: { ...row, ...derived } as ServerItem, before })
        this.writtenAt.push({ by, name: row.name, at: clock.now() })
        return derived
      },
    })
    return server
  }
}
