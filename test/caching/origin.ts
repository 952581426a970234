import { withHttpCache } from 'holdfast/http-cache'
import { afterEach, beforeEach, vi } from 'vitest'

export const URL_A = 'https://api.test/a'
export const NOW = Date.UTC(2030, 0, 1)
export const FRESH = { 'cache-control': 'max-age=60' }

/** Stops the device's clock for each test of the file, so that only `pass` moves it. */
export function stopTheClock() {
  beforeEach(() => void vi.useFakeTimers({ toFake: ['Date', 'performance'], now: NOW }))
  afterEach(() => void vi.useRealTimers())
}

export const pass = (seconds: number) => vi.setSystemTime(Date.now() + seconds * 1000)
export const httpDate = (secondsFromNow: number) => new Date(NOW + secondsFromNow * 1000).toUTCString()

export function deferred<T = void>() {
  let resolve!: (value: T) => void
  let reject!: (reason: unknown) => void
  const promise = new Promise<T>((...settlers) => {
    ;[resolve, reject] = settlers
  })
  return { promise, resolve, reject }
}

interface Reply {
  status?: number
  headers?: HeadersInit
  /** Default: the number of the request, counted from 1. */
  body?: BodyInit
  /** What only fetch can set on a response. */
  facts?: Partial<Response>
}

export const offline = (): never => {
  throw new TypeError('fetch failed')
}

/** A fetch that gives these replies in turn, and repeats the last. */
export function origin(...replies: (Reply | ((init: RequestInit) => Reply | Promise<Reply>))[]) {
  const seen: (RequestInit & { url: string; headers: Headers })[] = []
  async function fetch(input: string | URL | Request, init: RequestInit = {}) {
    const url = input instanceof Request ? input.url : String(input)
    const number = seen.push({ ...init, url, headers: new Headers(init.headers) })
    const next = replies[Math.min(number, replies.length) - 1]!
    const { status = 200, headers, body = String(number), facts } = typeof next === 'function' ? await next(init) : next
    const response = new Response([204, 304].includes(status) ? null : body, { status, headers })
    for (const [name, value] of Object.entries(facts ?? {})) Object.defineProperty(response, name, { value })
    return response
  }
  return { fetch, seen }
}

/** An account's cache in front of `origin(...replies)`. `get` resolves with the body. */
export function cachedOrigin(...replies: Parameters<typeof origin>) {
  const server = origin(...replies)
  const fetch = withHttpCache(server.fetch, { maxBytes: 100_000, account: 'ada' })
  const get = async (init?: RequestInit, url = URL_A) => (await fetch(url, init)).text()
  return { fetch, get, seen: server.seen }
}
