import { openBackend } from '#cache-platform'
import { assertBudget, type CacheBackend, type PersistentBackendOptions } from './backend.js'

/**
 * A backend that outlives the page or process: an IndexedDB database in a browser, a folder in Node.
 * Either is apart from the account's database, and is opened on first use.
 */
export function persistentBackend(options: PersistentBackendOptions): CacheBackend {
  assertBudget(options.maxBytes)
  return openBackend({ ...options, name: `holdfast-cache-${encodeURIComponent(options.name)}` })
}
