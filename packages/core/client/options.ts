import type { AuthOptions } from '../http/index.js'
import type { AnyCollectionOptions, Fetch, Limits, Scheduler, Store } from '../model/index.js'
import type { Plugin } from './plugin-port.js'

/** What `createClient` takes. */
export interface ClientOptions<Collections> {
  /** The account that all stored data, locks and requests belong to. If the app has tenants, include the tenant. */
  account: string
  store: Store
  collections: Collections
  http: {
    /** In a browser, it may be a path on the page's origin. */
    baseUrl: string
    fetch?: Fetch
    credentials?: RequestCredentials
    /** For a whole request, its body included. Default 30,000. */
    timeoutMs?: number
    /** Requests in flight at once. Default 6. */
    concurrency?: number
  }
  limits?: Partial<Limits>
  auth?: AuthOptions
  /** Default: send at once, back off on timers, wake on online and visible. */
  scheduler?: Scheduler
  plugins?: Plugin[]
  now?: () => number
  /**
   * Gets what the app's own functions and plugins threw, as thrown. `source` names the function or the plugin.
   * Default: `console.error`.
   */
  onError?(error: unknown, context: { source: string; collection?: string }): void
}

export type AnyClientOptions = ClientOptions<Record<string, AnyCollectionOptions>>
