export type { CacheBackend, CacheEntry, PersistentBackendOptions } from './backend.js'
export { type CacheBackendCheck, cacheBackendContract } from './backend-contract.js'
export { type Cache, type CacheOptions, createCache } from './cache.js'
/** What holdfast/http-cache is built from. Apps have no use for it, and it may change in any release. */
export * as internal from './internal.js'
export { memoryBackend } from './memory-backend.js'
export { persistentBackend } from './persistent-backend.js'
export type { Resource, ResourceOptions } from './resource.js'
export type { CacheStats } from './tiers.js'
