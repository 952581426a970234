import type { AttemptError } from 'holdfast/machines'
import {
  type JsonObject,
  type Key,
  type Model,
  type Models,
  modelOrStandIn,
  type SyncStatus,
  valuesOf,
  withoutFiles,
} from '../model/index.js'
import {
  decodeOperation,
  type OperationState,
  present,
  STATUS_OF_STATE,
  type StoredOperation,
} from '../storage/index.js'
import { isAction } from './advance.js'
import { applyToData } from './replay.js'

/** A write that the server has not confirmed. */
export interface Operation {
  id: string
  /** Grows when the operation changes, except when it only starts or stops waiting for another operation. */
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
  /** Why its last attempt failed, or else why it is held back. */
  error?: AttemptError
  /** Set while a file is being sent. */
  progress?: { sentBytes: number; totalBytes: number }
  conflict?: { reason: ConflictReason; base?: unknown; mine?: unknown; theirs?: unknown }
}

export type ConflictReason = 'version' | 'business' | 'deleted' | 'outcome-unknown'

const REASONS: Partial<Record<OperationState, ConflictReason>> = {
  'version-conflict': 'version',
  'business-conflict': 'business',
  'deleted-conflict': 'deleted',
  'outcome-unknown': 'outcome-unknown',
}

/** An operation as the outbox is listed, with the server's copy of its row if it needs a decision. */
export interface ListedOperation {
  model: Model
  key: Key
  operation: StoredOperation
  blockedBy?: string
  theirs?: JsonObject
}

/** Reads the `entry` column of `selectOperations` and `selectProblems`. */
export function listedOperationOf(models: Models, text: string): ListedOperation {
  const [columns, key, collection, blockedBy, theirs] = JSON.parse(text)
  const model = modelOrStandIn(models, collection)
  return { model, key, operation: decodeOperation(columns), blockedBy: present(blockedBy), theirs: present(theirs) }
}

/**
 * Builds the public `Operation`. `heldBackBy` is why nothing is being sent now. It is shown as the error of an
 * operation that has no error of its own and is not blocked.
 */
export function operationOf(
  { model, key, operation, blockedBy, theirs }: ListedOperation,
  heldBackBy?: AttemptError,
): Operation {
  const { id, revision, kind, state, createdAt, change, progress } = operation
  const { attempts, nextAttemptAt } = progress
  const status = STATUS_OF_STATE[state] as Operation['status']
  const reason = REASONS[state]
  const payload = isAction(kind) ? change.input : kind === 'delete' ? undefined : withoutFiles(valuesOf(change))
  const error = model.isUndeclared ? undeclared(model) : (progress.error ?? (blockedBy ? undefined : heldBackBy))
  const sides =
    reason && decodeSides(model, { base: change.base, mine: applyToData(model, operation, change.base), theirs })
  return {
    ...{ id, revision, collection: model.name, key, kind, payload, status, attempts, createdAt },
    ...(nextAttemptAt !== undefined && { nextAttemptAt }),
    ...(blockedBy && { blockedBy }),
    ...(error && { error }),
    ...(progress.bytes && { progress: progress.bytes }),
    ...(reason && { conflict: { reason, ...sides } }),
  }
}

/**
 * Decodes the sides of a conflict (base, mine, theirs). A side may be a mix of edits that the schema refuses. Such a
 * side is returned as JSON, so that listing the outbox does not fail.
 */
export function decodeSides({ shape }: Model, sides: Record<string, JsonObject | undefined>): Record<string, unknown> {
  const decode = (data: JsonObject | undefined): unknown =>
    data && shape.accepts(data) ? shape.decode(data) : data && withoutFiles(data)
  return Object.fromEntries(Object.entries(sides).map(([side, data]) => [side, decode(data)]))
}

function undeclared({ name }: Model): AttemptError {
  return {
    category: 'configuration',
    message: `This client has no collection named ${name}, so this write can only be discarded.`,
  }
}
