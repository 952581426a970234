import { expect, it } from 'vitest'
import { fingerprint } from './fingerprint.js'

it('gives the values that stored databases hold, whatever the order of the keys', () => {
  expect([fingerprint({ a: 1, b: 'é' }), fingerprint({ b: 'é', a: 1 }), fingerprint(undefined)]).toMatchInlineSnapshot(`
    [
      "3264f40ae2de",
      "3264f40ae2de",
      "2095739c2cc2",
    ]
  `)
})

it('tells 200,000 similar values apart', () => {
  const values = Array.from({ length: 100_000 }, (_, index) => [index, `/photos/${index}.jpg`]).flat()
  expect(new Set(values.map(fingerprint)).size).toBe(values.length)
})
