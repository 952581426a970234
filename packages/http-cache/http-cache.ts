import type { Extension, Fetch, Plugin } from 'holdfast'
import { assertInvalidation, type Invalidation } from './invalidation.js'
import { type HttpCacheOptions, openCache } from './open-cache.js'
import type { HttpCacheStats } from './stats.js'

/** The cache as a plugin. Clients that share it share its budget, but never an account's entries. */
export interface HttpCache extends Plugin {
  /** A snapshot of the counters. */
  stats(): HttpCacheStats
  /** Drops the entries of its clients' accounts, and keeps out the answers to requests that are under way. */
  clear(): Promise<void>
  /** Like `clear`, for one tag or one URL prefix. A relative prefix is below `baseUrl`, as in `client.fetch`. */
  invalidate(target: Invalidation): Promise<void>
}

/** A fetch with a cache in front of it. */
export interface CachedFetch extends Fetch {
  /** A snapshot of the counters. */
  stats(): HttpCacheStats
  /** Drops the account's entries, and keeps out the answers to requests that are under way. Call it at logout. */
  clear(): Promise<void>
  /** Like `clear`, for one tag or one URL prefix. A relative prefix is resolved against the page, as in fetch. */
  invalidate(target: Invalidation): Promise<void>
}

/** A private HTTP cache (RFC 9111) for a client's requests. Confirmed writes and logout invalidate its entries. */
export function httpCache(options: HttpCacheOptions): HttpCache {
  const { tiers, partitions, partitionOf, wrap, stats } = openCache(options)
  /** `extend` gets the paths but not the account. So it leaves them here for `start`, which runs right after it. */
  let listPaths: Extension['listPaths'] = {}

  return {
    name: 'http-cache',
    writesToDisk: tiers.writesToDisk,
    stats,
    async clear() {
      await Promise.all(partitions().map((partition) => partition.clear()))
    },
    async invalidate(target) {
      assertInvalidation(target)
      await Promise.all(partitions().map((partition) => partition.invalidateAll(target)))
    },
    fetch(next, { account, baseUrl }) {
      if (baseUrl !== undefined) partitionOf(account).addBaseUrl(baseUrl)
      return wrap(next, account, { isPlugin: true })
    },
    extend(extension) {
      listPaths = extension.listPaths
      if (!tiers.writesToDisk) return
      extension.onStorageFull(() => tiers.emptyStorage(partitions().map(({ accountTag }) => accountTag)))
    },
    start(client) {
      const partition = partitionOf(client.account)
      partition.addLists(listPaths)
      const confirmations = client.events$.subscribe((event) => {
        if (event.type !== 'operation-confirmed') return
        void partition.invalidateAll({ tag: event.collection })
        // Only the app gives a row's tag, and each deletion costs a transaction in storage.
        if (options.tags) void partition.invalidateAll({ tag: `${event.collection}/${event.key}` })
      })
      return async (reason) => {
        confirmations.unsubscribe()
        if (reason === 'logout') await partition.clear()
      }
    },
  }
}

/** The same cache around any fetch. Without `account`, a response is reused only for the same credentials. */
export function withHttpCache(fetch: Fetch, options: HttpCacheOptions & { account?: string }): CachedFetch {
  const { partitionOf, wrap, stats } = openCache(options)
  const partition = partitionOf(options.account)
  return Object.assign(wrap(fetch, options.account, { isPlugin: false }), {
    stats,
    clear: () => partition.clear(),
    async invalidate(target: Invalidation): Promise<void> {
      assertInvalidation(target)
      await partition.invalidateAll(target)
    },
  })
}
