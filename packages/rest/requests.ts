import type { Intent, RemoteRequest } from 'holdfast'
import { mergePatch } from './merge-patch.js'
import type { RequestContext, RestOptions } from './options.js'
import { refusal } from './refusal.js'

const DEFAULT_KEY_HEADER = 'Idempotency-Key'

export function contextOf({ kind, id, version, data, params }: Intent): RequestContext {
  return { kind, id, version, data, params }
}

/** The request for an intent, after paging, version and key, and last the app's own `request`. */
export function requestFor(path: string, options: RestOptions, intent: Intent): RemoteRequest {
  let request = plainRequest(path, options, intent)
  if (intent.conditional && options.version) request = options.version.apply(request, intent.version)
  request = withKey(request, options, intent)
  return options.request?.(request, contextOf(intent)) ?? request
}

function plainRequest(path: string, options: RestOptions, intent: Intent): RemoteRequest {
  const { idField = 'id', ids, update = 'PATCH', toServer = (fields) => fields, paging, changes } = options
  const { kind, id, data, params, cursor } = intent
  const rowPath = `${path.replace(/\/$/, '')}/${encodeURIComponent(String(id))}${path.endsWith('/') ? '/' : ''}`

  switch (kind) {
    case 'create':
      return {
        method: 'POST',
        path,
        body: ids === 'client' ? { ...(toServer(data) as object), [idField]: id } : toServer(data),
      }
    case 'update':
      if (update === 'MERGE-PATCH') {
        const body = mergePatch(intent.before && toServer(intent.before), toServer(data))
        return { method: 'PATCH', path: rowPath, headers: { 'Content-Type': 'application/merge-patch+json' }, body }
      }
      return {
        method: update,
        path: rowPath,
        body: update === 'PUT' ? { ...intact(intent.raw), ...(toServer(data) as object) } : toServer(data),
      }
    case 'delete':
      return { method: 'DELETE', path: rowPath }
    case 'get':
      return { method: 'GET', path: rowPath }
    case 'action':
      return intent.action as RemoteRequest
    case 'changes':
      return changes?.request(cursor, params) as RemoteRequest
    case 'list': {
      const request = { method: 'GET', path, query: params }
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

/** A PUT sends back what it was given, so it must have all of it, and exactly. */
function intact(raw: unknown): object {
  if (typeof raw !== 'object' || raw === null)
    throw refusal("the server's copy could not be read, and a PUT without it would drop fields.")
  JSON.stringify(raw, (field, value) => {
    if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value
    throw refusal(`${field} holds an integer beyond 2^53, which a PUT would send back rounded. Use PATCH.`)
  })
  return raw
}
