import type { CacheBackend, PersistentBackendOptions } from '../backend.js'
import { indexedDbBackend } from './indexed-db-backend.js'

/** The browser's persistent backend. */
export function openBackend({ name, maxBytes }: PersistentBackendOptions): CacheBackend {
  return indexedDbBackend(name, maxBytes)
}
