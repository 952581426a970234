import { type Fetch, HoldfastError } from 'holdfast'
import { type CacheBackend, internal } from 'holdfast/cache'
import { cachedFetch } from './cached-fetch.js'
import { Partition } from './partition.js'
import { ServedAges } from './served-ages.js'
import { type HttpCacheStats, noCounts, statsOf } from './stats.js'
import { type Variants, variantsCodec } from './stored-response.js'
import { UrlTags } from './url-tags.js'

/** Options of `httpCache` and `withHttpCache`. */
export interface HttpCacheOptions {
  /** The most that it holds in memory. */
  maxBytes: number
  /** A larger body is streamed to the caller and not stored. Default: half of `maxBytes`, and at most 8 MiB. */
  maxEntryBytes?: number
  /** A second tier under memory, with a budget of its own. */
  storage?: CacheBackend
  /**
   * The tags of a URL's responses, for `invalidate({ tag })`. It must always give the same tags for the same URL.
   * In a plugin, a confirmed write invalidates the tags `collection` and `collection/key`.
   */
  tags?(url: URL): string[]
}

/** What the plugin and the wrapped fetch are both made of. */
interface OpenCache {
  tiers: internal.Tiers<Variants>
  /** One partition for each account that this cache has been used for. */
  partitions(): Partition[]
  partitionOf(account: string | undefined): Partition
  wrap(next: Fetch, account: string | undefined, role: { isPlugin: boolean }): Fetch
  stats(): HttpCacheStats
}

const MAX_ENTRY_BYTES = 8 * 1024 * 1024

/** Checks the options, and sets up the tiers and the counters that all accounts share. */
export function openCache(options: HttpCacheOptions): OpenCache {
  const tiers = new internal.Tiers(variantsCodec, options)
  const { maxEntryBytes = Math.min(options.maxBytes / 2, MAX_ENTRY_BYTES), tags } = options
  if (!(Number.isFinite(maxEntryBytes) && maxEntryBytes > 0)) {
    throw new HoldfastError('invalid-config', `maxEntryBytes is ${maxEntryBytes}. Give it a positive number of bytes.`)
  }
  if (tags !== undefined && typeof tags !== 'function') {
    throw new HoldfastError('invalid-config', "The HTTP cache's `tags` must be a function from a URL to its tags.")
  }
  const counts = noCounts()
  const ages = new ServedAges()
  const partitions = new Map<string | undefined, Partition>()

  function partitionOf(account: string | undefined): Partition {
    const partition = partitions.get(account) ?? new Partition(tiers, account, maxEntryBytes, new UrlTags(tags))
    partitions.set(account, partition)
    return partition
  }

  return {
    tiers,
    partitions: () => [...partitions.values()],
    partitionOf,
    wrap: (next, account, role) =>
      cachedFetch(next, { partition: partitionOf(account), flights: new internal.Flights(tiers), counts, ages }, role),
    stats: () => statsOf(counts, ages.summary(), tiers.stats()),
  }
}
