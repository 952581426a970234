import { CommandError } from '../../command-error.js'
import type { Route } from '../document/routes.js'

/** The segments of a route, without a trailing slash or `.json`. */
export function segmentsOf(path: string): string[] {
  return path
    .replace(/\.json$/, '')
    .split('/')
    .filter(Boolean)
}

export function isPlaceholder(segment: string): boolean {
  return /^\{[^{}]*\}$/.test(segment)
}

/** A form of a route in which the names of its placeholders make no difference. */
export function patternOf(segments: string[]): string {
  return segments.map((segment) => (isPlaceholder(segment) ? '{}' : segment)).join('/')
}

/** Gives each placeholder another name. `index` is its position among the segments. */
export function renamePlaceholders(path: string, rename: (name: string, index: number) => string): string {
  let index = -1
  return path.replace(/[^/]+/g, (segment) => {
    index++
    return segment.replace(/^\{(.*)\}/s, (_, name: string) => `{${rename(name, index)}}`)
  })
}

/** Whether `rest()` can take the path, and it stays below the base URL. A placeholder must be a whole segment. */
export function isUsablePath(path: string): boolean {
  const isUsable = (segment: string): boolean =>
    isPlaceholder(segment) || !/[{}?#\\\p{Cc}]|^(\.|%2e){1,2}$/iu.test(segment)
  return !path.includes('//') && segmentsOf(path).every(isUsable)
}

/** The routes below `base`, without that start. A placeholder in `base` matches one of any name. */
export function routesUnder(base: string, routes: Route[]): Route[] {
  const start = segmentsOf(base)
  const isUnder = (segments: string[]): boolean =>
    segments.length > start.length && patternOf(segments.slice(0, start.length)) === patternOf(start)

  const found = routes.filter(({ path }) => isUnder(segmentsOf(path)))
  if (found.length === 0)
    throw new CommandError('invalid-arguments', `No route of the document starts with ${base}. See them with --list.`)
  return found.map((route) => ({
    ...route,
    path: `/${route.path
      .split('/')
      .slice(start.length + 1)
      .join('/')}`,
  }))
}
