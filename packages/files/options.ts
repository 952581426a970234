import { type FileField, HoldfastError, type RemoteRequest, type ServerId, unstable_fileEngine } from 'holdfast'
import { carry } from './carry.js'
import { download, isStoredAt } from './download.js'

// biome-ignore lint/suspicious/noExplicitAny: only the app knows the shape of its server's items.
type ServerItem = any

/** How to find a file in the server's item. Both functions get the item before `fromServer` has changed it. */
export interface FileOptions {
  /**
   * Where the file can be fetched. A relative URL is resolved against `baseUrl`, as a link would be.
   * Default: the item's field of the file's name, or that field's `url`.
   */
  url?(item: ServerItem): string | null | undefined
  /** What changes when the file does. Default: the URL without its query, since signed URLs change on every pull. */
  version?(item: ServerItem): string | number | undefined
}

/** A file that is about to be sent. `id` is the server's id of its row. */
export interface Upload {
  id: ServerId
  name: string
  type: string
  size: number
}

/** The options of a file that has a request of its own, after the row's write. */
export interface OwnRequestOptions {
  /** The request, without the file. The file's name is escaped wherever it stands unescaped in the path or a header. */
  request(upload: Upload): RemoteRequest
  /**
   * The request that removes the file. `item` is the server's item, for a route that needs the file's own id. Without
   * `remove`, an update sets the file's field to null.
   */
  remove?(row: { id: ServerId; item: ServerItem }): RemoteRequest
  /** `false` sends both requests without the row's version, for a route that does not check one. Default true. */
  conditional?: boolean
}

const TYPES: Record<string, string> = { field: 'string', endpoint: 'string', conditional: 'boolean' }

/**
 * Throws 'invalid-config' unless the options have the `required` names, and no names but those and the `optional` ones.
 */
export function checkOptions(subject: string, options: object, required: string[], optional: string[] = []): void {
  const given: Record<string, unknown> = Object(options)
  const known = [...required, ...optional, 'url', 'version']
  for (const name of new Set([...required, ...Object.keys(given)])) {
    if (!known.includes(name)) throw new HoldfastError('invalid-config', `${subject}: there is no option ${name}.`)
    const [value, type] = [given[name], TYPES[name] ?? 'function']
    if ((typeof value === type && value !== '') || (value === undefined && !required.includes(name))) continue
    const rule = value === '' && type === 'string' ? 'must not be empty' : `must be a ${type}`
    throw new HoldfastError('invalid-config', `${subject}: ${name} ${rule}.`)
  }
}

/** The members of a `FileField` that are the same for every way of sending. */
export function commonMembers(
  { url, version }: FileOptions,
  field?: string,
): Pick<FileField, 'engine' | 'transfer' | 'locate'> {
  return {
    engine: unstable_fileEngine,
    transfer: { carry, download, isStoredAt },
    locate(item, name) {
      const found = url ? url(item) : urlIn(Object(item), Object.hasOwn(Object(item), name) ? name : (field ?? name))
      if (found === null || found === '') return null
      if (typeof found !== 'string') return undefined
      return { url: found, version: version?.(item) ?? found.replace(/[?#].*/s, '') }
    },
  }
}

function urlIn(item: Record<string, unknown>, field: string): unknown {
  const value = item[field]
  return typeof value === 'object' && value !== null ? Object(value).url : value
}
