import { describe, expect, test } from 'vitest'
import { cachedOrigin, FRESH, httpDate, pass, stopTheClock, URL_A } from '../../test/caching/origin.js'

stopTheClock()
const control = (value: string) => ({ 'cache-control': value })

describe('a response is reused for exactly its lifetime', () => {
  test.each<[string, Record<string, string>, number]>([
    ['max-age', FRESH, 60],
    ['max-age in any case, among unknown directives', control('x="max-age=1, y", MAX-AGE=060'), 60],
    ['the first of two max-ages', control('max-age=60, max-age=5'), 60],
    ['private', control('private, max-age=60'), 60],
    ['must-revalidate', control('must-revalidate, max-age=60'), 60],
    ['s-maxage, which is ignored', control('s-maxage=600, max-age=60'), 60],
    ['max-age before Expires', { ...FRESH, expires: httpDate(600) }, 60],
    ['max-age less Age', { ...FRESH, age: '20' }, 40],
    ['the first of two Ages', { ...FRESH, age: '20, 50' }, 40],
    ['an Age that is no number', { ...FRESH, age: '20.5' }, 60],
    ['max-age less the time since Date', { ...FRESH, date: httpDate(-25), age: '5' }, 35],
    ['Expires without Date', { expires: httpDate(30) }, 30],
    ["Expires by the server's clock", { date: httpDate(1000), expires: httpDate(1030) }, 30],
    ['a tenth of the time since Last-Modified', { 'last-modified': httpDate(-500) }, 50],
    ['a day at most, by that heuristic', { 'last-modified': httpDate(-1e8) }, 86_400],
    ['no-store that must-understand overrides', control('max-age=60, no-store, must-understand'), 60],
  ])('%s', async (_name, headers, seconds) => {
    const { get } = cachedOrigin({ headers })
    await get()
    pass(seconds - 1)
    expect(await get()).toBe('1')
    pass(1)
    expect(await get()).toBe('2')
  })
})

test.each<[string, Record<string, string>, number?]>([
  ['nothing about caching', {}],
  ['No-Store', control('No-Store, max-age=60')],
  ['no-cache', control('no-cache, max-age=60')],
  ['only s-maxage', control('s-maxage=60')],
  ['a max-age that is no number', { ...control('max-age=-1'), expires: httpDate(60) }],
  ['an Expires that is no date', { expires: '2099', 'last-modified': httpDate(-500) }],
  ['a heuristic on a status that allows none', { 'last-modified': httpDate(-500) }, 403],
  ['must-understand on an unknown status', control('max-age=60, must-understand'), 599],
  ['a redirect', { ...FRESH, location: '/b' }, 301],
  ['a 401, which a new token may cure', FRESH, 401],
  ['a 429', FRESH, 429],
  ['an event stream', { ...FRESH, 'content-type': 'text/event-stream' }],
])('does not reuse a response with %s', async (_name, headers, status) => {
  const { get } = cachedOrigin({ headers, status })
  expect([await get(), await get()]).toEqual(['1', '2'])
})

test.each<[number, Record<string, string>]>([
  [204, FRESH],
  [500, FRESH],
  [404, { 'last-modified': httpDate(-500) }],
  [599, { ...control('public'), 'last-modified': httpDate(-500) }],
])('reuses a %i', async (status, headers) => {
  const { fetch, seen } = cachedOrigin({ status, headers })
  await fetch(URL_A)
  expect((await fetch(URL_A)).status).toBe(status)
  expect(seen).toHaveLength(1)
})

test('counts the time that the response took, and states Age without changing Date', async () => {
  const { fetch } = cachedOrigin(() => {
    pass(5)
    return { headers: { ...FRESH, age: '10', date: httpDate(5) } }
  })
  await fetch(URL_A)
  pass(7)
  expect(Object.fromEntries((await fetch(URL_A)).headers)).toMatchObject({
    age: '22',
    date: httpDate(5),
    'cache-status': 'holdfast; hit; ttl=38',
  })
})

test('takes a response for stale once the clock is set back, and stores the next', async () => {
  const { get } = cachedOrigin({ headers: FRESH })
  await get()
  pass(-365 * 86_400)
  expect([await get(), await get()]).toEqual(['2', '2'])
})

describe('a request for a response with max-age=60', () => {
  test.each<[number, RequestInit, string]>([
    [30, { headers: control('max-age=30') }, '1'],
    [30, { headers: control('max-age=29') }, '2'],
    [0, { headers: control('max-age=0') }, '2'],
    [30, { headers: control('min-fresh=29') }, '1'],
    [30, { headers: control('min-fresh=31') }, '2'],
    [70, { headers: control('max-stale=11') }, '1'],
    [70, { headers: control('max-stale=9') }, '2'],
    [7000, { headers: control('max-stale') }, '1'],
    [0, { headers: control('no-cache') }, '2'],
    [0, { headers: { pragma: 'no-cache' } }, '2'],
    [0, { cache: 'no-cache' }, '2'],
    [0, { cache: 'reload' }, '2'],
    [70, { cache: 'force-cache' }, '1'],
    [70, { cache: 'only-if-cached' }, '1'],
    [30, { headers: control('only-if-cached') }, '1'],
  ])('after %i s, with %j, gets response %s', async (seconds, init, expected) => {
    const { get } = cachedOrigin({ headers: FRESH })
    await get()
    pass(seconds)
    expect(await get(init)).toBe(expected)
    expect(await get({ cache: 'force-cache' })).toBe(expected)
  })

  test.each<RequestInit>([
    { cache: 'no-store' },
    { headers: control('no-store') },
    { headers: { 'if-none-match': '"mine"' } },
    { integrity: 'sha256-x' },
    { method: 'HEAD' },
  ])('with %j goes past the cache and leaves it as it is', async (init) => {
    const { get } = cachedOrigin({ headers: FRESH })
    expect([await get(), await get(init), await get()]).toEqual(['1', '2', '1'])
  })
})

test('max-stale does not override must-revalidate', async () => {
  const { get } = cachedOrigin({ headers: control('max-age=1, must-revalidate') })
  await get()
  pass(2)
  expect(await get({ headers: control('max-stale') })).toBe('2')
})

test('answers only-if-cached with a 504 of its own', async () => {
  const { fetch, seen } = cachedOrigin({ headers: FRESH })
  expect((await fetch(URL_A, { cache: 'only-if-cached' })).status).toBe(504)
  await fetch(URL_A)
  pass(60)
  expect((await fetch(URL_A, { headers: control('only-if-cached') })).status).toBe(504)
  expect(seen).toHaveLength(1)
})
