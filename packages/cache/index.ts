import * as internal from './internal.js'

export type { CacheBackend, CacheEntry, PersistentBackendOptions } from './backend.js'
export { type CacheBackendCheck, cacheBackendContract } from './backend-contract.js'
export { type Cache, type CacheOptions, createCache } from './cache.js'
export { memoryBackend } from './memory-backend.js'
export { persistentBackend } from './persistent-backend.js'
export type { Resource, ResourceOptions } from './resource.js'
export type { CacheStats } from './tiers.js'
// TypeScript ignores a deprecation tag on `export * as`, so the tag is on an export specifier.
export {
  /**
   * The parts that holdfast/http-cache shares with this entry.
   *
   * @deprecated Not for use outside holdfast: it may change in any release. Use `createCache` or `httpCache` instead.
   */
  internal,
}
