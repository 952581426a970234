import {
  checkRequest,
  fileFieldsIn,
  type Intent,
  isPlainObject,
  type Json,
  type JsonObject,
  type Key,
  type Model,
  newId,
  omit,
  type Params,
  publicName,
  type RemoteRequest,
  reporting,
  type ServerId,
  valuesOf,
  withoutFiles,
} from '../model/index.js'
import type { Draft, FrozenRequest, StoredOperation, StoredRow } from '../storage/index.js'
import { isAction, keyLifetime } from './advance.js'
import { fileRulesOf } from './file-rules-port.js'
import { isConditional } from './reconcile.js'
import { withServerIds } from './refs.js'
import { routeOf } from './route.js'

/** No server has this version, so a delete under it is refused if the row turns out to exist. */
const UNKNOWN_VERSION = '"unknown"'

/** Fixes the URL, body, version and idempotency key that every attempt will repeat. */
export async function freeze(
  draft: Draft,
  model: Model,
  row: StoredRow,
  operation: StoredOperation,
): Promise<FrozenRequest> {
  const { kind, change } = operation
  const keyKeptForMs = keyLifetime(model, kind)
  const rules = fileRulesOf(model)
  const undeclared = rules
    ? undefined
    : fileFieldsIn(change.payload).find((field) => typeof change.payload[field] === 'object')
  if (undeclared) throw new Error(`the file ${publicName(undeclared)} is no longer declared.`)
  const files = rules?.filePartsOf(model, row, operation)
  const isSeparate = !!files?.frozen.separate
  const conditional = isConditional(model, kind) && !files?.isUnconditional
  const setsFields = (kind === 'create' || kind === 'update') && !isSeparate
  const values = omit(withoutFiles(valuesOf(change)), model.serverFields)
  const data = setsFields ? await withServerIds(draft, model, values) : undefined
  const version = row.copy || !change.unproved ? row.copy?.version : (change.unproved.version ?? UNKNOWN_VERSION)
  const intent: Intent = {
    kind: isAction(kind) || isSeparate ? 'action' : (kind as Intent['kind']),
    id: kind === 'create' && model.remote.ids === 'server' ? undefined : row.id,
    version: conditional ? version : undefined,
    data,
    route: await routeOf(draft, model, row, kind === 'create' ? change.payload : undefined),
    conditional,
    idempotencyKey: keyKeptForMs === undefined ? undefined : newId(),
  }
  const action = isAction(kind) ? await actionRequest(draft, model, row, operation) : undefined
  const { raw, bigIntegers } = row.copy?.item ?? { raw: row.copy?.raw, bigIntegers: row.copy?.notes?.bigIntegers }
  const sources = { action, raw, before: data && withObjectsOf(change.base, data), ...files?.intent }
  const http = reporting(model.report, 'remote.request', () => model.remote.request({ ...intent, ...sources }))
  if (files) rules?.checkFilesAreIn(http, files)
  const wire = keyKeptForMs === undefined ? undefined : 'as-frozen'
  return { intent, keyKeptForMs, wire, bigIntegers, http: checkRequest(http, model.name), ...files?.frozen }
}

/** `data` with each object-valued field replaced by its value in `base`, or `undefined` if there is no such field. */
function withObjectsOf(base: JsonObject = {}, data: JsonObject): JsonObject | undefined {
  const objects = Object.entries(base).filter(([field, value]) => isPlainObject(value) && isPlainObject(data[field]))
  return objects.length > 0 ? structuredClone({ ...data, ...Object.fromEntries(objects) }) : undefined
}

async function actionRequest(
  draft: Draft,
  model: Model,
  { id, copy }: StoredRow,
  { kind, change, refs = [] }: StoredOperation,
): Promise<Intent['action']> {
  const action = model.actions.get(kind)
  if (!action || id === undefined) throw new Error(`the action ${kind} is no longer declared.`)
  const data = await withServerIds(draft, model, model.shape.lend(copy?.data) as JsonObject)
  const request = reporting(model.report, `actions.${kind}.request`, () =>
    action.request({ id, data }, structuredClone(change.input)),
  )
  return refs.length > 0 ? withIdsForKeys(request, await draft.rowsByKey(keysIn(change.input))) : request
}

/** Every text in an action's input. Those that name no row are ignored. */
function keysIn(input: Json | undefined): Key[] {
  return typeof input === 'string'
    ? [input]
    : typeof input === 'object' && input
      ? Object.values(input).flatMap(keysIn)
      : []
}

/**
 * An action that sets a reference, such as one that attaches a tag, has that row's key in its input. Wherever its request
 * holds the key as a whole value or a whole path segment, the server's id is sent instead.
 */
function withIdsForKeys(request: RemoteRequest, rows: Map<Key, StoredRow | undefined>): RemoteRequest {
  const idOr = (text: string): ServerId => rows.get(text)?.id ?? text
  const replace = (value: unknown): unknown => {
    if (typeof value === 'string') return idOr(value)
    if (Array.isArray(value)) return value.map(replace)
    return isPlainObject(value)
      ? Object.fromEntries(Object.entries(value).map(([name, each]) => [name, replace(each)]))
      : value
  }
  const path = request.path.replace(/[^/?&=]+/g, (segment) =>
    rows.get(segment) ? encodeURIComponent(idOr(segment)) : segment,
  )
  return { ...request, path, query: replace(request.query) as Params | undefined, body: replace(request.body) }
}
