import { HoldfastError } from 'holdfast'

/** What a backend is asked to keep. */
export interface CacheEntry {
  /** Opaque, and possibly empty. Its length is what counts against the backend's `maxBytes`. */
  bytes: Uint8Array
  /** Names by which `delete` finds the entry, besides its key. */
  tags: readonly string[]
  /** Nobody has asked for it yet, so it is evicted before any entry that somebody has. */
  prefetched: boolean
}

/**
 * Where a cache keeps its entries. `cacheBackendContract` checks an implementation.
 *
 * Calls take effect in the order in which they are made. A backend may lose any entry, and may reject or return
 * damaged bytes: the caches check what they read, and count a failure as a miss. It must never bring back an entry
 * whose deletion it has confirmed.
 */
export interface CacheBackend {
  /** The entry's bytes. Reading makes it the most recently used, and no longer prefetched. */
  get(key: string): Promise<Uint8Array | undefined>
  /**
   * Replaces the entry, whole or not at all. To make room it evicts prefetched entries, oldest first, and then the
   * least recently used. An entry that could never fit is not kept, and neither is the one that it replaces.
   */
  set(key: string, entry: CacheEntry): Promise<{ evicted: number }>
  /** Removes the entry with this key, and every entry with this tag. */
  delete(keyOrTag: string): Promise<void>
  /** For storage that other tabs share: tells of their calls to `delete`, so that this tab's memory can follow. */
  onDeletedElsewhere?(listener: (keyOrTag: string) => void): void
  /** Removes every entry, to give the space back. Without it, a cache can remove only its own accounts' entries. */
  clear?(): Promise<void>
  /**
   * Set it to false if nothing outlives the page or process. Default true. A client with an encrypted store
   * needs false.
   */
  writesToDisk?: boolean
}

/** Options of `persistentBackend`. */
export interface PersistentBackendOptions {
  /** Tabs that use the same name share their entries. In Node, only one backend at a time may use a name. */
  name: string
  /** The most that it holds. In a browser it holds less when the site is short of space. */
  maxBytes: number
  /** In Node, where it is required: the folder that holds this backend's own folder. Browsers ignore it. */
  directory?: string
}

/** Refuses a budget that could not bound anything. */
export function assertBudget(maxBytes: number): void {
  if (Number.isFinite(maxBytes) && maxBytes >= 1) return
  throw new HoldfastError(
    'invalid-config',
    `maxBytes is ${maxBytes}. Give the cache a positive number of bytes, such as 16 * 1024 * 1024.`,
  )
}
