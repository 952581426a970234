import { CommandError } from '../command-error.js'

export type JsonObject = Record<string, unknown>

/** The keys that lead to a value inside a body. An empty path is the body itself. */
export type JsonPath = string[]

/** The same as the client's default for `limits.depth`. */
const MAX_DEPTH = 64

const STRING_NUMBER_OR_BRACKET = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*|[[\]{}]/g

/**
 * Returns undefined if the text is not JSON. An integer beyond 2^53 becomes a string of its digits, as it does in the
 * client, because a rounded id would name another row.
 */
export function parseJson(text: string): unknown {
  let depth = 0
  let deepest = 0
  const exact = text.replace(STRING_NUMBER_OR_BRACKET, (token) => {
    if (token === '[' || token === '{') deepest = Math.max(deepest, ++depth)
    if (token === ']' || token === '}') depth--
    return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token
  })
  if (deepest > MAX_DEPTH && /^\s*[[{]/.test(text)) {
    throw new CommandError(
      'limit-exceeded',
      `The JSON is nested more than ${MAX_DEPTH} levels deep, which the client refuses by default.`,
    )
  }
  try {
    return JSON.parse(exact)
  } catch {
    return undefined
  }
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function valueAt(body: unknown, path: JsonPath): unknown {
  return path.reduce((value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined), body)
}

/** Every value in the first three levels of objects that is not an object itself. Arrays are not entered. */
export function leavesOf(body: unknown, path: JsonPath = []): { path: JsonPath; value: unknown }[] {
  if (!isObject(body)) return [{ path, value: body }]
  return path.length === 3 ? [] : Object.entries(body).flatMap(([key, value]) => leavesOf(value, [...path, key]))
}
