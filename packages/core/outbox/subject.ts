import type { OutboxItemEvent } from 'holdfast/machines'
import { type Model, type Models, modelOrStandIn } from '../collections/model.js'
import type { Key } from '../identity.js'
import type { Draft } from '../storage/draft.js'
import type { StoredOperation, StoredRow } from '../storage/records.js'
import { advance } from './advance.js'
import { save, withOperation } from './replay.js'

/** An operation with its row and its collection, as a draft holds them now. */
export interface Subject {
  model: Model
  row: StoredRow
  operation: StoredOperation
}

export async function findSubject(draft: Draft, models: Models, key: Key, id: string): Promise<Subject | undefined> {
  const row = await draft.row(key)
  const operation = row?.operations.find((other) => other.id === id)
  return row && operation && { model: modelOrStandIn(models, row.collection), row, operation }
}

/** Sends events to an operation, and saves it. */
export function apply(draft: Draft, { model, row, operation }: Subject, ...events: OutboxItemEvent[]): void {
  const next = events.reduce((current, event) => advance(model, current, event), operation)
  if (next !== operation) save(draft, model, withOperation(row, next))
}
