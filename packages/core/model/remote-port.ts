import type { ServerId } from './identity.js'
import type { Json } from './json.js'

/** Query parameters. One named like a ref field holds a key, and is sent as the server's id. */
export type Params = Record<string, Json | undefined>

/** `path` is appended to `baseUrl`. */
export interface RemoteRequest {
  method: string
  path: string
  /** For a read: a link from the server, to follow as given in place of `path`. */
  url?: string
  query?: Params
  headers?: Record<string, string>
  body?: unknown
}

/** A response, with its JSON parsed. A body that is not JSON is given as text. */
export interface RemoteResponse {
  status: number
  headers: Headers
  body: unknown
  /** The address that answered, against which its links resolve. */
  url: string
}

/** What the client wants from the server. `data` and `params` already hold server ids in place of keys. */
export interface Intent {
  kind: 'create' | 'update' | 'delete' | 'action' | 'get' | 'list' | 'changes'
  id?: ServerId
  /** Set if the write is conditional, and the version is known. */
  version?: string | number
  data?: Record<string, unknown>
  params?: Params
  /** The row's values for the remote's `routeFields`, as far as they are known. References hold server ids. */
  route?: Params
  /** The write must not be applied to any other version. */
  conditional?: boolean
  idempotencyKey?: string
  /** For an update: the server's copy as it came. */
  raw?: unknown
  /** For an update that sets objects: `data`, with each of those objects as it was before the edit. */
  before?: Record<string, unknown>
  /** For a create or an update: what its files add to the body. These fields already have the server's names. */
  fileFields?: Record<string, unknown>
  /** Some `fileFields` are placeholders for files, and each field of the body will become a part of a form. */
  isMultipart?: boolean
  /** For an action: the request that it asks for. */
  action?: RemoteRequest
  /** For a list or the feed: the cursor of the page to read. */
  cursor?: string
  backwards?: boolean
  pageSize?: number
}

/** What a response means. `retry`: it surely had no effect. `unknown`: it may have had one. */
export type Verdict =
  'confirmed' | 'retry' | 'unknown' | 'auth' | 'version-conflict' | 'business-conflict' | 'rejected' | 'cursor-expired'

/** The content of a successful response. For one row, `items` has at most one entry. */
export interface RemotePage {
  items: unknown[]
  deleted?: unknown[]
  /** The cursor of the next page. A list has none at its end. A feed always has one, and uses `more` instead. */
  next?: string
  previous?: string
  more?: boolean
}

/** What identifies one row that the server sent. The client checks `id`. */
export interface RemoteItem {
  id: unknown
  version?: string | number
  /** The idempotency key of the create that made this row, if the server returns it. */
  idempotencyKey?: unknown
}

/**
 * How one collection speaks to its API. A remote only translates: the client sends, retries and stores.
 * A method that cannot do its job throws an error whose message names the fix.
 */
export interface Remote {
  readonly ids: 'server' | 'client'
  /** `checked`: the server refuses a stale version. `read-first`: the client compares before each write. */
  readonly versions?: 'checked' | 'read-first'
  /** Present if the server recognises repeated requests by their idempotency key. */
  readonly idempotency?: { keptForMs: number; createsOnly: boolean }
  readonly hasFeed: boolean
  /** Set by `local()`. The client never asks such a remote for a request. */
  readonly isLocal?: boolean
  /** An update replaces the whole row, as a PUT does. Its `raw` is then never from a list, which may omit fields. */
  readonly replacesRow?: boolean
  /** If `findCreated` finds nothing this long after a create's attempt, that attempt was not applied. */
  readonly resendAfterMs?: number

  /** Fields that lists and the feed leave out. Their items never remove these from a stored row. */
  readonly detailFields?: readonly string[]
  /** What to do with a stored row that a complete listing lacks. Default 'check': read it, at most once a day. */
  readonly unlisted?: 'check' | 'remove' | 'keep'
  /**
   * Paging can skip rows when others are added or deleted between two pages, so a row that is not listed may still
   * exist.
   */
  readonly listsCanShift?: boolean
  /** The fields of a row that its routes contain. The client passes their values as `Intent.route`. */
  readonly routeFields?: readonly string[]
  /**
   * The route of the list, which may hold `{field}`. A cache uses it to find the responses that a write has outdated.
   */
  readonly listPath?: string
  /** The list's route needs parameters, so the client never follows this collection's feed without any. */
  readonly listNeedsParams?: boolean
  /** For a feed that may not report deletions: how often a pull lists everything, to learn of them. */
  readonly relistEveryMs?: number

  request(intent: Intent): RemoteRequest
  /** Whether this answer about one row means what a 404 does. It is asked before `classify`. */
  isGone?(response: RemoteResponse, intent: Intent): boolean
  /** `undefined` leaves the verdict to the client's failure table. */
  classify(response: RemoteResponse, intent: Intent): Verdict | undefined
  /** The messages in the body of a refusal. It is not called for a 401, whose body may quote the credentials. */
  errors?(body: unknown, intent: Intent): { message?: string; fields?: Record<string, string[]> } | undefined
  read(response: RemoteResponse, intent: Intent): RemotePage
  /** `response` is given if the item is all that it holds, so that its headers describe the item. */
  item(raw: unknown, response?: RemoteResponse): RemoteItem
  /** The item as the schema is to see it. It must leave `raw` as it is. */
  fields(raw: unknown): unknown

  /** Many writes in one request, and one result for each, in order. */
  readonly batch?: {
    maxSize: number
    request(requests: RemoteRequest[]): RemoteRequest
    read(body: unknown): { status: number; headers?: Record<string, string>; body?: unknown }[]
  }
  /** After a create with an unknown outcome: the id of the row that it made, or undefined to ask the user. */
  findCreated?(data: unknown, get: (path: string, query?: Params) => Promise<unknown>): Promise<ServerId | undefined>
}
