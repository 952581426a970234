import type { Reply } from './messages.js'
import type { Fields, ServerRow } from './table.js'

/** A write that a request asks for. */
export interface ServerWrite {
  /** 'create', 'update', 'delete' or an action's name. */
  kind: string
  collection: string
  /** The row as the write leaves it; for a delete, as it was. */
  row: ServerRow
  /** Whose token the request bore. */
  account?: string
}

/** What the fake server can do. The defaults describe a well-made API; turn features off to model yours. */
export interface FakeServerOptions {
  /**
   * Replays the answer to a repeated `Idempotency-Key`, for 24 hours unless told otherwise. With `field`, a create
   * may carry its key in the body. Default true.
   */
  idempotency?: boolean | { keptForMs?: number; field?: string }
  /**
   * Rows carry `version` and `etag`. A stale If-Match gets 412, and a stale `version` 409. The value chooses which of
   * the two `remote()` sends. Default 'etag'.
   */
  versions?: 'etag' | 'field' | false
  /** Who assigns ids. The server counts from 1 in each collection. Default 'server'. */
  ids?: 'server' | 'client'
  /** Default 'link'. */
  paging?: 'link' | 'numbered' | 'offset' | 'cursor' | false
  /** The most items in a page of a list or of the feed. A request's `limit` can lower it. Default 100. */
  pageSize?: number
  /** Serves `GET /<collection>/_changes`. Default true. */
  changes?: boolean
  /** Serves `POST /_batch`, for at most this many writes in one request. Default false. */
  batch?: number | false
  /** Answers 401 to a request without a live bearer token. Default false. */
  tokens?: boolean
  /** Serves `POST /<collection>/<id>/<name>`. Each returns the fields to set, given the row and the request's body. */
  actions?: Record<string, (row: ServerRow, input: Fields) => Fields>
  /** Refuses a write: with a reason, which makes a 422, or with a whole reply. */
  validate?(write: ServerWrite): string | Reply | undefined
  /** Fields that the server sets by itself on a write, such as a timestamp or a shortened title. */
  derive?(write: ServerWrite): Fields | undefined
  /**
   * How a write is answered. 'row' sends the row back. 'empty' sends 204 with the new ETag, and for a create 201 with
   * a Location. 'receipt' sends 202 with a job, whose `id` is not the row's; add `readLagMs` to make the effect show
   * later. Default 'row'.
   */
  writeAnswer?: 'row' | 'empty' | 'receipt'
  /** Rows, lists and the feed are read from a replica that shows the state of this long ago. Default 0. */
  readLagMs?: number
  /** Fields that lists and the feed leave out. A read of one row has them. Default none. */
  detailFields?: string[]
  /** Every error, a 404 too, is an HTML page instead of JSON. Default false. */
  htmlErrors?: boolean
  /** The Content-Type of JSON answers that are not errors. PHP sends 'text/html'. Default 'application/json'. */
  jsonType?: string
  /** Expires keys, and times delays and the replica's lag. Default: real time. */
  clock?: { now(): number; sleep(ms: number): Promise<void> }
}

export type Settings = Required<FakeServerOptions>

const defaults: Settings = {
  idempotency: true,
  versions: 'etag',
  ids: 'server',
  paging: 'link',
  pageSize: 100,
  changes: true,
  batch: false,
  tokens: false,
  actions: {},
  validate: () => undefined,
  derive: () => undefined,
  writeAnswer: 'row',
  readLagMs: 0,
  detailFields: [],
  htmlErrors: false,
  jsonType: 'application/json',
  clock: { now: () => Date.now(), sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)) },
}

export function withDefaults(options: FakeServerOptions): Settings {
  return { ...defaults, ...Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) }
}
