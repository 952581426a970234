import type { AttemptError } from 'holdfast/machines'
import type { Model, Models } from '../collections/model.js'
import type { Key } from '../identity.js'
import type { JsonObject } from '../json.js'
import type { SqlRow } from '../ports/store.js'
import { decodeOperation } from '../storage/outbox-table.js'
import { type OperationState, STATUS_OF_STATE, type StoredOperation, type SyncStatus } from '../storage/records.js'
import { isAction } from './advance.js'
import { applied } from './replay.js'

/** A write that the server has not confirmed. */
export interface Operation {
  id: string
  /** Grows whenever the operation changes. */
  revision: number
  collection: string
  key: Key
  /** 'create', 'update', 'delete' or an action's name. */
  kind: string
  /** A create's row, an update's fields or an action's input, as JSON. */
  payload: unknown
  status: Exclude<SyncStatus, 'confirmed'>
  attempts: number
  createdAt: number
  nextAttemptAt?: number
  /** The operation that this one waits for. */
  blockedBy?: string
  error?: AttemptError
  conflict?: { reason: ConflictReason; base?: unknown; mine?: unknown; theirs?: unknown }
}

type ConflictReason = 'version' | 'business' | 'deleted' | 'outcome-unknown'

const REASONS: Partial<Record<OperationState, ConflictReason>> = {
  'version-conflict': 'version',
  'business-conflict': 'business',
  'deleted-conflict': 'deleted',
  'outcome-unknown': 'outcome-unknown',
}

/** Reads one row of `SELECT_OUTBOX`. */
export function operationOf(models: Models, { entry }: SqlRow): Operation {
  const [columns, key, collection, blockedBy, theirs] = JSON.parse(String(entry))
  const operation = decodeOperation(columns)
  const { id, revision, kind, state, createdAt, change, progress } = operation
  const { attempts, nextAttemptAt, error } = progress
  const status = STATUS_OF_STATE[state] as Operation['status']
  const reason = REASONS[state]
  const removed = Object.fromEntries((change.removed ?? []).map((field) => [field, null]))
  const payload = isAction(kind) ? change.input : kind === 'delete' ? undefined : { ...change.payload, ...removed }
  return {
    ...{ id, revision, collection, key, kind, payload, status, attempts, createdAt },
    ...(nextAttemptAt !== undefined && { nextAttemptAt }),
    ...(blockedBy && { blockedBy }),
    ...(error && { error }),
    ...(reason && { conflict: { reason, ...sidesOf(models.get(collection), operation, theirs ?? undefined) } }),
  }
}

function sidesOf(model: Model | undefined, operation: StoredOperation, theirs: JsonObject | undefined): object {
  const { base } = operation.change
  if (!model) return { base, theirs }
  const decode = (data: JsonObject | undefined): unknown => data && model.shape.decode(data)
  return { base: decode(base), mine: decode(applied(model, operation, base)), theirs: decode(theirs) }
}
