import fc from 'fast-check'
import { expect, test } from 'vitest'
import { cachedOrigin, stopTheClock, URL_A } from '../../../test/caching/origin.js'
import { favouriteLanguage, normaliseLanguages } from './accept-language.js'
import { formatContentRange, parseContentRange, parseRange } from './byte-range.js'
import { parseDirectives, parseDuration } from './cache-control.js'
import { parseHttpDate } from './http-date.js'
import { splitList } from './list.js'

stopTheClock()
const RUNS = { seed: 9111, numRuns: 1000 }
const PIECES = [
  ...'",\\=;-/* 019\xff',
  ...['max-age=', 'no-cache', 'max-stale', 'stale-if-error=', 'bytes=', 'bytes ', 'q=', 'W/', '9'.repeat(400)],
  ...['Tue, 01 Jan 2030 00:00:00 GMT', 'accept-language'],
]
const nearlyValid = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 8 })
const anyText = fc.oneof(nearlyValid, fc.string({ unit: 'binary' }))
const token = fc.stringMatching(/^[a-z][a-z-]{0,8}$/)

test('any text gives a value or nothing', () => {
  const property = fc.property(anyText, fc.nat(50), (text, total) => {
    expect(splitList(text)).not.toContain('')
    expect(parseDirectives(text).size).toBeLessThanOrEqual(splitList(text).length)
    expect(Number.isSafeInteger(parseDuration(text) ?? 0)).toBe(true)
    expect(Number.isSafeInteger(parseHttpDate(text) ?? 0)).toBe(true)
    expect(normaliseLanguages(text)).toContain(favouriteLanguage(text) ?? '')
    for (const range of [parseRange(text, total), parseRange(`bytes=${text}`, total), parseContentRange(text)]) {
      if (range) expect(0 <= range.first && range.first <= range.last && range.last < range.total).toBe(true)
    }
  })
  fc.assert(property, RUNS)
})

test('directives are read back as written, whatever their quoted arguments hold', () => {
  const argument = fc.string({ unit: fc.constantFrom(...'a,= ') })
  const property = fc.property(fc.dictionary(token, argument), (directives) => {
    const written = Object.entries(directives).map(([name, value]) => `${name.toUpperCase()}="${value}"`)
    expect([...parseDirectives(written.join(' ,, '))]).toEqual(Object.entries(directives))
  })
  fc.assert(property, RUNS)
})

test('dates and content ranges are read back as written', () => {
  const property = fc.property(fc.integer({ min: 0, max: 2 ** 37 }), fc.nat(), fc.nat(), (seconds, first, length) => {
    expect(parseHttpDate(new Date(seconds * 1000).toUTCString())).toBe(seconds * 1000)
    const range = { first, last: first + length, total: first + length + 1 }
    expect(parseContentRange(formatContentRange(range))).toEqual(range)
  })
  fc.assert(property, RUNS)
})

test.each([
  ['Sunday, 06-Nov-94 08:49:37 GMT', '1994-11-06T08:49:37Z'],
  ['Sunday, 06-Nov-50 08:49:37 GMT', '2050-11-06T08:49:37Z'],
  ['Sun Nov  6 08:49:37 1994', '1994-11-06T08:49:37Z'],
  ['SUN, 06 nov 1994 08:49:37 gmt', '1994-11-06T08:49:37Z'],
  ['Sun, 31 Nov 1994 08:49:37 GMT', undefined],
  ['Sun, 06 Nov 1994 08:49:37 UTC', undefined],
  ['Sun, 06 Nov 1994 8:49:37 GMT', undefined],
  ['0', undefined],
])('reads the date %s as %s', (text, iso) => {
  expect(parseHttpDate(text)).toBe(iso && Date.parse(iso))
})

test('no header of a request or a response makes the cache fail the request', async () => {
  const fields = (...names: string[]) => fc.dictionary(fc.constantFrom(...names), nearlyValid)
  const sent = fields('cache-control', 'pragma', 'range', 'accept-language')
  const received = fields(
    'cache-control',
    'age',
    'date',
    'expires',
    'etag',
    'last-modified',
    'vary',
    'content-range',
    'connection',
    'location',
  )
  const reply = fc.record({
    status: fc.constantFrom(200, 204, 206, 304, 404, 503),
    headers: fc
      .tuple(fc.constantFrom({}, { 'cache-control': 'max-age=9' }), received)
      .map((both) => Object.assign({}, ...both)),
  })
  const property = fc.asyncProperty(fc.array(reply, { minLength: 1 }), sent, sent, async (replies, first, second) => {
    const { fetch } = cachedOrigin(...replies)
    for (const init of [{ headers: first }, { headers: second }, { headers: first }, { method: 'POST' }]) {
      expect(await fetch(URL_A, init)).toBeInstanceOf(Response)
    }
  })
  await fc.assert(property, { ...RUNS, numRuns: 300 })
})
