import { HoldfastError } from 'holdfast'

/** The origin of the API that a cache's values come from. It is part of their keys. */
export class ApiOrigin {
  /** undefined while neither the app nor a client has named it. */
  current: string | undefined
  readonly #isFromOption: boolean

  /** `baseUrl` is the cache's own option. */
  constructor(baseUrl: string | undefined) {
    this.#isFromOption = baseUrl !== undefined
    if (baseUrl === undefined) return
    this.current = originOf(baseUrl)
    if (this.current === undefined) {
      throw new HoldfastError('invalid-config', "The cache's baseUrl must be an http(s) URL, or a path.")
    }
  }

  /** Takes the origin from the client that the cache is a plugin of. */
  follow(clientBaseUrl: string): void {
    const origin = originOf(clientBaseUrl)
    if (this.#isFromOption && origin !== this.current) {
      throw new HoldfastError(
        'invalid-config',
        "The cache's baseUrl has another origin than the client's. Give both the same, or leave the cache's out.",
      )
    }
    this.current = origin
  }
}

function originOf(baseUrl: string): string | undefined {
  if (typeof baseUrl !== 'string') return undefined
  const page = globalThis.location?.href
  // During server rendering a path has no origin, and creating the cache or its client must not throw.
  if (!URL.canParse(baseUrl, page)) return baseUrl.startsWith('/') ? baseUrl : undefined
  const { protocol, origin } = new URL(baseUrl, page)
  return protocol === 'http:' || protocol === 'https:' ? origin : undefined
}
