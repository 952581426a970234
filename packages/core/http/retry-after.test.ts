import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { retryAfterMs } from './retry-after.js'

const DAY_MS = 24 * 3_600_000
const NOW = Date.UTC(2030, 0, 1)
const SEED = { seed: 1, numRuns: 500 }

const pieces = [
  'Tue',
  'Tuesday',
  ',',
  ' ',
  '01',
  'Jan',
  '-',
  '2030',
  '00:02:00',
  '99:99:99',
  'GMT',
  '.',
  'e9',
  '(',
  '0',
]
const headerText = fc.oneof(
  fc.string({ unit: fc.integer({ min: 0x20, max: 0xff }).map(String.fromCharCode), size: 'medium' }),
  fc.string({ unit: fc.constantFrom(...pieces) }),
  fc.double().map(String),
  fc.date().map((date) => date.toUTCString()),
)
const seconds = fc.integer({ min: 1, max: DAY_MS / 1000 })

/** The three forms of RFC 9110. */
function httpDates(time: number): string[] {
  const date = new Date(time)
  const [weekday, day, month, year, clock] = date.toUTCString().split(/,? /) as string[]
  const longWeekday = date.toLocaleDateString('en', { weekday: 'long', timeZone: 'UTC' })
  return [
    date.toUTCString(),
    `${longWeekday}, ${day}-${month}-${year!.slice(2)} ${clock} GMT`,
    `${weekday} ${month} ${day!.replace(/^0/, ' ')} ${clock} ${year}`,
  ]
}

describe('Retry-After', () => {
  it('is no wait, or a whole number of milliseconds up to a day, whatever the headers hold', () => {
    const isSound = (value: string, date: string): boolean => {
      const wait = retryAfterMs(new Headers({ 'retry-after': value, date }), NOW)
      return wait === undefined || (Number.isInteger(wait) && wait > 0 && wait <= DAY_MS)
    }
    fc.assert(fc.property(headerText, headerText, isSound), SEED)
  })

  it('reads any number of seconds', () => {
    const wait = (count: bigint) => retryAfterMs(new Headers({ 'retry-after': String(count) }), NOW)
    const counts = fc.oneof(seconds.map(BigInt), fc.bigInt({ min: 1n, max: 10n ** 400n }))
    fc.assert(
      fc.property(counts, (count) => wait(count) === Math.min(Number(count) * 1000, DAY_MS)),
      SEED,
    )
  })

  it("counts a date in any form from the server's clock, however wrong the device's is", () => {
    const property = fc.property(fc.nat(10 ** 8), seconds, fc.nat(2), fc.maxSafeNat(), (offset, count, form, now) => {
      const sentAt = NOW + offset * 1000
      const headers = { 'retry-after': httpDates(sentAt + count * 1000)[form]!, date: httpDates(sentAt)[form]! }
      expect(retryAfterMs(new Headers(headers), now)).toBe(count * 1000)
    })
    fc.assert(property, { ...SEED, numRuns: 100 })
  })

  // Backtracking over a megabyte would outlast the test's timeout by hours.
  it.each(['1', '1.', '00:', '00:00:00 ', '('])('gets through a megabyte of %j', (unit) => {
    const value = `${unit.repeat(2 ** 20 / unit.length)}x`
    expect(retryAfterMs(new Headers({ 'retry-after': value, date: value }), NOW)).toBeUndefined()
  })
})
