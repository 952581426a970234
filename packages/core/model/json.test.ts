import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { HoldfastError } from './errors.js'
import { plainJson } from './json.js'
import { DEFAULT_LIMITS, type Limits } from './limits.js'

const SEED = { seed: 1, numRuns: 500 }

/** The copy, or the error, which must be one of ours. */
function attempt(value: unknown, limits: Partial<Limits> = {}): { copy?: unknown; error?: HoldfastError } {
  try {
    return { copy: plainJson(value, 'tasks', { ...DEFAULT_LIMITS, ...limits }) }
  } catch (error) {
    if (error instanceof HoldfastError) return { error }
    throw error
  }
}

const json = fc.jsonValue({ stringUnit: 'binary', maxDepth: 3 })
const anything = fc.anything({
  ...{ withBigInt: true, withBoxedValues: true, withDate: true, withMap: true, withSet: true },
  ...{ withNullPrototype: true, withSparseArray: true, withTypedArray: true, maxDepth: 3 },
  key: fc.oneof(fc.string(), fc.constantFrom('__proto__', 'constructor', 'toJSON')),
})
const notJson = fc.constantFrom(Number.NaN, -Infinity, 1n, Symbol(), () => {}, new Date(0), new Map(), new Blob([]))
const path = fc.array(fc.oneof(fc.constant(0), fc.stringMatching(/^[a-z]{1,5}$/)), { minLength: 1 })
const buried = (steps: (string | number)[], value: unknown): unknown =>
  steps.reduceRight((inner, step) => (step === 0 ? [inner] : { [step]: inner }), value)

describe("copying a write's data", () => {
  it('gives what JSON would store, or a coded error, for any value', () => {
    const property = fc.property(anything, (value) => {
      const { copy, error } = attempt(value)
      if (error) expect(error.code).toBe('invalid-data')
      else expect(JSON.stringify(copy)).toBe(JSON.stringify(value))
    })
    fc.assert(property, SEED)
  })

  it('takes JSON that is at limits.writeBytes, and refuses JSON that is a byte over', () => {
    const property = fc.property(json, (value) => {
      const writeBytes = new TextEncoder().encode(JSON.stringify(value)).length
      expect(attempt(value, { writeBytes })).toEqual({ copy: value })
      expect(attempt(value, { writeBytes: writeBytes - 1 }).error?.code).toBe('limit-exceeded')
    })
    fc.assert(property, SEED)
  })

  it('takes JSON that is at limits.depth, and refuses JSON that is deeper', () => {
    const property = fc.property(path, (steps) => {
      expect(attempt(buried(steps, 1), { depth: steps.length }).error).toBeUndefined()
      expect(attempt(buried(steps, []), { depth: steps.length }).error?.code).toBe('limit-exceeded')
    })
    fc.assert(property, SEED)
  })

  it('names the field that JSON cannot hold, wherever it is', () => {
    const property = fc.property(path, notJson, (steps, value) => {
      const { error } = attempt(buried(steps, value))
      expect(error).toMatchObject({ code: 'invalid-data', message: expect.stringContaining(`${steps.join('.')} is`) })
    })
    fc.assert(property, SEED)
  })

  it('refuses a cycle of any length', () => {
    const property = fc.property(path, (steps) => {
      const ring: Record<string, unknown> = {}
      ring.next = buried(steps, ring)
      expect(attempt(ring).error?.code).toBe('invalid-data')
    })
    fc.assert(property, SEED)
  })

  it.each([
    ['nested 100,000 deep', () => buried(Array(100_000).fill(0), 1), 'limit-exceeded'],
    [
      'that doubles 60 times',
      () =>
        Array(60)
          .fill(0)
          .reduce((half) => [half, half], 1),
      'limit-exceeded',
    ],
    ['with four billion holes', () => Array(2 ** 32 - 1), 'invalid-data'],
  ])('gives up early on an array %s', (_, build, code) => {
    expect(attempt(build()).error?.code).toBe(code)
  })
})
