import type { Intent, Remote, RemotePage, RemoteResponse } from 'holdfast'
import { errorMessages } from './error-messages.js'
import { withFeedAdapter } from './feed-adapter.js'
import { checkOptions, type RestOptions } from './options.js'
import { cursorOf } from './paging.js'
import { fieldsIn, valueIn } from './path-template.js'
import { refusal } from './refusal.js'
import { contextOf, requestFor } from './requests.js'
import { Routes } from './routes.js'

const DAY_MS = 24 * 60 * 60 * 1000

/**
 * A collection at `path`: GET lists and POST creates there, and `path/id` takes GET, PATCH and DELETE.
 * `path` may hold `{field}`, which is filled from the row's data or a pull's params: '/projects/{projectId}/tasks'.
 */
export function rest(path: string, options: RestOptions = {}): Remote {
  checkOptions(path, options)
  const { idField = 'id', ids = 'server', version, changes, batch, findCreated, fromServer } = options
  const keys = options.idempotency === true ? {} : options.idempotency || undefined
  const routes = new Routes(path, options.itemPath)

  const remote: Remote = {
    ids,
    versions: version?.kind,
    idempotency: keys && {
      keptForMs: keys.keptForMs ?? DAY_MS,
      createsOnly: keys.field !== undefined && keys.header === undefined,
    },
    hasFeed: !!changes,
    replacesRow: options.update === 'PUT',
    resendAfterMs: options.resendAfterMs,
    detailFields: options.detailFields,
    unlisted: options.unlisted,
    listsCanShift: options.paging?.canShift,
    listPath: path,
    routeFields: routes.fields,
    listNeedsParams: fieldsIn(path).length > 0 && !canListWithoutParams(routes, options),
    batch,
    findCreated,

    request: (intent) => requestFor(routes, options, intent),

    isGone({ status, headers, body }, { kind }) {
      // A successful write may itself have set the deleted flag, and a 401 says nothing about the row.
      const isAboutRow = kind === 'get' || ((kind === 'update' || kind === 'delete') && status >= 400)
      const isGone: unknown = isAboutRow && status !== 401 && options.isGone?.({ status, headers, body })
      // A promise would count as true, and remove every row that is read.
      if (isGone instanceof Promise) throw refusal('isGone must return a boolean, and not a promise.')
      return !!isGone
    },

    classify(response, intent) {
      const { status, headers, body } = response
      const couldBeStale = intent.conditional || (intent.kind === 'create' && ids === 'client')
      const declared = couldBeStale && status === version?.conflictStatus ? 'version-conflict' : undefined
      return (
        options.classify?.({ status, headers, body }, contextOf(intent)) ??
        (isPastEnd(options, response, intent) ? 'confirmed' : declared)
      )
    },

    errors: (body, intent) => errorMessages(options, body, intent),

    read: (response, intent) =>
      intent.kind === 'changes' ? readChanges(options, response, intent) : readItems(options, response, intent),

    item(raw, response) {
      const item = (typeof raw === 'object' && raw !== null ? raw : {}) as Record<string, unknown>
      return {
        id: item[idField] ?? idInLocation(response, options.itemPath),
        version: version?.read(item, response?.headers),
        idempotencyKey: keys?.field === undefined ? undefined : item[keys.field],
      }
    },

    // The raw item is stored for a PUT, and the app's function may change what it is given.
    fields: (raw) => (fromServer ? fromServer(structuredClone(raw)) : raw),
  }
  return withFeedAdapter(remote, options)
}

/** The app's own `request` may fill a placeholder that is not a parameter, such as the name of the account. */
function canListWithoutParams(routes: Routes, options: RestOptions): boolean {
  try {
    requestFor(routes, options, { kind: 'list', params: {} })
    return true
  } catch {
    return false
  }
}

function isPastEnd({ paging }: RestOptions, { status }: RemoteResponse, { kind, cursor }: Intent): boolean {
  // 416 is what a server says of a range that starts past the end.
  const isEndStatus = paging?.pastEndStatus !== undefined && (status === paging.pastEndStatus || status === 416)
  return kind === 'list' && cursor !== undefined && isEndStatus
}

function readItems(options: RestOptions, response: RemoteResponse, intent: Intent): RemotePage {
  if (isPastEnd(options, response, intent)) return { items: [] }
  const { unwrap, paging } = options
  const { body } = response
  const content = unwrap && body !== undefined ? unwrap(body, contextOf(intent)) : body
  if (intent.kind !== 'list') return { items: content === undefined ? [] : [content] }
  const items = response.status === 204 || content === null ? [] : content
  if (body === undefined && !Array.isArray(items)) throw refusal('the response is empty.')
  if (!Array.isArray(items)) throw refusal('the list is not an array. If the items are inside an object, set unwrap.')
  return { items, ...(body !== undefined && paging?.cursors(response, intent, items.length)) }
}

function readChanges({ changes }: RestOptions, { body, headers }: RemoteResponse, { cursor }: Intent): RemotePage {
  const { items, deleted = [], cursor: next, more } = changes?.read(body, { headers, cursor }) ?? {}
  if (!Array.isArray(items) || !Array.isArray(deleted))
    throw refusal('changes.read must return arrays as items and deleted.')
  return { items, deleted, next: cursorOf(next), more }
}

/** A 201 may give the new row's id only in its Location header. The Location of a 202 names a job, and not a row. */
function idInLocation(response: RemoteResponse | undefined, itemPath = '/{id}'): string | number | undefined {
  const location = response?.status === 201 && response.headers.get('location')
  const pathname = location ? new URL(location, response.url).pathname : ''
  const text = valueIn(pathname, itemPath, 'id') ?? pathname.split('/').findLast(Boolean)
  if (text === undefined) return undefined
  return Number.isSafeInteger(Number(text)) && String(Number(text)) === text ? Number(text) : decodeURIComponent(text)
}
