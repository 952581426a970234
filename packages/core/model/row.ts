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
  /**
   * For holdfast's own use, so keep it in a copy of the Row. It is set once someone has overwritten an edit of this
   * device. They may have put the old value back, and then `data` alone would not tell this Row from an earlier one.
   */
  stamp?: number
}

/** For each Row's data, the JSON text of the query result that it came from. A form may edit the data in place. */
const sources = new WeakMap<object, string>()

/** `source` is a JSON array whose last element is the data. */
export function noteSource(data: object, source: string): void {
  sources.set(data, source)
}

/** A Row's data as JSON: as it was read, or for a copy of a Row as it is now. */
export function dataAsRead({ shape }: Model, { data }: Row<unknown>): JsonObject {
  const source = sources.get(data as object)
  return source === undefined ? shape.encode(data, { writeBytes: Number.POSITIVE_INFINITY }) : JSON.parse(source).at(-1)
}
