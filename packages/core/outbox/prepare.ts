import type { Model, Models } from '../collections/model.js'
import { HoldfastError, messageOf } from '../errors.js'
import type { Draft } from '../storage/draft.js'
import { type FrozenRequest, type StoredOperation, type StoredRow, THIS_COMMIT } from '../storage/records.js'
import { advance } from './advance.js'
import { discard } from './discard.js'
import { freeze } from './freeze.js'
import { withoutOldId } from './identities.js'
import { comparesEveryTime, isConditional, isEmptyUpdate, reconcile, restated } from './reconcile.js'
import { save, withOperation } from './replay.js'
import type { Subject } from './subject.js'

const ETAGS_CHANGED = 'the server refuses the version that it has just given. A proxy may be changing its ETags.'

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
  subject: Subject,
  models: Models,
  now: number,
): Promise<StoredOperation | undefined> {
  const { model, row, operation } = subject
  const ruling = await reconcile(model, row, operation)
  switch (ruling.type) {
    case 'send':
      return send(draft, subject, operation, now, operation.progress.request)
    case 'mine': {
      const mine = restated(model, row, operation, ruling.data)
      return isEmptyUpdate(mine) ? finish(draft, subject) : send(draft, subject, mine, now)
    }
    case 'done':
      return finish(draft, subject)
    case 'theirs':
      return void (await discard(draft, models, withOperation(row, operation), operation))
    case 'ask':
      return diverge(draft, subject, row.copy ? 'version' : 'deleted')
    case 'not-stale':
      return operation.progress.error?.httpStatus === 412
        ? refuse(draft, subject, ETAGS_CHANGED, 412)
        : diverge(draft, subject, 'business')
  }
}

/** `kept` is the request of an earlier attempt, which goes again as it is. */
async function send(
  draft: Draft,
  subject: Subject,
  operation: StoredOperation,
  now: number,
  kept?: FrozenRequest,
): Promise<StoredOperation | undefined> {
  const { model, row } = subject
  let request: FrozenRequest
  try {
    request = kept ?? (await freeze(draft, model, row, operation))
  } catch (error) {
    if (error instanceof HoldfastError && error.code.startsWith('storage-')) throw error
    return refuse(draft, subject, messageOf(error))
  }
  const stamp = kept ? operation.stamp : THIS_COMMIT
  const sending = { ...advance(model, operation, { type: 'frozen', now, request }), stamp }
  savePrepared(draft, model, operation.kind === 'create' && !kept ? withoutOldId(draft, model, row) : row, sending)
  return sending
}

function finish(draft: Draft, { model, row, operation }: Subject): undefined {
  const createdStamp = operation.kind === 'create' ? THIS_COMMIT : row.createdStamp
  savePrepared(draft, model, { ...row, createdStamp }, advance(model, operation, { type: 'accepted' }))
}

function diverge(
  draft: Draft,
  { model, row, operation }: Subject,
  reason: 'version' | 'deleted' | 'business',
): undefined {
  savePrepared(draft, model, row, advance(model, operation, { type: 'diverged', reason }))
}

function refuse(draft: Draft, { model, row, operation }: Subject, reason: string, httpStatus?: number): undefined {
  const message = reason.startsWith(model.name) ? reason : `${model.name}: ${reason}`
  const failed = advance(model, operation, {
    type: 'rejected',
    error: { category: 'configuration', message, httpStatus },
  })
  // A retry starts from a fresh read, since the fix may be on the server.
  savePrepared(draft, model, { ...row, stale: !!row.copy }, failed)
}

/** Whatever the ruling, the server's last rebuff has been dealt with. */
function savePrepared(draft: Draft, model: Model, row: StoredRow, operation: StoredOperation): void {
  save(draft, model, withOperation(row, { ...operation, change: { ...operation.change, rebuffed: undefined } }))
}
