import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { DEFAULT_LIMITS, type Limits } from '../model/limits.js'
import { jsonGauge } from './json-gauge.js'

const SEED = { seed: 1, numRuns: 500 }
const encode = (text: string): Uint8Array => new TextEncoder().encode(text)

const punctuation = fc.string({ unit: fc.constantFrom(...'"\\,[]{}:a é') })
const { json } = fc.letrec((tie) => ({
  json: fc.oneof({ maxDepth: 4 }, punctuation, fc.jsonValue({ maxDepth: 1 }), tie('array'), tie('object')),
  array: fc.array(tie('json'), { maxLength: 5 }),
  object: fc.dictionary(punctuation, tie('json'), { maxKeys: 5 }),
}))
const cuts = fc.array(fc.nat(200))

function gauged(bytes: Uint8Array, at: number[], limits: Partial<Limits>): string | undefined {
  const gauge = jsonGauge({ ...DEFAULT_LIMITS, ...limits })
  const starts = [0, ...at.toSorted((one, other) => one - other)]
  return starts.reduce<string | undefined>(
    (passed, start, index) => passed ?? gauge(bytes.subarray(start, starts[index + 1])),
    undefined,
  )
}

const childrenOf = (value: unknown): unknown[] | undefined =>
  typeof value === 'object' && value !== null ? Object.values(value) : undefined
const depthOf = (value: unknown): number =>
  childrenOf(value) ? 1 + Math.max(0, ...childrenOf(value)!.map(depthOf)) : 0
const objectsIn = (value: unknown): number =>
  childrenOf(value)?.reduce<number>((sum, child) => sum + objectsIn(child), 1) ?? 0
const longestArray = (value: unknown): number =>
  Math.max(Array.isArray(value) ? value.length : 0, ...(childrenOf(value) ?? []).map(longestArray))

describe('the JSON gauge', () => {
  it.each([
    ['depth', depthOf],
    ['responseItems', longestArray],
    ['responseObjects', objectsIn],
    ['responseBytes', (value: unknown) => encode(JSON.stringify(value, null, 1)).length],
  ])('passes JSON that is at limits.%s and stops JSON that is one over, however it is cut', (name, measure) => {
    const property = fc.property(json, cuts, (value, at) => {
      const [bytes, size] = [encode(JSON.stringify(value, null, 1)), measure(value)]
      // A limit is at least 1.
      fc.pre(size > 1)
      expect(gauged(bytes, at, { [name]: size })).toBeUndefined()
      expect(gauged(bytes, at, { [name]: size - 1 })).toBe(name)
    })
    fc.assert(property, { ...SEED, numRuns: 200 })
  })

  it('gives any bytes the same verdict, however they are cut', () => {
    const limits = { depth: 2, responseItems: 2 }
    const property = fc.property(fc.oneof(fc.uint8Array(), punctuation.map(encode)), cuts, (bytes, at) => {
      expect([undefined, 'depth', 'responseItems']).toContain(gauged(bytes, [], limits))
      expect(
        gauged(
          bytes,
          at.map((cut) => cut % 10),
          limits,
        ),
      ).toBe(gauged(bytes, [], limits))
    })
    fc.assert(property, SEED)
  })
})
