import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { FileField } from './file-port.js'
import type { ServerId } from './identity.js'
import type { PathTo } from './paths.js'
import type { Remote, RemoteRequest } from './remote-port.js'
import type { Search } from './search-port.js'

/** Stands for a type that the app chooses, in a place where `unknown` would refuse the app's own annotations. */
// biome-ignore lint/suspicious/noExplicitAny: that is its purpose.
export type Untyped = any

/** What happens when the server's copy is not the one that a write was made on. */
export type ConflictStrategy<T> =
  | 'manual'
  | 'server-wins'
  | 'last-write-wins'
  | 'merge-fields'
  | 'replay'
  | ((sides: { base: T | undefined; mine: T | undefined; theirs: T | undefined }) => T | 'manual')

/** `optimistic` shows a change at once, `send-only` never, and `online-only` once the server has confirmed it. */
export type WriteMode = 'optimistic' | 'send-only' | 'online-only'

/** A change that is not "set these fields": like, increment, pay. */
export interface Action<T, Input> {
  write?: WriteMode
  /** Send it under the row's version. Default false. */
  conditional?: boolean
  /** Pure: it is replayed whenever the server's copy changes. */
  apply(data: T, input: Input): T
  /** `row.data` is from before `apply`. */
  request(row: { id: ServerId; data: T }, input: Input): RemoteRequest
}

/** Any Standard Schema. Without `toJson`, its output must be plain JSON at every depth, or it is 'invalid-data'. */
export type RowSchema<T> = StandardSchemaV1<unknown, T> & {
  toJson?(data: T): unknown
  /** The JSON of the value of one field or dotted path, for a query. Default: what `JSON.stringify` makes of it. */
  fieldToJson?(field: string, value: unknown): unknown
  /** The other direction, for the values in an aggregate. Default: the JSON itself. */
  fieldFromJson?(field: string, json: unknown): unknown
  /** Whether a row's JSON can have a value at this path. It lets `createClient` refuse a misspelt path. */
  hasPath?(steps: string[]): boolean
}

/**
 * A reference's collection, and what the server does to the referring row when the target is deleted. It is not
 * exported, so that the compiler spells it out in an app's declaration files, where it could not be imported.
 */
type RefOptions = {
  to: string
  /** The device shows the same at once. It sends nothing for that, and leaves rows with unsent changes as they are. */
  onDelete?: 'cascade' | 'clear'
}

/** The name by which the rest of core uses `RefOptions`. */
export type RefTarget = RefOptions

type RefsFor<T> = { [P in PathTo<T, string | readonly (string | null)[]>]?: string | RefOptions }

/** One kind of row: its shape, its API, and how its writes behave. */
export interface CollectionOptions<T, Actions, ServerField extends keyof T = never, Refs = RefsFor<T>> {
  schema: RowSchema<T>
  /** Set by the server alone: never sent or merged. The schema makes them optional or defaults them. */
  serverFields?: ServerField[]
  remote: Remote
  /**
   * Where a row holds the key of another row, or an array of keys, and that row's collection. Each entry is named by a
   * field or a dotted path, such as 'address.cityId' or 'lines.*.productId'.
   */
  refs?: Refs
  /**
   * How the 'merge-fields' and 'replay' strategies combine two edits of one field. 'deep' merges objects key by key,
   * and 'set' merges the additions to an array and the removals from it.
   */
  merge?: { [P in PathTo<NoInfer<T>, object>]?: 'deep' | 'set' }
  /** Each index lists fields or paths: first those that queries filter by, and then those that they sort by. */
  indexes?: ((keyof T & string) | PathTo<NoInfer<T>, unknown>)[][]
  /**
   * These texts sort as people expect: apple, Banana, éclair, and "Pump 2" before "Pump 10". Default: by code point.
   */
  collate?: PathTo<NoInfer<T>, string>[]
  /** Lets queries have a `search`: `fullText([...])` from `holdfast/search`. */
  search?: Search<PathTo<NoInfer<T>, unknown>>
  /** The files that a row can have, by name, and how each travels: `multipart()` and others from `holdfast/files`. */
  files?: Record<string, FileField>
  /** Default 'optimistic'. */
  write?: WriteMode
  /**
   * Sends rows with the same value in this field (true: all rows) one at a time, in the order in which they were
   * written.
   */
  sendInOrder?: keyof T | true
  /** How many transient failures make a write fail permanently. Default: no limit. Being offline never counts. */
  maxAttempts?: number
  /**
   * Default 'merge-fields', which asks only when both changed one field. If the remote has no versions, only a write
   * that is made on a Row can meet a conflict.
   */
  conflict?: ConflictStrategy<T>
  /** What the row shows after a permanent failure. Either way the operation stays in the outbox. Default 'keep'. */
  whenRejected?: 'keep' | 'rollback'
  /** Fold unsent edits of a row into one request. Default true; actions never fold. */
  coalesce?: boolean
  /**
   * With 'drop', only the fields that the schema declares are stored, and a PUT reads the row first. Default 'keep',
   * which stores each item as the server sent it.
   */
  unknownFields?: 'keep' | 'drop'
  /** Change it when the server's order or its form of cursors has changed. Paged lists and feeds then start again. */
  cursorVersion?: string | number
  actions?: Actions
  /**
   * Step n turns a whole row of version n, as JSON, into version n + 1: in rows, server copies and queued writes,
   * but never in a frozen request.
   */
  migrations?: ((old: Untyped) => unknown)[]
}

export type AnyCollectionOptions = CollectionOptions<Untyped, Untyped, Untyped>

/** Declares a collection. It only infers the types; `createClient` checks the options. */
export function collection<
  T,
  Actions extends Record<string, Action<T, Untyped>> = Record<never, never>,
  ServerField extends keyof T = never,
  const Refs extends RefsFor<T> = RefsFor<T>,
>(
  options: CollectionOptions<T, Actions, ServerField, Refs> & {
    actions?: Record<string, Action<T, Untyped>>
    refs?: NoInfer<{ [P in Exclude<keyof Refs, keyof RefsFor<T>>]: never }>
  },
): NoInfer<CollectionOptions<T, Actions, ServerField, Refs>> {
  return options
}
