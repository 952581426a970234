import { omit } from '../collections/fields.js'
import type { Model } from '../collections/model.js'
import { withServerIds } from '../collections/refs.js'
import { checkRequest } from '../http/encode.js'
import { newId } from '../identity.js'
import type { JsonObject } from '../json.js'
import type { Intent } from '../ports/remote.js'
import type { Draft } from '../storage/draft.js'
import type { FrozenRequest, StoredOperation, StoredRow } from '../storage/records.js'
import { isAction, keyLifetime } from './advance.js'
import { isConditional } from './reconcile.js'

/** Fixes the URL, body, version and idempotency key that every attempt will repeat. */
export async function freeze(
  draft: Draft,
  model: Model,
  row: StoredRow,
  operation: StoredOperation,
): Promise<FrozenRequest> {
  const { kind, change } = operation
  const keyKeptForMs = keyLifetime(model, kind)
  const conditional = isConditional(model, kind)
  const removed = Object.fromEntries((change.removed ?? []).map((field) => [field, null]))
  const fields = { ...omit(change.payload, model.serverFields), ...removed }
  const intent: Intent = {
    kind: isAction(kind) ? 'action' : (kind as Intent['kind']),
    id: kind === 'create' && model.remote.ids === 'server' ? undefined : row.id,
    version: conditional ? row.copy?.version : undefined,
    data: kind === 'create' || kind === 'update' ? await withServerIds(draft, model, fields) : undefined,
    conditional,
    idempotencyKey: keyKeptForMs === undefined ? undefined : newId(),
  }
  const action = isAction(kind) ? await actionRequest(draft, model, row, operation) : undefined
  const http = model.remote.request({ ...intent, action, raw: row.copy?.raw })
  return { intent, keyKeptForMs, http: checkRequest(http, model.name) }
}

async function actionRequest(
  draft: Draft,
  model: Model,
  { id, copy }: StoredRow,
  { kind, change }: StoredOperation,
): Promise<Intent['action']> {
  const action = model.actions.get(kind)
  if (!action || id === undefined) throw new Error(`the action ${kind} is no longer declared.`)
  const data = await withServerIds(draft, model, model.shape.lend(copy?.data) as JsonObject)
  return action.request({ id, data }, structuredClone(change.input))
}
