import { splitList } from './list.js'

/** Directives by lower-case name. One without an argument has the empty string. */
export type Directives = ReadonlyMap<string, string>

/** RFC 9111 §1.2.2: a larger number of seconds counts as this one. */
export const MAX_SECONDS = 2 ** 31

/** Reads Cache-Control. Of two directives with one name the first stands (RFC 9111 §4.2.1). */
export function parseDirectives(value: string | null): Directives {
  const directives = new Map<string, string>()
  for (const member of splitList(value)) {
    const [before = '', ...after] = member.split('=')
    const name = before.trim().toLowerCase()
    if (!directives.has(name)) directives.set(name, after.join('=').replace(/^"(.*)"$/, '$1'))
  }
  return directives
}

/** A whole number of seconds, in milliseconds. undefined for anything else. */
export function parseDuration(seconds: string | undefined): number | undefined {
  return seconds !== undefined && /^\d+$/.test(seconds) ? Math.min(Number(seconds), MAX_SECONDS) * 1000 : undefined
}
