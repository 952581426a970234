import { below, type Fetch } from '../model/index.js'
import type { Authenticator } from './authenticator.js'

interface Options {
  baseUrl: URL
  fetch: Fetch
  credentials?: RequestCredentials
  authenticator: Authenticator
  lifetime: AbortSignal
  /** Of the account's headers, only Authorization is sent. */
  onlyAuthorization?: boolean
}

/**
 * Builds `client.fetch`, for the app's own requests. It applies the base URL and the plugins, and adds credentials only
 * to requests for the base URL's origin.
 */
export function clientFetch({
  baseUrl,
  fetch,
  credentials,
  authenticator,
  lifetime,
  onlyAuthorization,
}: Options): Fetch {
  return async (input, init = {}) => {
    const original = input instanceof Request ? input : undefined
    const address = original?.url ?? String(input)
    const url = URL.canParse(address) ? new URL(address) : below(baseUrl, address)
    const callers = init.signal ?? original?.signal
    const signal = callers ? AbortSignal.any([callers, lifetime]) : lifetime
    if (url.origin !== baseUrl.origin) return fetch(original ?? url.href, { ...init, signal })

    const send = async (): Promise<Response> => {
      const all = Object.entries((await authenticator.headers()) ?? {})
      const headers = new Headers(all.filter(([name]) => !onlyAuthorization || name === 'authorization'))
      for (const [name, value] of new Headers(init.headers ?? original?.headers)) headers.set(name, value)
      return fetch(original?.clone() ?? url.href, { ...(credentials && { credentials }), ...init, headers, signal })
    }
    // During a refresh, this request may have been made by `auth.refresh` itself. Waiting for the refresh would
    // deadlock.
    const { generation, isRefreshing } = authenticator
    const response = await send()
    // A stream can be sent only once.
    if (response.status !== 401 || isRefreshing || init.body instanceof ReadableStream) return response
    if (!(await authenticator.refresh(generation).catch(() => false))) return response
    await response.body?.cancel()
    return send()
  }
}
