import type { CacheBackend } from './backend.js'
import type { Parts } from './envelope.js'
import { type Slot, type StorageStats, StorageTier } from './storage-tier.js'
import { TaggedLru } from './tagged-lru.js'

/** How one kind of value is weighed in memory and laid out in storage. */
export interface Codec<T> {
  sizeOf(value: T): number
  toParts(value: T): Parts
  fromParts(parts: Parts): T
}

/** The right to fill a slot, taken before its value is loaded. Deleting the slot meanwhile revokes it. */
export interface Claim<T> {
  readonly revoked: boolean
  /** Does nothing once revoked. */
  write(value: T, prefetched?: boolean): Promise<void>
  /** Gives the right up, which also revokes it. */
  release(): void
}

/** Counters per tier, since the cache was created. */
export interface CacheStats {
  memory: { hits: number; misses: number; evictions: number; bytes: number }
  /** Absent without `storage`. */
  storage?: StorageStats
}

// What a key with its place in the eviction order, and each tag with its place in the index, weigh on V8's heap.
const KEY_BYTES = 256
const TAG_BYTES = 256

/** Memory over optional storage: the part that `holdfast/cache` and `holdfast/http-cache` share. Nothing rejects. */
export class Tiers<T> {
  /** Whether entries may outlive the page or process. */
  readonly writesToDisk: boolean
  readonly #codec: Codec<T>
  readonly #memory: TaggedLru<T>
  readonly #storage: StorageTier | undefined
  readonly #claims = new Set<{ slot: Slot; revoked: boolean }>()
  readonly #counts = { hits: 0, misses: 0, evictions: 0 }

  constructor(codec: Codec<T>, { maxBytes, storage }: { maxBytes: number; storage?: CacheBackend }) {
    this.writesToDisk = Boolean(storage) && storage?.writesToDisk !== false
    this.#codec = codec
    this.#memory = new TaggedLru(maxBytes)
    this.#storage = storage && new StorageTier(storage)
    storage?.onDeletedElsewhere?.((keyOrTag) => this.#forget(keyOrTag))
  }

  stats(): CacheStats {
    const memory = { ...this.#counts, bytes: this.#memory.bytes }
    return this.#storage ? { memory, storage: { ...this.#storage.stats } } : { memory }
  }

  /** What memory holds now. It does not count as a use. */
  peek(slot: Slot): T | undefined {
    return this.#memory.peek(slot.key)
  }

  /** What memory holds now. It counts as a use, so the entry is no longer a prefetch in either tier. */
  use(slot: Slot): T | undefined {
    if (this.#memory.isPrefetched(slot.key)) void this.#storage?.touch(slot.key)
    return this.#memory.get(slot.key)
  }

  async read(slot: Slot): Promise<T | undefined> {
    const held = this.use(slot)
    this.#counts[held === undefined ? 'misses' : 'hits']++
    if (held !== undefined || !this.#storage) return held

    const claim = this.claim(slot)
    const parts = await this.#storage.read(slot)
    const { revoked } = claim
    claim.release()
    // Whatever was written or deleted during the read is newer than what the read found.
    const newer = this.#memory.get(slot.key)
    if (newer !== undefined || revoked || !parts) return newer

    const value = this.#codec.fromParts(parts)
    this.#remember(slot, value, false)
    return value
  }

  claim({ key, tags }: Slot): Claim<T> {
    const slot = { key, tags }
    const claim = {
      slot,
      revoked: false,
      write: async (value: T, prefetched = false): Promise<void> => {
        if (claim.revoked) return
        this.#remember(slot, value, prefetched)
        await this.#storage?.write(slot, this.#codec.toParts(value), prefetched)
      },
      release: (): void => {
        claim.revoked = true
        this.#claims.delete(claim)
      },
    }
    this.#claims.add(claim)
    return claim
  }

  /** No read that begins after this call finds the entries, even before its promise resolves. */
  async delete(keyOrTag: string): Promise<void> {
    this.#forget(keyOrTag)
    await this.#storage?.delete(keyOrTag)
  }

  /** Empties the storage tier, or at least removes these accounts' entries from it. The entries in memory stay. */
  async emptyStorage(accountTags: readonly string[]): Promise<void> {
    await this.#storage?.empty(accountTags)
  }

  #remember({ key, tags }: Slot, value: T, prefetched: boolean): void {
    const size = this.#codec.sizeOf(value) + KEY_BYTES + tags.length * TAG_BYTES
    this.#counts.evictions += this.#memory.set(key, { value, size, tags }, prefetched).length
  }

  #forget(keyOrTag: string): void {
    this.#memory.delete(keyOrTag)
    for (const claim of this.#claims)
      claim.revoked ||= claim.slot.key === keyOrTag || claim.slot.tags.includes(keyOrTag)
  }
}
