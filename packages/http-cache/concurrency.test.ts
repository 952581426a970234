import { getEventListeners } from 'node:events'
import { describe, expect, test, vi } from 'vitest'
import { cachedOrigin, deferred, FRESH, offline, pass, stopTheClock, URL_A } from '../../test/caching/origin.js'

stopTheClock()

/** A first reply that waits for `release`, and then `later` ones. */
function slowOrigin(headers: HeadersInit = FRESH, later: Parameters<typeof cachedOrigin>[0] = { headers }) {
  const [arrival, gate] = [deferred(), deferred()]
  const cache = cachedOrigin(async () => {
    arrival.resolve()
    await gate.promise
    return { headers }
  }, later)
  return { ...cache, arrived: arrival.promise, release: gate.resolve }
}

describe('concurrent requests', () => {
  test('share one fetch, and each gets a body', async () => {
    const { get, fetch } = cachedOrigin({ headers: FRESH })
    expect(await Promise.all([get(), get(), get()])).toEqual(['1', '1', '1'])
    expect(fetch.stats()).toMatchObject({ requests: 3, network: 1, shared: 2, bytesSaved: 2 })
  })

  test('do not share when their headers differ, or the response may not be stored', async () => {
    const varying = cachedOrigin({ headers: FRESH })
    expect(await Promise.all([varying.get({ headers: { a: '1' } }), varying.get()])).toEqual(['1', '2'])
    const { get } = cachedOrigin({ headers: { 'cache-control': 'no-store' } })
    expect(await Promise.all([get(), get(), get()])).toEqual(['1', '2', '3'])
  })

  test('share a failure, which the next request does not inherit', async () => {
    const { get } = cachedOrigin(offline, {})
    expect((await Promise.allSettled([get(), get()])).map(({ status }) => status)).toEqual(['rejected', 'rejected'])
    expect(await get()).toBe('2')
  })

  test.each([FRESH, {}])("survive the first caller's abort, with %j", async (headers) => {
    const { get, seen, arrived, release } = slowOrigin(headers)
    const controller = new AbortController()
    const [first, second] = [get({ signal: controller.signal }), get()]
    await arrived
    controller.abort(new Error('left'))
    await expect(first).rejects.toThrow('left')
    expect(seen[0]!.signal!.aborted).toBe(false)
    release()
    expect(await second).toBe('1')
  })

  test('abort the fetch once all have left, and the next request starts afresh', async () => {
    const { get, seen, arrived } = slowOrigin()
    const controller = new AbortController()
    const both = Promise.allSettled([get({ signal: controller.signal }), get({ signal: controller.signal })])
    await arrived
    controller.abort()
    await both
    expect(seen[0]!.signal!.aborted).toBe(true)
    expect(await get()).toBe('2')
  })

  test('do not join a fetch that has hung for 30 s', async () => {
    const { get, arrived } = slowOrigin()
    void get()
    await arrived
    vi.advanceTimersByTime(30_000)
    expect(await get()).toBe('2')
  })

  test("a 'no-cache' request joins nothing, and the older answer does not displace its own", async () => {
    const { get, arrived, release } = slowOrigin()
    const older = get()
    await arrived
    pass(1)
    expect(await get({ cache: 'no-cache' })).toBe('2')
    release()
    expect([await older, await get()]).toEqual(['1', '2'])
  })

  test('that share a signal give it one listener, and take it away when they are done', async () => {
    const { fetch } = cachedOrigin({})
    const { signal } = new AbortController()
    const responses = await Promise.all(Array.from({ length: 20 }, (_, id) => fetch(`${URL_A}/${id}`, { signal })))
    expect(getEventListeners(signal, 'abort')).toHaveLength(1)
    await Promise.all(responses.map((response) => response.text()))
    expect(getEventListeners(signal, 'abort')).toHaveLength(0)
  })

  test('an aborted request gets no hit', async () => {
    const { get } = cachedOrigin({ headers: FRESH })
    await get()
    await expect(get({ signal: AbortSignal.abort(new Error('left')) })).rejects.toThrow('left')
  })

  test('options that the caller changes after the call have no effect', async () => {
    const { fetch, seen } = cachedOrigin({ headers: FRESH })
    const [url, headers] = [new URL(URL_A), new Headers({ a: '1' })]
    const response = fetch(url, { headers })
    url.pathname = '/b'
    headers.set('a', '2')
    await response
    expect([seen[0]!.url, seen[0]!.headers.get('a')]).toEqual([URL_A, '1'])
  })
})

describe('an unsafe request', () => {
  test.each([
    ['PUT', 204, '3'],
    ['post', 303, '3'],
    ['PATCH', 200, '3'],
    ['DELETE', 200, '3'],
    ['PURGE', 200, '3'],
    ['PUT', 409, '1'],
    ['PUT', 500, '1'],
    ['OPTIONS', 200, '1'],
  ])('%s answered with %i leaves response %s', async (method, status, expected) => {
    const { get } = cachedOrigin({ headers: FRESH }, { status }, {})
    await get()
    await get({ method })
    expect(await get()).toBe(expected)
  })

  test.each([
    [{ location: '/a' }, 'https://api.test/b', '3'],
    [{ 'content-location': 'a' }, 'https://api.test/b', '3'],
    [{ location: URL_A }, 'https://other.test/b', '1'],
    [{ location: 'http://[' }, 'https://api.test/b', '1'],
  ])('answered with %j from %s leaves response %s', async (headers, url, expected) => {
    const { get } = cachedOrigin({ headers: FRESH }, { headers }, {})
    await get()
    await get({ method: 'POST' }, url)
    expect(await get()).toBe(expected)
  })

  test('that is a POST is stored if its answer is a fresh copy of its own URL', async () => {
    const { get } = cachedOrigin({ headers: { ...FRESH, 'content-location': '/a' } })
    expect([await get({ method: 'POST' }), await get(), await get({ method: 'POST' })]).toEqual(['1', '1', '2'])
  })

  test('keeps out, and is not joined to, an answer that was on its way', async () => {
    const { get, arrived, release } = slowOrigin()
    const before = get()
    await arrived
    await get({ method: 'PUT' })
    expect(await get()).toBe('3')
    release()
    expect([await before, await get()]).toEqual(['1', '3'])
  })

  test('leaves nothing stale to stand in for a request that then fails', async () => {
    const [arrival, gate] = [deferred(), deferred()]
    const failLater = async () => {
      arrival.resolve()
      return gate.promise.then(offline)
    }
    const { get } = cachedOrigin({ headers: FRESH }, failLater, {})
    await get()
    pass(60)
    const failing = get()
    await arrival.promise
    await get({ method: 'DELETE' })
    gate.resolve()
    await expect(failing).rejects.toThrow('fetch failed')
  })
})

describe('clear', () => {
  test.each(['GET', 'POST'])('keeps out the answer to a %s that was on its way', async (method) => {
    const { fetch, get, arrived, release } = slowOrigin({ ...FRESH, 'content-location': '/a' })
    const before = get({ method })
    await arrived
    await fetch.clear()
    release()
    expect([await before, await get()]).toEqual(['1', '2'])
  })

  test('keeps out the answer to a request that was made but not yet sent', async () => {
    const { fetch, get } = cachedOrigin({ headers: FRESH })
    await Promise.all([get(), fetch.clear()])
    expect(await get()).toBe('2')
  })
})
