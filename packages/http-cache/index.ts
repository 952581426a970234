export type { CacheBackend } from 'holdfast/cache'
export { type CachedFetch, type HttpCache, type HttpCacheOptions, httpCache, withHttpCache } from './http-cache.js'
export type { HttpCacheStats } from './stats.js'
