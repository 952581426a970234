import { omit } from '../collections/fields.js'
import type { Model, Models } from '../collections/model.js'
import { withServerIds } from '../collections/refs.js'
import { HoldfastError, messageOf } from '../errors.js'
import { checkRequest } from '../http/encode.js'
import { newId } from '../identity.js'
import type { JsonObject } from '../json.js'
import type { Intent } from '../ports/remote.js'
import type { Draft } from '../storage/draft.js'
import { type FrozenRequest, type StoredOperation, type StoredRow, THIS_COMMIT } from '../storage/records.js'
import { advance, isAction, keyLifetime } from './advance.js'
import { discard } from './discard.js'
import { withoutOldId } from './identities.js'
import { comparesEveryTime, isConditional, isEmptyUpdate, reconcile, restated } from './reconcile.js'
import { save, withOperation } from './replay.js'

/** Whether the row must be read before this operation can be sent. */
export function needsCopy(
  model: Model,
  { id, copy, stale }: StoredRow,
  { kind, change, progress }: StoredOperation,
): boolean {
  const readsFirst = model.remote.versions === 'read-first' && !!copy
  if (id === undefined || (kind === 'create' && model.remote.ids === 'server')) return false
  if (progress.request) return readsFirst && kind !== 'create' && comparesEveryTime(model, kind)
  if (isConditional(model, kind)) return !!stale || readsFirst || (!!copy && copy.version === undefined)
  return !!stale && (kind === 'update' || !!change.rebuffed || !copy)
}

/** Takes an operation out of `preparing`, and saves it. Returns it if it is now to be sent. */
export async function prepare(
  draft: Draft,
  { model, models, now }: { model: Model; models: Models; now: number },
  stored: StoredRow,
  claimed: StoredOperation,
): Promise<StoredOperation | undefined> {
  const end = (operation: StoredOperation, row: StoredRow = stored): undefined => {
    save(draft, model, withOperation(row, { ...operation, change: { ...operation.change, rebuffed: undefined } }))
  }
  const refuse = (message: string, httpStatus?: number): undefined => {
    const operation = advance(model, claimed, {
      type: 'rejected',
      error: { category: 'configuration', message, httpStatus },
    })
    // A retry starts from a fresh read, since the fix may be on the server.
    return end(operation, { ...stored, stale: !!stored.copy })
  }

  const ruling = await reconcile(model, stored, claimed)
  const operation = ruling.type === 'mine' ? restated(model, stored, claimed, ruling.data) : claimed
  if (ruling.type === 'done' || (ruling.type === 'mine' && isEmptyUpdate(operation))) {
    const createdStamp = claimed.kind === 'create' ? THIS_COMMIT : stored.createdStamp
    return end(advance(model, claimed, { type: 'accepted' }), { ...stored, createdStamp })
  }
  if (ruling.type === 'theirs') return void (await discard(draft, models, withOperation(stored, claimed), claimed))
  if (ruling.type === 'ask')
    return end(advance(model, claimed, { type: 'diverged', reason: stored.copy ? 'version' : 'deleted' }))
  if (ruling.type === 'not-stale') {
    const httpStatus = claimed.progress.error?.httpStatus
    if (httpStatus !== 412) return end(advance(model, claimed, { type: 'diverged', reason: 'business' }))
    return refuse(
      `${model.name}: the server refuses the version that it has just given. A proxy may be changing its ETags.`,
      httpStatus,
    )
  }

  const kept = ruling.type === 'send' ? operation.progress.request : undefined
  let request: FrozenRequest
  try {
    request = kept ?? (await freeze(draft, model, stored, operation))
  } catch (error) {
    if (error instanceof HoldfastError && error.code.startsWith('storage-')) throw error
    return refuse(messageOf(error).startsWith(model.name) ? messageOf(error) : `${model.name}: ${messageOf(error)}`)
  }
  const sending = {
    ...advance(model, operation, { type: 'frozen', now, request }),
    stamp: kept ? operation.stamp : THIS_COMMIT,
  }
  end(sending, operation.kind === 'create' && !kept ? withoutOldId(draft, model, stored) : stored)
  return sending
}

async function freeze(draft: Draft, model: Model, row: StoredRow, operation: StoredOperation): Promise<FrozenRequest> {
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
