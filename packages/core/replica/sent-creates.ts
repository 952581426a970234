import type { Item, JsonObject, Key, Model } from '../model/index.js'
import {
  type Draft,
  frozenCreatesAfter,
  havingOperation,
  inState,
  type PlacedOperation,
  type Sql,
} from '../storage/index.js'
import { CreateIndex } from './create-index.js'
import { mayBeEchoOf, openCreateOf, openCreates } from './echoes.js'

/** Answers, for the items of one commit, whether they come from this device's own creates. */
export interface CreateLookup {
  /** The open create that was sent under the item's idempotency key. */
  withKeyOf(item: Item): Promise<PlacedOperation | undefined>
  mayBeEcho(data: JsonObject): Promise<boolean>
}

/**
 * What one pull knows of the creates that were sent. Each commit reads only those that are new since the last, and those
 * in flight. All the others are read only if an item resembles one of them.
 */
export class SentCreates {
  readonly #model: Model
  readonly #index: CreateIndex
  readonly #byIdempotencyKey = new Map<unknown, Key>()
  /** Every create that was first sent up to this stamp is in the index. Some may have ended since. */
  #knownUpTo = 0

  constructor(model: Model) {
    this.#model = model
    this.#index = new CreateIndex(model)
  }

  /** What `lookUp` will read. */
  get reads(): Sql[] {
    if (this.#model.remote.ids === 'client') return []
    return [frozenCreatesAfter(this.#knownUpTo), inState('sending')].map(havingOperation)
  }

  /** `stamp` is from before the draft's first read. Returns `undefined` if no create has to be considered. */
  async lookUp(draft: Draft, stamp: number): Promise<CreateLookup | undefined> {
    const [model, { reads }] = [this.#model, this]
    if (reads.length === 0) return undefined
    await draft.load(reads)
    const loaded = draft.loadedRows().flatMap((row) => openCreateOf(model, row) ?? [])
    for (const { row, operation } of loaded) {
      this.#index.add(row.key, operation)
      this.#byIdempotencyKey.set(operation.progress.request?.intent.idempotencyKey, row.key)
    }
    this.#knownUpTo = Math.max(this.#knownUpTo, stamp)
    if (this.#byIdempotencyKey.size === 0) return undefined

    const inFlight = loaded.filter(({ operation }) => operation.state === 'sending').map(({ row }) => row.key)
    let loadingAll: Promise<unknown> | undefined
    const loadAll = (): Promise<unknown> => (loadingAll ??= openCreates(draft, model))
    const current = (key: Key): PlacedOperation | undefined => openCreateOf(model, draft.loaded(key))
    function isEchoOf(key: Key, data: JsonObject): boolean {
      const create = current(key)
      return !!create && mayBeEchoOf(model, create, data)
    }

    return {
      withKeyOf: async ({ idempotencyKey }) => {
        const key = idempotencyKey ? this.#byIdempotencyKey.get(idempotencyKey) : undefined
        if (!key) return undefined
        await loadAll()
        const create = current(key)
        return create?.operation.progress.request?.intent.idempotencyKey === idempotencyKey ? create : undefined
      },
      mayBeEcho: async (data) => {
        if (inFlight.some((key) => isEchoOf(key, data))) return true
        for (const key of this.#index.candidates(data)) {
          await loadAll()
          if (isEchoOf(key, data)) return true
        }
        return false
      },
    }
  }
}
