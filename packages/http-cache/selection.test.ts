import { withHttpCache } from 'holdfast/http-cache'
import { describe, expect, test } from 'vitest'
import { cachedOrigin, FRESH, origin, pass, stopTheClock, URL_A } from '../../test/caching/origin.js'

stopTheClock()
type Fields = Record<string, string>

describe('Vary', () => {
  test.each<[string, Fields, Fields, boolean]>([
    ['A', { a: '1', b: '1' }, { a: '1', b: '2' }, true],
    ['A', { a: '1' }, { a: '2' }, false],
    ['A', { a: '' }, {}, false],
    ['A', {}, { a: '1' }, false],
    ['A, B', { a: '1' }, { a: '1' }, true],
    ['A, B', { a: '1', b: '2' }, { a: '2', b: '1' }, false],
    ['A', { a: '1,2' }, { a: '1 , 2' }, true],
    ['A', { a: '"1,2"' }, { a: '"1, 2"' }, false],
    ['Cookie', { cookie: 'a=1,2' }, { cookie: 'a=1, 2' }, false],
    ['Accept-Language', { 'accept-language': 'en, de' }, { 'accept-language': 'DE,en' }, true],
    ['Accept-Language', { 'accept-language': 'en, de' }, { 'accept-language': 'fr;q=0.5, de' }, true],
    ['Accept-Language', { 'accept-language': 'en, de' }, { 'accept-language': 'de;q=0.5, fr' }, false],
    ['Accept-Language', { 'accept-language': 'en, de' }, { 'accept-language': 'de, fr' }, false],
    ['*', {}, {}, false],
    ['A, *', {}, {}, false],
    ['not a name', {}, {}, false],
  ])('%s: the answer to %j serves %j: %s', async (vary, first, second, isReused) => {
    const { get } = cachedOrigin({ headers: { ...FRESH, vary, 'content-language': 'de' } })
    await get({ headers: first })
    expect(await get({ headers: second })).toBe(isReused ? '1' : '2')
  })

  test('keeps the eight newest variants', async () => {
    const { get } = cachedOrigin({ headers: { ...FRESH, vary: 'a' } })
    const variant = (a: number) => get({ headers: { a: String(a) } })
    for (let a = 1; a <= 9; a++) await variant(a)
    expect([await variant(2), await variant(9), await variant(1)]).toEqual(['2', '9', '10'])
  })

  test('takes every field to matter where CORS may hide Vary', async () => {
    const { get } = cachedOrigin({ headers: FRESH, facts: { type: 'cors' } })
    const accepting = (accept: string) => get({ headers: { accept } })
    expect([await accepting('a/a'), await accepting('b/b'), await accepting('a/a')]).toEqual(['1', '2', '1'])
  })
})

describe('whose response it is', () => {
  const as = (token: string) => ({ headers: { authorization: token } })

  test("an account's entries outlast its token", async () => {
    const { get } = cachedOrigin({ headers: FRESH })
    expect([await get(as('old')), await get(as('new'))]).toEqual(['1', '1'])
  })

  test('without an account, credentials select', async () => {
    const fetch = withHttpCache(origin({ headers: FRESH }).fetch, { maxBytes: 100_000 })
    const bodies = []
    for (const init of [as('ada'), as('bob'), { headers: { cookie: 'c' } }, {}, as('ada')]) {
      bodies.push(await (await fetch(URL_A, init)).text())
    }
    expect(bodies).toEqual(['1', '2', '3', '4', '1'])
  })

  test('a request without cookies does not get the answer to one with them', async () => {
    const { get } = cachedOrigin({ headers: FRESH })
    expect([await get({ credentials: 'include' }), await get({ credentials: 'omit' })]).toEqual(['1', '2'])
  })

  test('the query counts, and the fragment and the kind of input do not', async () => {
    const { fetch } = cachedOrigin({ headers: FRESH })
    const bodies = []
    for (const input of [URL_A, new URL(`${URL_A}#x`), new Request(URL_A), `${URL_A}?q`]) {
      bodies.push(await (await fetch(input)).text())
    }
    expect(bodies).toEqual(['1', '1', '1', '2'])
  })
})

describe('ranges', () => {
  const ranged = (range: string) => ({ headers: { range } })
  const whole = { headers: { ...FRESH, etag: '"v1"' }, body: '0123456789' }
  const part = { status: 206, headers: { ...FRESH, 'content-range': 'bytes 4-7/10' }, body: '4567' }

  test.each([
    ['bytes=0-1', '01', 'bytes 0-1/10'],
    ['bytes=7-', '789', 'bytes 7-9/10'],
    ['bytes=-2', '89', 'bytes 8-9/10'],
    ['bytes=8-99', '89', 'bytes 8-9/10'],
  ])('cuts %s from a stored response', async (range, body, contentRange) => {
    const { fetch } = cachedOrigin(whole, {})
    await fetch(URL_A)
    const response = await fetch(URL_A, ranged(range))
    expect([response.status, await response.text(), response.headers.get('content-range')]).toEqual([
      206,
      body,
      contentRange,
    ])
  })

  test.each(['bytes=10-', 'bytes=0-1,4-5', 'items=0-1'])('leaves %s to the server', async (range) => {
    const { get } = cachedOrigin(whole, {})
    await get()
    expect(await get(ranged(range))).toBe('2')
  })

  test('cuts nothing from a response that came encoded', async () => {
    const { get } = cachedOrigin({ ...whole, headers: { ...FRESH, 'content-encoding': 'gzip' } }, {})
    await get()
    expect(await get(ranged('bytes=0-1'))).toBe('2')
  })

  test('cuts from a stale response once it is validated', async () => {
    const { get } = cachedOrigin(whole, { status: 304 })
    await get()
    pass(60)
    expect([await get(ranged('bytes=2-3')), await get()]).toEqual(['23', '0123456789'])
  })

  test.each<[RequestInit, string]>([
    [ranged('bytes=4-7'), '4567'],
    [ranged('bytes=5-6'), '56'],
    [ranged('bytes=3-6'), '2'],
    [ranged('bytes=5-8'), '2'],
    [{}, '2'],
  ])('with bytes 4 to 7 stored, %j gets "%s"', async (init, expected) => {
    const { get } = cachedOrigin(part, {})
    await get(ranged('bytes=4-7'))
    expect(await get(init)).toBe(expected)
  })

  test('never takes a 206 that nobody asked for as the whole', async () => {
    const { get } = cachedOrigin(part, {})
    await get()
    expect(await get()).toBe('2')
  })
})
