import { LRUCache } from 'lru-cache'

const REMEMBERED_PATHS = 1000

/**
 * Which servers have refused compressed bodies. A refusal holds for the whole origin, since paths hold ids. But a
 * path that was sent a compressed body and did not refuse it goes on getting them, so that its retries stay the same.
 */
export class Refusals {
  readonly #origins = new Set<string>()
  readonly #compressedPaths = new LRUCache<string, true>({ max: REMEMBERED_PATHS })

  has(url: URL): boolean {
    return this.#origins.has(url.origin) && !this.#compressedPaths.get(pathOf(url))
  }

  noteCompressed(url: URL): void {
    this.#compressedPaths.set(pathOf(url), true)
  }

  noteRefused(url: URL): void {
    this.#origins.add(url.origin)
    this.#compressedPaths.delete(pathOf(url))
  }
}

function pathOf({ origin, pathname }: URL): string {
  return origin + pathname
}
