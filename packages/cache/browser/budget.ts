/** The cache may use this share of the site's free space, counting what the cache itself holds as free. */
const SHARE_OF_FREE_SPACE = 0.1
const MEASURE_EVERY_MS = 10_000
const ESTIMATE_TIMEOUT_MS = 1000

/** How many bytes a backend may hold, by `navigator.storage.estimate()`. Without an estimate it is `maxBytes`. */
export class Budget {
  readonly #maxBytes: number
  #bytes: number
  #measuredAt = Number.NEGATIVE_INFINITY
  /** The site's free space in the latest estimate. `bytes()` uses it once, and then clears it. */
  #freeBytes: number | undefined

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes
    this.#bytes = maxBytes
  }

  /** Asks the browser, unless it was asked a moment ago. It never rejects or hangs. */
  async measure(): Promise<void> {
    if (performance.now() - this.#measuredAt < MEASURE_EVERY_MS) return
    this.#measuredAt = performance.now()
    const { quota, usage = 0 } = await estimate()
    if (quota !== undefined) this.#freeBytes = Math.max(quota - usage, 0)
  }

  /** Makes the next `measure` ask the browser. */
  expire(): void {
    this.#measuredAt = Number.NEGATIVE_INFINITY
  }

  /** `heldBytes` is what the backend holds. It counts as free, or the budget would shrink as the cache fills. */
  bytes(heldBytes: number): number {
    if (this.#freeBytes !== undefined) {
      this.#bytes = Math.min(this.#maxBytes, (this.#freeBytes + heldBytes) * SHARE_OF_FREE_SPACE)
      this.#freeBytes = undefined
    }
    return this.#bytes
  }
}

/** It is empty where the browser has no estimate, as outside a secure context, or is slow to give one. */
async function estimate(): Promise<StorageEstimate> {
  let timer: ReturnType<typeof setTimeout> | undefined
  const overdue = new Promise<StorageEstimate>((resolve) => {
    timer = setTimeout(() => resolve({}), ESTIMATE_TIMEOUT_MS)
  })
  try {
    return await Promise.race([navigator.storage.estimate(), overdue])
  } catch {
    return {}
  } finally {
    clearTimeout(timer)
  }
}
