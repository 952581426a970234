import { type Fetch, HoldfastError, messageOf, type OnError, threwMessage } from '../model/index.js'

/** Sees a request after every plugin has, and may change it before it calls `send`. */
export type LastStep = (init: RequestInit, send: (init: RequestInit) => Promise<Response>) => Promise<Response>

/** Goes through the plugins with one of the engine's requests, and records what became of it. */
export interface Trace {
  lastStep?: LastStep
  /** It was handed to the platform's fetch. */
  hasLeft?: boolean
}

/** Where a request's options hold its `Trace`. A plugin that spreads the options passes it on. */
export const TRACE = Symbol('holdfast trace')

/** The part of a plugin that concerns requests. */
interface FetchPlugin {
  name: string
  fetch?(next: Fetch, context: { account: string }): Fetch
}

type TracedInit = RequestInit & { [TRACE]?: Trace }

/** The platform's fetch with the plugins around it. It can tell a plugin's exception from a network failure. */
export class Network {
  /** The first plugin is outermost. */
  readonly fetch: Fetch
  readonly #platformFetch: Fetch
  readonly #onError: OnError
  /** The plugin that first threw each error, or `undefined` if it came from below the plugins. */
  readonly #throwers = new WeakMap<object, string | undefined>()
  readonly #tracesByKey = new Map<string, Trace>()
  #untracedRequests = 0

  constructor(platformFetch: Fetch, plugins: FetchPlugin[], account: string, onError: OnError) {
    this.#platformFetch = platformFetch
    this.#onError = onError
    const innermost = this.#blaming(undefined, (input, init) => this.#send(input, init))
    this.fetch = plugins.reduceRight((next, plugin) => {
      try {
        const wrapped = plugin.fetch?.(next, { account })
        return wrapped ? this.#blaming(`plugin ${plugin.name}`, wrapped) : next
      } catch (cause) {
        throw new HoldfastError('invalid-config', `The plugin ${plugin.name} failed: ${messageOf(cause)}`, { cause })
      }
    }, innermost)
  }

  /** Counts the requests that left without a trace. Any of them may be one whose trace a plugin has dropped. */
  get untracedRequests(): number {
    return this.#untracedRequests
  }

  /** Names the plugin, if it was a plugin that threw this error or one of its causes. */
  blame(error: unknown): string | undefined {
    const known = this.#knownCause(error)
    const source = known && this.#throwers.get(known)
    return source && threwMessage(`The ${source}`)
  }

  /** Runs a request whose idempotency key is `key`, by which its trace is found again if a plugin drops it. */
  async tracing<T>(key: string | undefined, trace: Trace, send: () => Promise<T>): Promise<T> {
    if (key === undefined) return send()
    this.#tracesByKey.set(key, trace)
    return send().finally(() => this.#tracesByKey.delete(key))
  }

  async #send(input: Parameters<Fetch>[0], { [TRACE]: given, ...init }: TracedInit = {}): Promise<Response> {
    const trace = given ?? (this.#tracesByKey.size > 0 ? await this.#recover(input, init) : undefined)
    // 'no-cache' still reads and writes the browser's cache, which all accounts share.
    if (trace || (init.cache ?? Object(input).cache) === 'no-cache') init.cache = 'no-store'
    const send = (final: RequestInit): Promise<Response> => {
      if (trace) trace.hasLeft = true
      else this.#untracedRequests++
      return this.#platformFetch(input, final)
    }
    return trace?.lastStep ? trace.lastStep(init, send) : send(init)
  }

  /** Finds a request's trace by the key in its headers or its JSON, and copies both of those into `init`. */
  async #recover(input: Parameters<Fetch>[0], init: RequestInit): Promise<Trace | undefined> {
    const request = input instanceof Request ? input : undefined
    const headers = new Headers(init.headers ?? request?.headers)
    if (!/json/i.test(headers.get('content-type') ?? 'json')) return undefined
    const body = init.body ?? (request?.body ? new Uint8Array(await request.clone().arrayBuffer()) : undefined)
    const text = `${[...headers.values()]} ${body instanceof Uint8Array ? new TextDecoder().decode(body) : body}`
    const [, trace] = [...this.#tracesByKey].find(([key]) => text.includes(key)) ?? []
    if (trace) Object.assign(init, { headers, body })
    return trace
  }

  #blaming(source: string | undefined, fetch: Fetch): Fetch {
    return async (input, init) => {
      try {
        return await fetch(input, init)
      } catch (thrown) {
        if ((init?.signal ?? Object(input).signal)?.aborted || this.#knownCause(thrown)) throw thrown
        if (source) this.#onError(thrown, { source })
        const error = typeof thrown === 'object' && thrown ? thrown : new Error(String(thrown))
        this.#throwers.set(error, source)
        throw error
      }
    }
  }

  /** A plugin may wrap an error in one of its own. */
  #knownCause(error: unknown): object | undefined {
    return causesOf(error).find((cause) => this.#throwers.has(cause))
  }
}

/** An error, its cause, and so on. */
export function causesOf(error: unknown): object[] {
  const causes = new Set<object>()
  for (let cause = error; typeof cause === 'object' && cause && !causes.has(cause); cause = Object(cause).cause) {
    causes.add(cause)
  }
  return [...causes]
}
