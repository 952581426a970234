/** Returns the value that `names` lead to in a response body, or undefined if the body has another shape. */
export function valueAt(body: unknown, ...names: string[]): unknown {
  let value = body
  for (const name of names) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, name)) return undefined
    value = (value as Record<string, unknown>)[name]
  }
  return value
}
