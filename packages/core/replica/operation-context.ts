import type { OutboxItemEvent } from 'holdfast/machines'
import { type Key, type Model, type Models, modelOrStandIn } from '../model/index.js'
import type { Draft, StoredOperation, StoredRow } from '../storage/index.js'
import { advance } from './advance.js'
import { saveWithReplay, withOperation } from './replay.js'

/** An operation with its row and its collection, as a draft holds them now. */
export interface OperationContext {
  model: Model
  row: StoredRow
  operation: StoredOperation
}

/** Loads an operation by its row's key and its own id. Returns `undefined` if it is no longer queued. */
export async function findOperation(
  draft: Draft,
  models: Models,
  key: Key,
  id: string,
): Promise<OperationContext | undefined> {
  const row = await draft.row(key)
  const operation = row?.operations.find((other) => other.id === id)
  return row && operation && { model: modelOrStandIn(models, row.collection), row, operation }
}

/** Sends events to an operation, and saves it. */
export function sendEvent(
  draft: Draft,
  { model, row, operation }: OperationContext,
  ...events: OutboxItemEvent[]
): void {
  const next = events.reduce((current, event) => advance(model, current, event), operation)
  if (next !== operation) saveWithReplay(draft, model, withOperation(row, next))
}
