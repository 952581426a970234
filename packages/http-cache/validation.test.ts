import { describe, expect, test, vi } from 'vitest'
import { cachedOrigin, FRESH, httpDate, offline, pass, stopTheClock, URL_A } from '../../test/caching/origin.js'

stopTheClock()
const TAGGED = { ...FRESH, etag: '"v1"' }

describe('revalidation', () => {
  test('a 304 keeps the body, updates the headers and starts a new lifetime', async () => {
    const { fetch, get, seen } = cachedOrigin(
      { headers: { ...TAGGED, date: httpDate(0), age: '30', kept: 'old', changed: 'old', 'content-length': '1' } },
      { status: 304, headers: { 'cache-control': 'max-age=20', changed: 'new', 'content-length': '0' } },
      {},
    )
    await get()
    pass(60)
    const response = await fetch(URL_A)
    expect(seen[1]!.headers.get('if-none-match')).toBe('"v1"')
    expect([response.status, await response.text()]).toEqual([200, '1'])
    expect(Object.fromEntries(response.headers)).toMatchObject({ kept: 'old', changed: 'new', 'content-length': '1' })
    pass(19)
    expect(await get()).toBe('1')
    expect(fetch.stats()).toMatchObject({ requests: 3, network: 2, hits: 1, conditionalHits: 1, bytesSaved: 2 })
  })

  test.each([
    [-10, httpDate(-10)],
    [0, null],
  ])('a Last-Modified %i s from Date is sent back as %s', async (seconds, expected) => {
    const headers = { 'cache-control': 'no-cache', date: httpDate(0), 'last-modified': httpDate(seconds) }
    const { get, seen } = cachedOrigin({ headers })
    await get()
    await get()
    expect(seen[1]!.headers.get('if-modified-since')).toBe(expected)
  })

  test("'no-cache' asks the server even about an immutable response, and 'reload' asks without conditions", async () => {
    const { get, seen } = cachedOrigin({ headers: { 'cache-control': 'max-age=60, immutable', etag: '"v1"' } })
    for (const cache of ['default', 'no-cache', 'reload'] as const) await get({ cache })
    expect(seen.map(({ headers }) => headers.get('if-none-match'))).toEqual([null, '"v1"', null])
  })

  test('asks again in full when the 304 is about another representation', async () => {
    const { get, seen } = cachedOrigin({ headers: TAGGED }, { status: 304, headers: { etag: '"v2"' } }, {})
    await get()
    expect(await get({ cache: 'no-cache' })).toBe('3')
    expect(seen[2]!.headers.has('if-none-match')).toBe(false)
  })

  test.each([
    ['a 304 with no-store', { status: 304, headers: { 'cache-control': 'no-store' } }, 504],
    ['a 404', { status: 404 }, 504],
    ['a 403', { status: 403 }, 504],
    ['a 503', { status: 503, headers: FRESH }, 200],
    ['a 401', { status: 401 }, 200],
    ['a 429', { status: 429 }, 200],
  ])('keeps the stored response after %s only if it may still be true', async (_name, reply, status) => {
    const { fetch } = cachedOrigin({ headers: TAGGED }, reply)
    await fetch(URL_A)
    await fetch(URL_A, { cache: 'no-cache' })
    expect((await fetch(URL_A, { cache: 'only-if-cached' })).status).toBe(status)
  })

  test('adds no header to a cross-origin request, which would cause a preflight', async () => {
    const { get, seen } = cachedOrigin({ headers: TAGGED, facts: { type: 'cors' } })
    await get()
    await get({ cache: 'no-cache' })
    expect([...seen[1]!.headers]).toEqual([])
  })
})

describe('stale-while-revalidate', () => {
  const headers = { 'cache-control': 'max-age=10, stale-while-revalidate=20' }

  test('answers at once, and refreshes once for all', async () => {
    const { get, seen } = cachedOrigin({ headers })
    await get()
    pass(29)
    expect(await Promise.all([get(), get()])).toEqual(['1', '1'])
    await vi.waitFor(async () => expect(await get({ cache: 'only-if-cached' })).toBe('2'))
    expect(seen).toHaveLength(2)
  })

  test('waits for the server after its window', async () => {
    const { get } = cachedOrigin({ headers })
    await get()
    pass(30)
    expect(await get()).toBe('2')
  })

  test('keeps the response when the refresh fails', async () => {
    const { get, fetch } = cachedOrigin({ headers }, offline)
    await get()
    pass(15)
    expect([await get(), await get()]).toEqual(['1', '1'])
    expect(fetch.stats()).toMatchObject({ staleHits: 2, network: 3 })
  })
})

describe('when the server fails, ten seconds after a response went stale', () => {
  const failures = { offline, '503': { status: 503 }, '501': { status: 501 } }
  const asking = (value: string) => ({ headers: { 'cache-control': value } })

  test.each<[keyof typeof failures, string, RequestInit, number | 'rejects']>([
    ['offline', '', {}, 200],
    ['offline', 'stale-if-error=11', {}, 200],
    ['offline', 'stale-if-error=10', {}, 'rejects'],
    ['offline', 'must-revalidate, stale-if-error=60', {}, 504],
    ['offline', 'no-cache', {}, 504],
    ['offline', 'no-cache', { cache: 'no-cache' }, 'rejects'],
    ['offline', 'stale-if-error=60', { cache: 'no-cache' }, 'rejects'],
    ['offline', '', asking('max-age=5'), 'rejects'],
    ['503', '', {}, 503],
    ['503', 'stale-if-error=11', {}, 200],
    ['503', 'stale-if-error=10', {}, 503],
    ['503', '', asking('stale-if-error=11'), 200],
    ['503', 'must-revalidate, stale-if-error=60', {}, 503],
    ['503', 'stale-if-error=60', { cache: 'no-cache' }, 503],
    ['501', 'stale-if-error=60', {}, 501],
  ])('%s, response "%s", request %j: %s', async (failure, directives, init, expected) => {
    const { fetch } = cachedOrigin({ headers: { 'cache-control': `max-age=1, ${directives}` } }, failures[failure])
    await fetch(URL_A)
    pass(11)
    const outcome = await fetch(URL_A, init).then(
      ({ status }) => status,
      () => 'rejects',
    )
    expect(outcome).toBe(expected)
  })

  test('an error that is not the network’s is passed on', async () => {
    const { get } = cachedOrigin({ headers: FRESH }, () => Promise.reject(new RangeError('inner plugin')))
    await get()
    pass(70)
    await expect(get()).rejects.toThrow('inner plugin')
  })
})
