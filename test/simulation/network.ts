import type { Fetch } from 'holdfast'
import { FATES, type Fate, networkError } from './fates.js'

/** Carries every request to its fate, and keeps the requests and responses that are held. */
export class Network {
  /** For the next requests of each kind, in order. Any further ones are delivered. */
  fates: { writes: Fate[]; reads: Fate[] } = { writes: [], reads: [] }
  readonly #held: ((isDelivered: boolean) => void)[] = []
  readonly #serve: Fetch
  readonly #isKeyed: boolean
  readonly #note: (line: string) => void

  constructor(serve: Fetch, isKeyed: boolean, note: (line: string) => void) {
    this.#serve = serve
    this.#isKeyed = isKeyed
    this.#note = note
  }

  carry(owner: number, url: string, { method, headers, body }: RequestInit): Promise<Response> {
    const isWrite = method !== 'GET'
    const fate = this.fates[isWrite ? 'writes' : 'reads'].shift() ?? 'deliver'
    const { pathname, search } = new URL(url)
    const request = `device ${owner}: ${method} ${pathname}${decodeURIComponent(search)} ${body ?? ''}`
    if (fate !== 'deliver') this.#note(`  ${request} meets: ${fate}`)
    return FATES[fate]({
      isWrite,
      isConditional: new Headers(headers).has('if-match'),
      isKeyed: this.#isKeyed,
      // Without the signal: a client that gives up does not call its request back.
      deliver: async () => {
        const response = await this.#serve(url, { method, headers, body })
        this.#note(`  ${request} -> ${response.status}`)
        return response
      },
      hold: () =>
        new Promise((resolve, reject) => {
          this.#held.push((isDelivered) => (isDelivered ? resolve() : reject(networkError())))
        }),
    })
  }

  /** Lets any one of the held messages go, so that they arrive in any order. */
  release(pick: number, isDelivered: boolean): void {
    const [end] = this.#held.splice(pick % this.#held.length, 1)
    end?.(isDelivered)
  }

  /** Delivers all that is held, and all that follows. */
  heal(): void {
    this.fates = { writes: [], reads: [] }
    for (const end of this.#held.splice(0)) end(true)
  }
}
