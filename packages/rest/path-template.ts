import type { Params } from 'holdfast'
import { refusal } from './refusal.js'

const PLACEHOLDER = /\{([\p{L}\p{N}_$-]+)\}/gu
/** With the `u` flag, this matches only a surrogate that is not part of a pair. */
const LONE_SURROGATE = /\p{Surrogate}/u

/** The names in a template's placeholders: `projectId` for '/projects/{projectId}/tasks'. */
export function fieldsIn(template: string): string[] {
  return Array.from(template.matchAll(PLACEHOLDER), ([, field]) => field as string)
}

/** Whether every brace belongs to a placeholder. */
export function isWellFormed(template: string): boolean {
  return !/[{}]/.test(template.replace(PLACEHOLDER, ''))
}

/**
 * Puts each value into its placeholder. A placeholder with no usable value stays as it is, because the app's `request`
 * may still fill it or choose another path. Call `checkFilled` after that.
 */
export function fill(template: string, values: Params): string {
  return template.replace(PLACEHOLDER, (placeholder, field: string) =>
    problemWith(values, field) ? placeholder : encodeURIComponent(String(values[field])),
  )
}

/** Throws if the placeholder of one of these fields is still in `path`. `advice` says where a value must come from. */
export function checkFilled(path: string, fields: readonly string[], values: Params, advice: string): void {
  const field = fieldsIn(path).find((each) => fields.includes(each))
  if (field === undefined) return
  throw refusal(`the path needs {${field}}, but ${field} ${problemWith(values, field) ?? 'was not put in'}. ${advice}`)
}

/** The still encoded text that `{field}` stands for in a URL's path, if that path ends as the template does. */
export function valueIn(pathname: string, template: string, field: string): string | undefined {
  const parts = template.replace(/\/$/, '').split(PLACEHOLDER)
  // Splitting by a pattern with a group puts the placeholders' names at the odd positions.
  const pattern = parts.map((part, index) => {
    if (index % 2 === 0) return part.replace(/[$()*+.[\\\]^|]/g, '\\$&')
    return part === field ? '([^/]+)' : '[^/]+'
  })
  return new RegExp(`${pattern.join('')}/?$`).exec(pathname)?.[1]
}

/** Says why a field's value cannot be exactly one segment of a path, or returns undefined if it can. */
function problemWith(values: Params, field: string): string | undefined {
  const value = Object.hasOwn(values, field) ? values[field] : undefined
  if (value === undefined) return 'has no value'
  if (value === null) return 'is null'
  if (typeof value === 'object') return Array.isArray(value) ? 'is an array' : 'is an object'
  // URL parsers remove the segments '.' and '..' even if they are percent-encoded.
  if (['', '.', '..'].includes(String(value))) return `is "${value}", which cannot be a segment of a path`
  return LONE_SURROGATE.test(String(value)) ? 'holds half of a surrogate pair' : undefined
}
