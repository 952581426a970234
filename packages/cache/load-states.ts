import { LRUCache } from 'lru-cache'
import type { Snapshot } from './snapshot.js'
import type { Slot } from './storage-tier.js'
import type { Claim, Tiers } from './tiers.js'

/** What has become of a value's latest load. */
export interface RefreshState {
  refresh: 'idle' | 'running' | 'failed'
  /** Why it failed. It is set only while `refresh` is 'failed'. */
  error?: unknown
}

interface Load {
  state: RefreshState
  /** It is revoked when the value is invalidated. The state of this load is then no longer reported. */
  claim: Claim<Snapshot>
}

// Failures are not part of the cache's byte budget, so their number is bounded.
const MAX_LOADS = 1000

/** Remembers which loads are running, and which have failed. */
export class LoadStates {
  readonly #tiers: Tiers<Snapshot>
  readonly #loads = new LRUCache<string, Load>({ max: MAX_LOADS, dispose: ({ claim }) => claim.release() })

  constructor(tiers: Tiers<Snapshot>) {
    this.#tiers = tiers
  }

  of({ key }: Slot): RefreshState {
    const load = this.#loads.peek(key)
    return load && !load.claim.revoked ? load.state : { refresh: 'idle' }
  }

  /** Runs `work` as the slot's latest load. An abort by `abandoned` is a failure only if it is a timeout. */
  async track<T>(slot: Slot, abandoned: AbortSignal, work: () => Promise<T>): Promise<T> {
    const load: Load = { state: { refresh: 'running' }, claim: this.#tiers.claim(slot) }
    this.#loads.set(slot.key, load)
    const forget = (): void => {
      if (this.#loads.peek(slot.key) === load) this.#loads.delete(slot.key)
    }
    const fail = (error: unknown): void => {
      load.state = { refresh: 'failed', error }
    }
    abandoned.addEventListener('abort', () => {
      if (abandoned.reason?.name === 'TimeoutError') fail(abandoned.reason)
      else forget()
    })
    try {
      const result = await work()
      if (!abandoned.aborted) forget()
      return result
    } catch (error) {
      if (!abandoned.aborted) fail(error)
      throw error
    }
  }
}
