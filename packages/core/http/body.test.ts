import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { stringifyExactly } from '../model/big-integers.js'
import { HoldfastError } from '../model/errors.js'
import { DEFAULT_LIMITS, type Limits } from '../model/limits.js'
import { type Body, readBody } from './body.js'

const SEED = { seed: 1, numRuns: 300 }
const encode = (text: string): Uint8Array => new TextEncoder().encode(text)

function* chunksOf(bytes: Uint8Array, size: number): Generator<Uint8Array> {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size)
}

function read(chunks: Iterator<Uint8Array>, limits: Partial<Limits> = {}, type = 'application/json'): Promise<Body> {
  const stream = new ReadableStream({
    pull(controller) {
      const { done, value } = chunks.next()
      return done ? controller.close() : controller.enqueue(value)
    },
  })
  const response = new Response(stream, { headers: { 'content-type': type } })
  return readBody(response, 'https://api.test/tasks', { ...DEFAULT_LIMITS, ...limits }, new AbortController().signal)
}

const json = fc.json({ stringUnit: 'binary', maxDepth: 3 })
const chunkSize = fc.integer({ min: 1, max: 40 })
const damaged = fc
  .tuple(json.map(encode), fc.nat(), fc.nat(255))
  .map(([bytes, index, byte]) => bytes.with(index % bytes.length, byte))
const anyBytes = fc.oneof(fc.uint8Array(), fc.string().map(encode), json.map(encode), damaged)

describe('reading a body', () => {
  it('gives a value or a coded fault for any bytes, type and limits', async () => {
    const limit = fc.integer({ min: 1, max: 100 })
    const limits = fc.record({ responseBytes: limit, responseItems: limit, depth: limit }, { requiredKeys: [] })
    const property = fc.asyncProperty(anyBytes, chunkSize, limits, fc.string(), async (bytes, size, limits, type) => {
      const { body, fault, isText, bigIntegers } = await read(chunksOf(bytes, size), limits, type)
      if (fault) {
        expect(fault).toBeInstanceOf(HoldfastError)
        expect(['invalid-response', 'limit-exceeded']).toContain(fault.code)
      } else {
        const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes)
        const value = isText ? text : text.trim() === '' ? undefined : JSON.parse(text)
        expect(bigIntegers ? JSON.parse(stringifyExactly(body, bigIntegers)) : body).toEqual(value)
      }
    })
    await fc.assert(property, SEED)
  })

  it('gives back any JSON, even when a chunk ends inside a character', async () => {
    const property = fc.asyncProperty(json, chunkSize, async (text, size) => {
      const { body, bigIntegers, ...rest } = await read(chunksOf(encode(text), size))
      expect([stringifyExactly(body, bigIntegers), rest]).toEqual([JSON.stringify(JSON.parse(text)), {}])
    })
    await fc.assert(property, SEED)
  })

  it('takes no array or object that is cut short for a whole one', async () => {
    const property = fc.asyncProperty(json, fc.nat(), chunkSize, async (text, cut, size) => {
      const bytes = encode(`[${text}]`)
      const { fault } = await read(chunksOf(bytes.subarray(0, 1 + (cut % (bytes.length - 1))), size))
      expect(fault?.code).toBe('invalid-response')
    })
    await fc.assert(property, SEED)
  })

  it('stops reading a body that never ends', async () => {
    const property = fc.asyncProperty(fc.uint8Array({ minLength: 1 }), async (chunk) => {
      let sent = 0
      const next = () => {
        sent += chunk.length
        return { value: chunk }
      }
      expect((await read({ next }, { responseBytes: 200 })).fault).toBeInstanceOf(HoldfastError)
      // The stream reads a chunk or two ahead.
      expect(sent).toBeLessThanOrEqual(200 + 3 * chunk.length)
    })
    await fc.assert(property, { ...SEED, numRuns: 100 })
  })

  // Backtracking or recursion over four megabytes would outlast the test's timeout, or overflow the stack.
  it.each([
    [' ', 'invalid-response'],
    ['<!doctype ', 'invalid-response'],
    ['[', 'limit-exceeded'],
    ['{"a":', 'limit-exceeded'],
    ['"\\', 'invalid-response'],
  ])('gets through four megabytes of %j', async (unit, code) => {
    const bytes = encode(`${unit.repeat(2 ** 22 / unit.length)}x`)
    expect((await read(chunksOf(bytes, 65_536))).fault?.code).toBe(code)
  })
})
