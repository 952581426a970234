import { literal } from '../source-text.js'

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
