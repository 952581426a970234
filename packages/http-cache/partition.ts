import { internal } from 'holdfast/cache'
import { appendPath, type Invalidation, namesOf } from './invalidation.js'
import { LazySlot } from './lazy-slot.js'
import { portion } from './ranges.js'
import { type CacheRequest, httpUrl } from './request.js'
import { type StoredResponse, sizeOf, type Variants } from './stored-response.js'
import type { UrlTags } from './url-tags.js'
import { selects } from './vary.js'

/** The right to store under a URL. Invalidating the URL revokes it. */
export type Claim = internal.Claim<Variants>

/** A request, what was found for it, and the right to store its answer. */
export interface Lookup {
  request: CacheRequest
  held: StoredResponse | undefined
  claim: Claim
}

// A field that differs in every request would otherwise add variants without end.
const MAX_VARIANTS = 8

/** One account's stored responses. */
export class Partition {
  /** Where no account is named, credentials are all that tells one user from another. */
  readonly alwaysVary: readonly string[]
  /** The most that is kept for one URL. */
  readonly maxEntryBytes: number
  /** Grows with each `clear`, so that a request can tell that one has overtaken it. */
  generation = 0
  /** The tag that every entry of the account carries. */
  readonly accountTag: string
  readonly #tiers: internal.Tiers<Variants>
  readonly #urlTags: UrlTags
  /** The base URLs of the account's clients, by `href`. */
  readonly #baseUrls = new Map<string, URL>()

  constructor(tiers: internal.Tiers<Variants>, account: string | undefined, maxEntryBytes: number, urlTags: UrlTags) {
    this.alwaysVary = account === undefined ? ['authorization', 'cookie'] : []
    this.maxEntryBytes = maxEntryBytes
    this.#tiers = tiers
    this.#urlTags = urlTags
    this.accountTag = internal.digest(JSON.stringify(['responses', account]))
  }

  /** A base URL that cannot be resolved is ignored, because its client will not open. */
  addBaseUrl(baseUrl: string): void {
    const url = httpUrl(baseUrl, globalThis.location?.href)
    if (url) this.#baseUrls.set(url.href, url)
  }

  /** Tags each collection's lists with its name. */
  addLists(paths: Record<string, string | undefined>): void {
    for (const [collection, path] of Object.entries(paths)) {
      if (path === undefined) continue
      for (const baseUrl of this.#baseUrls.values()) this.#urlTags.addList(collection, appendPath(baseUrl, path))
    }
  }

  slot(url: string): internal.Slot {
    return new LazySlot(this.#hash(url), () => [
      this.accountTag,
      ...this.#urlTags.of(url).map((name) => this.#groupTag(name)),
    ])
  }

  claim(url: string): Claim {
    return this.#tiers.claim(this.slot(url))
  }

  /** The newest variant that could answer the request, however stale. */
  async find(request: CacheRequest): Promise<StoredResponse | undefined> {
    const variants = await this.#tiers.read(this.slot(request.url))
    const range = request.headers.get('range')
    return variants?.find((variant) => selects(variant.selector, request) && portion(variant, range))
  }

  /** Puts the server's answer, or nothing, in place of the variants that the request selects. */
  async replace({ claim, request, held }: Lookup, requestedAt: number, answer?: StoredResponse): Promise<void> {
    // Memory may have let go of `held`, which storage still has.
    const current = this.#tiers.peek(this.slot(request.url)) ?? (held ? [held] : [])
    const replaced = current.filter(({ selector }) => selects(selector, request))
    // An answer that was slow in coming must not displace that of a later request.
    if (replaced.some(({ freshness }) => freshness.requestedAt > requestedAt && freshness.requestedAt <= Date.now())) {
      return
    }
    if (!answer && replaced.length === 0) return

    const variants = answer ? [answer] : []
    let room = this.maxEntryBytes - (answer?.body.byteLength ?? 0)
    for (const other of current.filter((variant) => !replaced.includes(variant))) {
      room -= sizeOf(other)
      if (room >= 0 && variants.length < MAX_VARIANTS) variants.push(other)
    }
    await claim.write(variants)
  }

  invalidate(url: string): Promise<void> {
    return this.#tiers.delete(this.#hash(url))
  }

  async invalidateAll(target: Invalidation): Promise<void> {
    const names = namesOf(target, [...this.#baseUrls.values()])
    await Promise.all(names.map((name) => this.#tiers.delete(this.#groupTag(name))))
  }

  clear(): Promise<void> {
    this.generation++
    return this.#tiers.delete(this.accountTag)
  }

  #groupTag(name: string): string {
    return this.#hash(`group ${name}`)
  }

  #hash(text: string): string {
    return internal.digest(`${this.accountTag} ${text}`)
  }
}
