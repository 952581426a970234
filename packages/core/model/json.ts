import { HoldfastError } from './errors.js'
import type { Limits } from './limits.js'

/** What can be stored and sent. */
export type Json = null | boolean | number | string | Json[] | { [field: string]: Json }
export type JsonObject = { [field: string]: Json }

/** The most that one character can take in JSON: `\u0000`. */
const MAX_BYTES_PER_CHARACTER = 6

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  const prototype = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null
}

/**
 * Copies a value as JSON. If `JSON.stringify` would silently change or drop a part, this throws an error that names it.
 * With `mayShare`, the parts that are JSON already are only checked. A copy can take far more memory than parsed JSON.
 */
export function plainJson(
  value: unknown,
  subject: string,
  limits: Pick<Limits, 'depth' | 'writeBytes'>,
  mayShare = false,
): Json {
  const path: (string | number)[] = []
  const ancestors: unknown[] = []
  let characters = 0

  const place = (): string => (path.length > 0 ? `${subject}: ${path.join('.')}` : `${subject}: the value`)
  const tooLarge = (): HoldfastError =>
    new HoldfastError('limit-exceeded', `${place()} takes the write over limits.writeBytes (${limits.writeBytes}).`)

  function copy(value: unknown): Json {
    characters += typeof value === 'string' ? value.length + 2 : 1
    if (characters > limits.writeBytes) throw tooLarge()
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value
    if (typeof value === 'number' && Number.isFinite(value)) {
      characters += String(value).length - 1
      return value
    }
    if (!Array.isArray(value) && !isPlainObject(value)) {
      throw new HoldfastError('invalid-data', `${place()} is ${describe(value)}, which JSON cannot hold.`)
    }
    if (ancestors.includes(value)) throw new HoldfastError('invalid-data', `${place()} contains itself.`)
    if (ancestors.push(value) > limits.depth) {
      throw new HoldfastError('limit-exceeded', `${place()} is nested deeper than limits.depth (${limits.depth}).`)
    }
    const result = Array.isArray(value) ? copyItems(value) : copyFields(value)
    ancestors.pop()
    return result
  }

  function copyItems(items: unknown[]): Json[] {
    const result = Array.from(items, (item, index) => copyAt(index, item))
    return mayShare && result.every((item, index) => item === items[index]) ? (items as Json[]) : result
  }

  function copyFields(fields: Record<string, unknown>): JsonObject {
    // Spreading defines the fields, so that one named __proto__ stays a field when it is assigned below.
    let result = mayShare && fields.constructor === Object ? fields : { ...fields }
    for (const field of Object.keys(result)) {
      const value = result[field]
      const copied = value === undefined ? value : copyAt(field, value)
      if (copied === value && value !== undefined) continue
      if (result === fields) result = { ...fields }
      if (value === undefined) delete result[field]
      else result[field] = copied
    }
    return result as JsonObject
  }

  function copyAt(step: string | number, value: unknown): Json {
    if (typeof step === 'string') characters += step.length + 3
    path.push(step)
    const result = copy(value)
    path.pop()
    return result
  }

  const result = copy(value)
  const mayBeTooLarge = characters * MAX_BYTES_PER_CHARACTER > limits.writeBytes
  if (mayBeTooLarge && new TextEncoder().encode(JSON.stringify(result)).length > limits.writeBytes) throw tooLarge()
  return result
}

function describe(value: unknown): string {
  if (value === undefined || typeof value === 'number') return String(value)
  return `a ${Object(value).constructor?.name ?? typeof value}`
}
