import type { OutboxItemEvent } from 'holdfast/machines'
import { editBetween, joinEdits } from '../collections/fields.js'
import type { Model } from '../collections/model.js'
import { refKeys, withOwnKeys } from '../collections/refs.js'
import { HoldfastError } from '../errors.js'
import type { Draft } from '../storage/draft.js'
import type { StoredOperation } from '../storage/records.js'
import { isAction, tryAdvance } from './advance.js'
import { sealTargets, withRefs } from './enqueue.js'
import { isEmptyUpdate, restated } from './reconcile.js'
import { applied, rebased, save, withOperation } from './replay.js'
import type { Subject } from './subject.js'

/** Sends it again as it is. */
export function retry(draft: Draft, { model, row, operation }: Subject): void {
  if (['ready', 'blocked', 'handed-over'].includes(operation.state)) return
  save(draft, model, withOperation(row, decided(model, operation, { type: 'retried' })))
}

/** Sends it again with corrected fields, or for an action a corrected input, as a new request. */
export async function amend(draft: Draft, { model, row, operation }: Subject, correction: object): Promise<void> {
  const { kind, change } = operation
  const open = decided(model, operation, { type: 'amended' })
  const mine = applied(model, operation, change.base)
  if (!mine) throw new HoldfastError('invalid-data', `${model.name}: a delete has no fields to correct.`)

  let next = open
  if (isAction(kind)) {
    next = { ...open, change: { ...change, input: model.shape.json({ ...(change.input as object), ...correction }) } }
  } else {
    const after = await withOwnKeys(draft, model, await model.shape.edit(mine, correction))
    const edit =
      kind === 'create'
        ? { payload: after }
        : joinEdits(change, editBetween(model, mine, after, Object.keys(correction)))
    next = await referring(draft, model, { ...open, change: { ...change, ...edit } })
  }
  save(draft, model, rebased(model, withOperation(row, next), next, applied(model, next, change.base)))
}

/** Settles a conflict in the user's favour: with the operation as it is, or with these fields on top. */
export async function insist(draft: Draft, subject: Subject, fields?: object): Promise<void> {
  const { model, row, operation } = subject
  const isAboutTheCopy = operation.state === 'version-conflict' || operation.state === 'deleted-conflict'
  if (!isAboutTheCopy) return fields ? amend(draft, subject, fields) : retry(draft, subject)

  const theirs = row.copy?.data
  const mine = applied(model, operation, theirs ?? operation.change.base) ?? theirs ?? {}
  const data = fields && (await withOwnKeys(draft, model, await model.shape.edit(mine, fields)))
  const next = restated(model, row, decided(model, operation, { type: 'amended' }), data)
  const done = isEmptyUpdate(next) && tryAdvance(model, next, { type: 'accepted' })
  save(draft, model, withOperation(row, done || (await referring(draft, model, next))))
}

async function referring(draft: Draft, model: Model, operation: StoredOperation): Promise<StoredOperation> {
  const keys = refKeys(model, operation.change.payload)
  await sealTargets(draft, keys)
  return withRefs(operation, keys)
}

function decided(model: Model, operation: StoredOperation, event: OutboxItemEvent): StoredOperation {
  const next = tryAdvance(model, operation, event)
  if (next) return next
  const operationId = operation.id
  if (event.type === 'amended' && operation.progress.maybeApplied && operation.state !== 'sending') {
    const message =
      'The server may have applied this write, so it cannot be changed. Repeat it as it is, or discard it.'
    throw new HoldfastError('outcome-unknown', message, { operationId })
  }
  throw new HoldfastError('stale-decision', `This operation is ${operation.state}, so it cannot be ${event.type}.`, {
    operationId,
  })
}
