import type { Limits } from '../model/index.js'

const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = new TextEncoder().encode(
  '"\\,[]{}',
)

/**
 * Returns a function that scans JSON chunk by chunk, without parsing it, and names the first limit that is exceeded.
 */
export function jsonGauge(
  limits: Limits,
): (chunk: Uint8Array) => 'responseBytes' | 'responseItems' | 'responseObjects' | 'depth' | undefined {
  const { responseObjects: maxObjects = Number.POSITIVE_INFINITY } = limits
  /** The entries so far in each array or object that is still open. */
  const outer: number[] = []
  let entries = 0
  let bytes = 0
  let objects = 0
  let inString = false
  let escaped = false

  return (chunk) => {
    bytes += chunk.length
    if (bytes > limits.responseBytes) return 'responseBytes'
    // An iterator makes this loop several times slower.
    for (let index = 0; index < chunk.length; index++) {
      const byte = chunk[index]
      if (escaped) escaped = false
      else if (byte === QUOTE) inString = !inString
      else if (inString) escaped = byte === BACKSLASH
      else if (byte === COMMA) {
        if (++entries > limits.responseItems) return 'responseItems'
      } else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
        if (outer.push(entries) > limits.depth) return 'depth'
        if (++objects > maxObjects) return 'responseObjects'
        // The fields of an object are not items.
        entries = byte === OPEN_ARRAY ? 1 : Number.NEGATIVE_INFINITY
      } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) entries = outer.pop() ?? 0
    }
    return undefined
  }
}
