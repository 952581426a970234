import stringify from 'fast-json-stable-stringify'
import { HoldfastError, type Params } from 'holdfast'
import type { ApiOrigin } from './api-origin.js'
import { digest } from './digest.js'
import { FLIGHT_TIMEOUT_MS, Flights, type Work } from './flights.js'
import type { LoadStates, RefreshState } from './load-states.js'
import { restore, type Snapshot, takeSnapshot } from './snapshot.js'
import type { Slot } from './storage-tier.js'
import type { Tiers } from './tiers.js'

/** One kind of data that can be fetched again. */
export interface ResourceOptions<T, P extends Params> {
  /** Unique within the cache. It is also a tag of every entry. */
  name: string
  /** Raise it when the value's shape changes: entries of other versions are never read. Default 1. */
  version?: number
  /** How long a value is used without loading it again. */
  ttlMs: number
  /** How much longer it is still returned at once, while a new one loads in the background. Default 0. */
  staleMs?: number
  /** A confirmed write invalidates the tags `collection` and `collection/key`. */
  tags?(params: P): string[]
  /** Resolves with plain JSON or a Uint8Array. `signal` aborts once nobody waits for the result. */
  load(params: P, context: { signal: AbortSignal }): Promise<T>
}

/** What the cache knows of one value. */
export interface ResourceStatus extends RefreshState {
  /** The time since the value's load began. undefined if none is held, and Infinity if the clock was set back. */
  ageMs: number | undefined
  /** A value is held, and it has reached `ttlMs`. */
  stale: boolean
}

/** Reads one kind of data through the cache. The order of fields in `params`, and undefined ones, do not matter. */
export interface Resource<T, P extends Params> {
  /** Every caller gets a copy of its own. Rejects if the value has to be loaded and that fails. */
  get(params: P, options?: { signal?: AbortSignal }): Promise<T>
  /** Loads a value that may be wanted soon. Until it is, it is the first to be evicted. Never rejects. */
  prefetch(params: P, options?: { signal?: AbortSignal }): Promise<void>
  /** Tells the value's age, and whether its refresh is running or has failed. It never starts a load. */
  status(params: P): Promise<ResourceStatus>
  /** Drops this one entry. */
  invalidate(params: P): Promise<void>
}

/** What a resource needs from its cache. */
export interface Scope {
  tiers: Tiers<Snapshot>
  account: string
  origin: ApiOrigin
  loadStates: LoadStates
  /** The tag that every entry of the account carries. */
  accountTag: string
  /** After logout nothing is kept, not even by a read that began before it. */
  signedOut: boolean
  /** Turns one of the app's tags into the account's own. */
  tag(name: string): string
}

interface ValueSlot extends Slot {
  /** The API's origin that went into the key. */
  origin: string | undefined
}

/** Binds a resource to one account's cache. */
export function createResource<T, P extends Params>(scope: Scope, options: ResourceOptions<T, P>): Resource<T, P> {
  const { name, version = 1, ttlMs, staleMs = 0 } = options
  if (!(ttlMs >= 0 && staleMs >= 0)) {
    throw new HoldfastError('invalid-config', `${name}: set ttlMs and staleMs to zero or more milliseconds.`)
  }
  const loads = new Flights<Snapshot, Snapshot>(scope.tiers)

  function slotOf(params: P): ValueSlot {
    const origin = scope.origin.current
    const tags = [...new Set([name, ...(options.tags?.(params) ?? [])])].sort()
    // With the tags in the key, an entry from before the app added a tag cannot escape that tag's invalidation.
    const key = digest(stringify(['value', scope.account, origin, name, version, params, tags]))
    return { key, origin, tags: [scope.accountTag, ...tags.map(scope.tag)] }
  }

  /**
   * Looks for a held value. With `countsAsUse`, a value in memory moves to the back of the eviction order.
   * If a client sets the API's origin during the read, it reads again under the new key.
   */
  async function find(params: P, countsAsUse: boolean): Promise<{ slot: ValueSlot; held: Snapshot | undefined }> {
    const slot = slotOf(params)
    const held = await ((!countsAsUse && scope.tiers.peek(slot)) || scope.tiers.read(slot))
    return slot.origin === scope.origin.current ? { slot, held } : find(params, countsAsUse)
  }

  function load(slot: ValueSlot, params: P, prefetched: boolean, signal?: AbortSignal): Promise<Snapshot> {
    const work: Work<Snapshot, Snapshot> = (claim, abandoned) =>
      scope.loadStates.track(slot, abandoned, async () => {
        const loadedAt = Date.now()
        const snapshot = takeSnapshot(name, await options.load(params, { signal: abandoned }), loadedAt)
        // If the origin has changed meanwhile, the value may come from another API than the one in its key.
        if (!scope.signedOut && slot.origin === scope.origin.current) await claim.write(snapshot, prefetched)
        return snapshot
      })
    return loads.join(slot.key, slot, work, signal)
  }

  return {
    async get(asked, { signal } = {}) {
      signal?.throwIfAborted()
      const params = copyOf(asked)
      const { slot, held } = await find(params, true)
      if (held && isYoungerThan(ttlMs, held)) return restore(held) as T
      if (held && isYoungerThan(ttlMs + staleMs, held)) {
        // If the refresh fails the value stays, and the next read tries again.
        load(slot, params, false, AbortSignal.timeout(FLIGHT_TIMEOUT_MS)).catch(ignore)
        return restore(held) as T
      }
      const loaded = await load(slot, params, false, signal)
      // The load that it joined may have been a prefetch.
      scope.tiers.use(slot)
      return restore(loaded) as T
    },
    async prefetch(asked, { signal } = {}) {
      const params = copyOf(asked)
      const { slot, held } = await find(params, false)
      if (!held || !isYoungerThan(ttlMs, held)) await load(slot, params, true, signal).catch(ignore)
    },
    async status(params) {
      const { slot, held: found } = await find(copyOf(params), false)
      // A load may have ended during the read, and the age must agree with the state of the load.
      const held = scope.tiers.peek(slot) ?? found
      const stale = held !== undefined && !isYoungerThan(ttlMs, held)
      return { ageMs: held && ageOf(held), stale, ...scope.loadStates.of(slot) }
    },
    invalidate: (params) => scope.tiers.delete(slotOf(params).key),
  }
}

/** A value from the future means that the clock was set back, and then its age is unknown. */
function ageOf({ loadedAt }: Snapshot): number {
  const age = Date.now() - loadedAt
  return age < 0 ? Number.POSITIVE_INFINITY : age
}

function isYoungerThan(limitMs: number, snapshot: Snapshot): boolean {
  return ageOf(snapshot) < limitMs
}

/** A load starts after a wait, and must be for the params that made its key. */
function copyOf<P extends Params>(params: P): P {
  return JSON.parse(JSON.stringify(params))
}

function ignore(): void {}
