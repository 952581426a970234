import fc from 'fast-check'
import { checkIfMatch } from 'holdfast/server'
import { expect, it } from 'vitest'

const put = (header?) =>
  new Request('http://api.test/', { method: 'PUT', headers: header === undefined ? {} : { 'If-Match': header } })
const seeded = { seed: 8, numRuns: 500 }

it.each([undefined, '"7"', '*', '"6", "7"', 'W/"6",,"7"'])('lets a write through under If-Match: %s', (header) => {
  expect(checkIfMatch(put(header), '"7"')).toBeUndefined()
})

it.each([
  ['"6"', '"7"', 412, 'etag-stale'],
  ['"a"', '"A"', 412, 'etag-stale'],
  ['*', undefined, 412, 'etag-stale'],
  ['W/"7"', '"7"', 412, 'etag-weak'],
  ['7', '"7"', 400, 'if-match-invalid'],
  ['', '"7"', 400, 'if-match-invalid'],
  ['*, "7"', '"7"', 400, 'if-match-invalid'],
  [undefined, '"7"', 428, 'if-match-missing'],
])('refuses If-Match: %s on %s with %i %s', async (header, etag, status, code) => {
  const refusal = checkIfMatch(put(header), etag, { required: true })!
  expect([refusal.status, await refusal.json()]).toMatchObject([status, { status, code }])
})

it.each(['7', 'W/"7"'])('tells the developer that %s is not a strong tag', (etag) => {
  expect(() => checkIfMatch(put('"7"'), etag)).toThrow('strong entity tag')
})

it('lets a write through exactly when the list holds the strong tag', () => {
  const tag = fc.string({ unit: fc.constantFrom(...'a,W/*'), maxLength: 2 }).map((text) => `"${text}"`)
  const list = fc.array(
    fc.oneof(
      tag,
      tag.map((strong) => `W/${strong}`),
    ),
    { minLength: 1 },
  )
  const property = fc.property(list, tag, (tags, etag) => {
    expect(checkIfMatch(put(tags.join(', ')), etag)?.status).toBe(tags.includes(etag) ? undefined : 412)
  })
  fc.assert(property, seeded)
})

it('refuses any header that lacks the tag', () => {
  const property = fc.property(fc.string({ unit: fc.constantFrom(...'"W/, \t6é\\'), size: 'medium' }), (header) => {
    expect([400, 412]).toContain(checkIfMatch(put(header), '"7"')?.status)
  })
  fc.assert(property, seeded)
})
