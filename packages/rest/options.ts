import { HoldfastError, type Params, type RemoteRequest, type ServerId, type Verdict } from 'holdfast'
import type { ApiJson } from './api-json.js'
import type { Paging } from './paging.js'
import { fieldsIn, isWellFormed } from './path-template.js'
import type { Versioning } from './versioning.js'

/** What a request is for. `data` and `params` already hold server ids in place of keys. */
export interface RequestContext {
  kind: 'create' | 'update' | 'delete' | 'action' | 'get' | 'list' | 'changes'
  id?: ServerId
  version?: string | number
  data?: ApiJson
  params?: Params
  /** The body has a placeholder for a file, and each of its fields will become a part of a form. */
  isMultipart?: boolean
}

/** How an API differs from plain REST. */
export interface RestOptions {
  /** The response field that identifies a row in URLs. Default 'id'. */
  idField?: string
  /** The route of one row, if it is not `path` and the id: '/tasks/{id}'. It may hold other fields of the row too. */
  itemPath?: string
  /** Who assigns ids. Default 'server'. */
  ids?: 'server' | 'client'
  /**
   * Declares that the server deduplicates by key. Default: header 'Idempotency-Key', unquoted, kept 24 hours.
   * With `field`, a create carries the key in its body instead, and a pulled row with it is known as ours.
   */
  idempotency?: boolean | { header?: string; field?: string; quoted?: boolean; keptForMs?: number }
  /** Without it, writes are unconditional. */
  version?: Versioning
  /**
   * Default 'PATCH', with the changed fields only. 'PUT' sends the server's raw copy with the changes applied.
   * 'MERGE-PATCH' follows RFC 7396, so a key that was removed inside an object is sent as null.
   */
  update?: 'PATCH' | 'PUT' | 'MERGE-PATCH'
  /** Finds the item, or a list's array of items, in a response. Paging and `changes.read` get the raw body. */
  unwrap?(body: ApiJson, context: RequestContext): unknown
  /** Runs after the id and version have been read from the item. */
  fromServer?(item: ApiJson): unknown
  /** Gets a whole row for a create, and the changed fields for an update. */
  toServer?(fields: ApiJson): unknown
  paging?: Paging
  changes?: {
    request(cursor: string | undefined, params?: Params): RemoteRequest
    read(
      body: ApiJson,
      context: { headers: Headers; cursor: string | undefined },
    ): { items: unknown[]; deleted?: ServerId[]; cursor: string | undefined; more?: boolean }
  }
  /** For a server with a bulk endpoint: many writes in one request, and one result for each, in order. */
  batch?: {
    maxSize: number
    request(requests: RemoteRequest[]): RemoteRequest
    read(body: ApiJson): { status: number; headers?: Record<string, string>; body?: unknown }[]
  }
  /** Changes the request that would be sent, for an API with other routes. */
  request?(request: RemoteRequest, context: RequestContext): RemoteRequest
  /** Fields that lists leave out. A list never removes them, and their absence is no conflict. */
  detailFields?: string[]
  /**
   * What it means that a complete listing lacks a stored row. Default 'check': read it, and again only after 24 hours
   * or in a `full` pull. Listings that can shift (resumed, numbered, by offset) check before they 'remove'.
   */
  unlisted?: 'check' | 'remove' | 'keep'
  /** Another answer for one row that means what a 404 does, such as a 403 or a deleted flag. */
  isGone?(response: { status: number; headers: Headers; body: unknown }): boolean
  /**
   * Finds the messages in the body of a refusal. Name `fields` as the server does: they are translated back through
   * `toServer`. If it returns undefined, the usual shapes of RFC 9457, Django, Rails and Laravel are understood.
   */
  errors?(body: ApiJson): { message?: string; fields?: Record<string, string[]> } | undefined
  /** Overrides the failure table; undefined keeps its verdict. */
  classify?(response: { status: number; headers: Headers; body: unknown }, context: RequestContext): Verdict | undefined
  /** After a create with an unknown outcome: the id of the row that it made, or undefined to ask the user. */
  findCreated?(data: ApiJson, get: (path: string, query?: Params) => Promise<ApiJson>): Promise<ServerId | undefined>
  /**
   * Declares `findCreated` conclusive. The create is sent again only if a lookup that began this long after the
   * attempt resolves to undefined. One that throws or names another row is no proof.
   */
  resendAfterMs?: number
}

export function checkOptions(
  path: string,
  {
    itemPath,
    ids,
    update,
    idempotency,
    version,
    paging,
    changes,
    batch,
    findCreated,
    resendAfterMs,
    detailFields = [],
    unlisted,
    isGone,
    errors,
  }: RestOptions,
): void {
  const demand = (isSo: unknown, problem: string): void => {
    if (!isSo) throw new HoldfastError('invalid-config', `rest(${JSON.stringify(path)}): ${problem}.`)
  }
  for (const [name, template] of Object.entries(itemPath === undefined ? { path } : { path, itemPath })) {
    demand(
      typeof template === 'string' && !/^https?:|[?#]/i.test(template),
      `${name} is appended to baseUrl, and has no origin or query. Add a query in \`request\``,
    )
    demand(isWellFormed(template), `braces in ${name} must hold the name of one top-level field, such as {projectId}`)
  }
  demand(itemPath === undefined || fieldsIn(itemPath).includes('id'), 'itemPath must contain {id}')
  demand([undefined, 'server', 'client'].includes(ids), "ids must be 'server' or 'client'")
  demand([undefined, 'PATCH', 'PUT', 'MERGE-PATCH'].includes(update), "update must be 'PATCH', 'PUT' or 'MERGE-PATCH'")
  demand(
    resendAfterMs === undefined || (Number.isFinite(resendAfterMs) && resendAfterMs >= 0),
    'resendAfterMs must be a number of milliseconds, 0 or more',
  )
  demand(
    Array.isArray(detailFields) && detailFields.every((field) => typeof field === 'string'),
    'detailFields must be an array of field names',
  )
  demand([undefined, 'check', 'remove', 'keep'].includes(unlisted), "unlisted must be 'check', 'remove' or 'keep'")
  demand(isGone === undefined || typeof isGone === 'function', 'isGone must be a function')
  demand(errors === undefined || typeof errors === 'function', 'errors must be a function')
  demand(resendAfterMs === undefined || findCreated, 'resendAfterMs needs findCreated')
  demand(
    typeof idempotency !== 'object' || (idempotency.keptForMs ?? 1) > 0,
    'idempotency.keptForMs must be more than 0',
  )
  demand(
    !version || (typeof version.apply === 'function' && typeof version === 'object'),
    'version must be etag(), versionField(name) or readBeforeWrite()',
  )
  demand(!paging || typeof paging.cursors === 'function', 'paging must be the result of a call, such as linkPaging()')
  demand(
    !changes || (typeof changes.request === 'function' && typeof changes.read === 'function'),
    'changes needs request and read',
  )
  demand(
    !batch || (Number.isSafeInteger(batch.maxSize) && batch.maxSize > 0),
    'batch.maxSize must be a whole number, 1 or more',
  )
}
