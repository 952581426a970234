import type { JsonPath } from './json.js'

/** A string literal in TypeScript. It stays on one line, so it is also safe inside a comment. */
export function literal(text: string): string {
  const escaped = text
    .replace(/['\\]/g, '\\$&')
    .replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`)
  return `'${escaped}'`
}

/** The expression that reads `path` from a variable, such as `body.links?.next`. */
export function accessor(variable: string, path: JsonPath): string {
  return path.reduce((code, key, index) => {
    if (/^[A-Za-z_$][\w$]*$/.test(key)) return `${code}${index === 0 ? '.' : '?.'}${key}`
    return `${code}${index === 0 ? '' : '?.'}[${literal(key)}]`
  }, variable)
}

/** A call with an options object. Each value is source text already, and those that are undefined are left out. */
export function call(name: string, options: Record<string, string | undefined> = {}): string {
  const given = Object.entries(options).flatMap(([key, value]) => (value === undefined ? [] : `${key}: ${value}`))
  return given.length === 0 ? `${name}()` : `${name}({ ${given.join(', ')} })`
}

/** Names from the server, for a sentence of the report. */
export function listOf(names: string[]): string {
  const shown = names.slice(0, 12).map(literal).join(', ')
  return names.length > 12 ? `${shown} and ${names.length - 12} more` : shown
}
