import type { CacheBackend } from './backend.js'
import { type Parts, seal, unseal } from './envelope.js'

/**
 * Where a value belongs. Within one run of the app, a key always comes with the same tags. All are made by `digest`,
 * because what they stand for may hold an account's name or a URL's query.
 */
export interface Slot {
  key: string
  tags: readonly string[]
}

/** What has happened in a cache's `storage` since the cache was created. */
export interface StorageStats {
  hits: number
  misses: number
  evictions: number
  /** Entries that failed their check, and were dropped. */
  damaged: number
  readFailures: number
  /** Writes and deletions that were refused or took too long. */
  writeFailures: number
}

const PATIENCE_MS = 3000
const MAX_UNDELETED = 1000
const FAILED = Symbol('failed')

/** A backend, made safe to depend on: nothing here rejects, hangs or returns damaged data. */
export class StorageTier {
  readonly stats: StorageStats = { hits: 0, misses: 0, evictions: 0, damaged: 0, readFailures: 0, writeFailures: 0 }
  readonly #backend: CacheBackend
  /** The latest deletion of each key or tag that is still under way. A read must know how it ends. */
  readonly #deleting = new Map<string, Promise<unknown>>()
  /** Keys and tags whose deletion failed. What the backend holds under them cannot be believed. */
  readonly #undeleted = new Set<string>()
  /** More deletions failed than are worth remembering, so nothing in the backend can be believed. */
  #lostTrack = false
  #overdueCalls = 0

  constructor(backend: CacheBackend) {
    this.#backend = backend
  }

  async read({ key, tags }: Slot): Promise<Parts | undefined> {
    const names = [key, ...tags]
    for (const name of names) {
      await this.#deleting.get(name)
      if (this.#undeleted.has(name)) await this.delete(name)
    }
    const bytes = await this.#call(() => this.#backend.get(key))
    const believable = !this.#lostTrack && !names.some((name) => this.#undeleted.has(name))
    const parts = believable && bytes instanceof Uint8Array ? unseal(key, bytes) : undefined
    // An entry that was stored without one of the slot's tags may have escaped an invalidation of that tag.
    const found = tags.every((tag) => parts?.tags.includes(tag)) ? parts : undefined

    this.stats[found ? 'hits' : 'misses']++
    if (bytes === FAILED) this.stats.readFailures++
    else if (believable && bytes && !parts) {
      this.stats.damaged++
      await this.delete(key)
    }
    return found
  }

  /** Tells the backend that an entry is in use, although memory answered. */
  async touch(key: string): Promise<void> {
    await this.#call(() => this.#backend.get(key))
  }

  async write({ key, tags }: Slot, parts: Parts, prefetched: boolean): Promise<void> {
    const result = await this.#call(() =>
      this.#backend.set(key, { bytes: seal({ key, tags }, parts), tags, prefetched }),
    )
    if (result !== FAILED) {
      this.stats.evictions += result.evicted
      return
    }
    this.stats.writeFailures++
    // The backend still holds the value that this one was to replace.
    await this.#tryDelete(key)
  }

  async delete(keyOrTag: string): Promise<void> {
    if (!(await this.#tryDelete(keyOrTag))) this.stats.writeFailures++
  }

  /** Removes every entry. If the backend cannot do that, it removes only the entries with these tags. */
  async empty(tags: readonly string[]): Promise<void> {
    const clear = this.#backend.clear?.bind(this.#backend)
    if (clear && (await this.#call(clear)) !== FAILED) return
    await Promise.all(tags.map((tag) => this.delete(tag)))
  }

  async #tryDelete(keyOrTag: string): Promise<boolean> {
    // Made even while the backend is stuck: it may recover, and the next run of the app knows nothing of this call.
    const deletion = attempt(() => this.#backend.delete(keyOrTag))
    const outcome = this.#call(() => deletion)
    this.#deleting.set(keyOrTag, outcome)
    const deleted = (await outcome) !== FAILED
    if (this.#deleting.get(keyOrTag) === outcome) this.#deleting.delete(keyOrTag)
    if (deleted) this.#undeleted.delete(keyOrTag)
    else if (this.#undeleted.size < MAX_UNDELETED) this.#undeleted.add(keyOrTag)
    else this.#lostTrack = true
    return deleted
  }

  /** While one call is overdue the others fail at once, so a stuck backend delays requests only once. */
  #call<T>(call: () => Promise<T>): Promise<T | typeof FAILED> {
    return new Promise((resolve) => {
      if (this.#overdueCalls > 0) return resolve(FAILED)
      let overdue = false
      const timer = setTimeout(() => {
        overdue = true
        this.#overdueCalls++
        resolve(FAILED)
      }, PATIENCE_MS)
      const settle = (result: T | typeof FAILED): void => {
        clearTimeout(timer)
        if (overdue) this.#overdueCalls--
        resolve(result)
      }
      void attempt(call).then(settle)
    })
  }
}

async function attempt<T>(call: () => Promise<T>): Promise<T | typeof FAILED> {
  try {
    return await call()
  } catch {
    return FAILED
  }
}
