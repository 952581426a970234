import type { Key, ServerId } from './identity.js'
import type { JsonObject } from './json.js'
import type { Model } from './model.js'

/** Where a row or an operation stands with the server. */
export type SyncStatus = 'pending' | 'confirmed' | 'waiting-auth' | 'conflict' | 'permanent-failure'

/** A row as the app sees it. */
export interface Row<T> {
  key: Key
  /** Absent until the server has assigned one. */
  id?: ServerId
  data: T
  /** The status that most needs attention among this row's operations. */
  sync: { status: SyncStatus; operationId?: string }
  /** Set on a row from the `snapshot` plugin. It is from the last visit, and the stored row will soon replace it. */
  provisional?: true
  /** What the query's `include` asked for, by the names that it gave. */
  related?: Record<string, unknown>
  /**
   * The row's files by name, if its collection declares any. `onDevice` means that `readFile` needs no network. Of a
   * file that only the server has, nothing else is known.
   */
  files?: Record<string, { name?: string; type?: string; size?: number; onDevice: boolean } | undefined>
}

/** The files that a write attaches, by name. `null` removes a file. */
export type FileChanges = Record<string, Blob | null>

/** A Row as holdfast makes it. Apps have no use for the extra member, and copying a Row keeps it. */
export interface StampedRow<T> extends Row<T> {
  /**
   * Set once someone else has overwritten an edit of this device. They may have restored the old value, and then `data`
   * alone could not tell this Row from an earlier one.
   */
  stamp?: number
  /** The hidden fields of its files. A copy of `data` would not tell which files the user saw. */
  fileStamps?: JsonObject
}

/**
 * Maps each Row's data to the JSON text that it was decoded from. A form may change the data in place, and the text
 * still shows what the user saw.
 */
const sources = new WeakMap<object, string>()

/** Records the text that `data` was decoded from. `source` is a JSON array whose last element is the data. */
export function noteSource(data: object, source: string): void {
  sources.set(data, source)
}

/** A Row's data as JSON, as it was when it was read. If the app has copied the data, its current values are used. */
export function dataAsRead({ shape }: Model, { data, fileStamps }: StampedRow<unknown>): JsonObject {
  const source = sources.get(data as object)
  if (source !== undefined) return JSON.parse(source).at(-1)
  return { ...shape.encode(data, { writeBytes: Number.POSITIVE_INFINITY }), ...fileStamps }
}
