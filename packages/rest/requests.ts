import type { Intent, RemoteRequest } from 'holdfast'
import { isObject } from './is-object.js'
import { mergePatch } from './merge-patch.js'
import type { RequestContext, RestOptions } from './options.js'
import { refusal } from './refusal.js'
import type { Routes } from './routes.js'

const DEFAULT_KEY_HEADER = 'Idempotency-Key'

export function contextOf({ kind, id, version, data, params, isMultipart }: Intent): RequestContext {
  return { kind, id, version, data, params, ...(isMultipart && { isMultipart }) }
}

/**
 * Builds the request for an intent, adds the files, the version and the idempotency key, and then calls the app's
 * `request`.
 */
export function requestFor(routes: Routes, options: RestOptions, intent: Intent): RemoteRequest {
  let request = plainRequest(routes, options, intent)
  if (intent.fileFields) request = { ...request, body: { ...(request.body as object), ...intent.fileFields } }
  if (intent.conditional && options.version) request = options.version.apply(request, intent.version)
  request = withKey(request, options, intent)
  request = options.request?.(request, contextOf(intent)) ?? request
  routes.check(request, intent)
  return request
}

function plainRequest(routes: Routes, options: RestOptions, intent: Intent): RemoteRequest {
  const { idField = 'id', ids, update = 'PATCH', toServer = (fields) => fields, paging, changes } = options
  const { kind, id, data, params, cursor } = intent

  switch (kind) {
    case 'create':
      return {
        method: 'POST',
        path: routes.collection(intent),
        body: ids === 'client' ? { ...(toServer(data) as object), [idField]: id } : toServer(data),
      }
    case 'update':
      if (update === 'MERGE-PATCH') {
        const body = mergePatch(intent.before && toServer(intent.before), toServer(data))
        return {
          method: 'PATCH',
          path: routes.item(intent),
          headers: { 'Content-Type': 'application/merge-patch+json' },
          body,
        }
      }
      return {
        method: update,
        path: routes.item(intent),
        body:
          update === 'PUT'
            ? withUntouched(
                intact(intent.raw),
                intent.before ? toServer(intent.before) : {},
                changedIn(toServer(data), data),
              )
            : toServer(data),
      }
    case 'delete':
      return { method: 'DELETE', path: routes.item(intent) }
    case 'get':
      return { method: 'GET', path: routes.item(intent) }
    case 'action':
      return routes.filled(intent.action as RemoteRequest, intent)
    case 'changes':
      return routes.filled(changes?.request(cursor, params) as RemoteRequest, intent)
    case 'list': {
      const request = routes.list(intent)
      return paging?.request(request, intent) ?? request
    }
  }
}

function withKey(
  request: RemoteRequest,
  { idempotency }: RestOptions,
  { kind, idempotencyKey: key }: Intent,
): RemoteRequest {
  if (!idempotency || key === undefined) return request
  const { field, header = DEFAULT_KEY_HEADER, quoted = false } = idempotency === true ? {} : idempotency
  if (field !== undefined && kind === 'create')
    return { ...request, body: { ...(request.body as object), [field]: key } }
  return { ...request, headers: { ...request.headers, [header]: quoted ? `"${key}"` : key } }
}

/**
 * `after`, with the keys of the server's object that were not in it before the edit, at every depth. At the top those
 * are the unchanged fields, and inside an edited object they are the keys that the schema does not know.
 */
function withUntouched(raw: unknown, before: unknown, after: unknown): unknown {
  if (!isObject(raw) || !isObject(before) || !isObject(after)) return after
  const kept = Object.entries(raw).filter(([key]) => !Object.hasOwn(before, key) || Object.hasOwn(after, key))
  const edited = Object.entries(after).map(([key, value]) => [key, withUntouched(raw[key], before[key], value)])
  return Object.fromEntries([...kept, ...edited])
}

/**
 * Drops the `undefined` fields of a PUT's changes. A `toServer` that renames a field gives `undefined` for it when the
 * edit has not touched it, and the PUT would then lose the server's value. They are kept if the edit sets a field to
 * null, because `undefined` may then stand for that removal.
 */
function changedIn(body: unknown, data: Intent['data'] = {}): unknown {
  if (!isObject(body) || Object.values(data).includes(null)) return body
  return Object.fromEntries(Object.entries(body).filter(([, value]) => value !== undefined))
}

/**
 * A PUT sends the server's copy back. So this throws if the copy is missing, or if parsing has rounded a number in it.
 */
function intact(raw: unknown): object {
  if (typeof raw !== 'object' || raw === null)
    throw refusal("the server's copy could not be read, and a PUT without it would drop fields.")
  JSON.stringify(raw, (field, value) => {
    if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value
    throw refusal(`${field} holds an integer beyond 2^53, which a PUT would send back rounded. Use PATCH.`)
  })
  return raw
}
