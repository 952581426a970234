import { isObject } from './is-object.js'

type Fields = Record<string, unknown>
type ToServer = (fields: Fields) => unknown

/** Where one field of the schema is in the body of a request. */
interface Place {
  field: string
  path: string[]
}

/** Rails reports an error in `project_id` as `project`, and one in `lines_attributes` as `lines`. */
const DROPPED_ENDINGS = ['', 'id', 'attributes']

/**
 * Returns a function that translates a dotted path in the server's names into the schema's. The result is empty if no
 * field of `data` was sent there, and has several names if `toServer` combined several fields into one.
 */
export function schemaNames(data: Fields, toServer: ToServer = (fields) => fields): (serverName: string) => string[] {
  let places: Place[] | undefined
  return (serverName) => {
    places ??= Object.keys(data).flatMap((field) => pathsOf(field, data, toServer).map((path) => ({ field, path })))
    const parts = serverName.split('.')
    // A body may be wrapped, as in { task: { title } }, while its errors leave out the wrapper.
    for (let skipped = 0; skipped <= wrapperDepth(places); skipped++) {
      for (const isSame of [Object.is, ...DROPPED_ENDINGS.map(isSpelledAlike)]) {
        const names = places
          .filter(({ path }) => path.slice(skipped).every((part, index) => isSame(part, parts[index] ?? '')))
          .map(({ field, path }) => [field, ...parts.slice(path.length - skipped)].join('.'))
        if (names.length > 0) return [...new Set(names)]
      }
    }
    return []
  }
}

/** Compares names without case or underscores, since ASP.NET reports an error in `dueOn` as `DueOn`. */
function isSpelledAlike(ending: string): (sent: string, reported: string) => boolean {
  const plain = (name: string): string => name.toLowerCase().replace(/(?<=[^_])_(?=[^_])/g, '')
  return (sent, reported) => plain(sent) === plain(reported) + ending
}

/** How many leading parts all the paths share, not counting the last part of any. */
function wrapperDepth(places: Place[]): number {
  const first = places[0]?.path ?? []
  const isShared = (part: string, depth: number): boolean =>
    places.every(({ path }) => path[depth] === part && depth < path.length - 1)
  return first.findIndex((part, depth) => !isShared(part, depth))
}

/** Finds where `toServer` puts a field, by calling it with and without that field and comparing the two bodies. */
function pathsOf(field: string, data: Fields, toServer: ToServer): string[][] {
  const { [field]: value, ...others } = data
  for (const rest of [{}, others]) {
    try {
      const [without, withField] = [rest, { ...rest, [field]: value }].map((each) => toServer(structuredClone(each)))
      const paths = changedPaths(without, withField, isObject(value)).filter((path) => path.length > 0)
      if (paths.length > 0) return paths
    } catch {
      // `toServer` needs a field that was left out. The second round leaves out only this one.
    }
  }
  return [[field]]
}

/** If the field's own value is an object, a new object in the body is taken to be that value, and is not entered. */
function changedPaths(before: unknown, after: unknown, isObjectField: boolean): string[][] {
  if (JSON.stringify(before) === JSON.stringify(after)) return []
  if (!isObject(after) || (isObjectField && !isObject(before))) return [[]]
  const earlier = new Map(Object.entries(isObject(before) ? before : {}))
  return Object.entries(after).flatMap(([name, value]) =>
    changedPaths(earlier.get(name), value, isObjectField).map((path) => [name, ...path]),
  )
}
