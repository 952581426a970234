import { type Fetch, HoldfastError, type Plugin } from 'holdfast'
import { type CacheBackend, internal } from 'holdfast/cache'
import { cachedFetch } from './cached-fetch.js'
import { Partition } from './partition.js'
import { type HttpCacheStats, noCounts, statsOf } from './stats.js'
import { variantsCodec } from './stored-response.js'

/** Options of `httpCache` and `withHttpCache`. */
export interface HttpCacheOptions {
  /** The most that it holds in memory. */
  maxBytes: number
  /** A larger body is streamed to the caller and not stored. Default: half of `maxBytes`, and at most 8 MiB. */
  maxEntryBytes?: number
  /** A second tier under memory, with a budget of its own. */
  storage?: CacheBackend
}

/** The cache as a plugin. Clients that share it share its budget, but never an account's entries. */
export interface HttpCache extends Plugin {
  /** A snapshot of the counters. */
  stats(): HttpCacheStats
}

/** A fetch with a cache in front of it. */
export interface CachedFetch extends Fetch {
  /** A snapshot of the counters. */
  stats(): HttpCacheStats
  /** Drops the account's entries, and keeps out the answers to requests that are under way. Call it at logout. */
  clear(): Promise<void>
}

const MAX_ENTRY_BYTES = 8 * 1024 * 1024

/** A private HTTP cache (RFC 9111) for a client's requests. Logout purges the account's entries. */
export function httpCache(options: HttpCacheOptions): HttpCache {
  const { wrap, clear, stats } = openCache(options)
  return {
    name: 'http-cache',
    stats,
    fetch: (next, { account }) => wrap(next, account),
    start: (client) => (reason) => (reason === 'logout' ? clear(client.account) : undefined),
  }
}

/** The same cache around any fetch. Without `account`, a response is reused only for the same credentials. */
export function withHttpCache(fetch: Fetch, options: HttpCacheOptions & { account?: string }): CachedFetch {
  const { wrap, clear, stats } = openCache(options)
  const { account } = options
  return Object.assign(wrap(fetch, account), { stats, clear: () => clear(account) })
}

interface OpenCache {
  wrap(next: Fetch, account: string | undefined): Fetch
  clear(account: string | undefined): Promise<void>
  stats(): HttpCacheStats
}

function openCache(options: HttpCacheOptions): OpenCache {
  const tiers = new internal.Tiers(variantsCodec, options)
  const { maxEntryBytes = Math.min(options.maxBytes / 2, MAX_ENTRY_BYTES) } = options
  if (!(Number.isFinite(maxEntryBytes) && maxEntryBytes > 0)) {
    throw new HoldfastError('invalid-config', `maxEntryBytes is ${maxEntryBytes}. Give it a positive number of bytes.`)
  }
  const counts = noCounts()
  const partitions = new Map<string | undefined, Partition>()

  function partitionOf(account: string | undefined): Partition {
    const partition = partitions.get(account) ?? new Partition(tiers, account, maxEntryBytes)
    partitions.set(account, partition)
    return partition
  }

  return {
    wrap: (next, account) =>
      cachedFetch(next, { partition: partitionOf(account), flights: new internal.Flights(tiers), counts }),
    clear: (account) => partitionOf(account).clear(),
    stats: () => statsOf(counts, tiers.stats()),
  }
}
