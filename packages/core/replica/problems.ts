import { type Key, publicName } from '../model/index.js'
import { needsDecision } from '../storage/index.js'
import { netChangeOf, netKindOf } from './net-change.js'
import { type ConflictReason, decodeSides, type ListedOperation, type Operation, operationOf } from './operations.js'

/** One row that needs the user, however many operations are queued for it. */
export interface Problem {
  collection: string
  key: Key
  status: 'conflict' | 'permanent-failure'
  /** What the user's unsent changes add up to: 'create', 'update', 'delete' or an action's name. */
  kind: string
  /** Set for a conflict. */
  reason?: ConflictReason
  error?: Operation['error']
  /** The row as the user saw it before their changes. Absent if they made it. */
  base?: unknown
  /** With all the user's unsent changes. Absent if they deleted the row. */
  mine?: unknown
  /** The server's copy. Absent if the server has no such row. */
  theirs?: unknown
  /** The fields and files that both sides changed to different values. */
  contested: string[]
  /** All of the row's operations, oldest first. */
  operations: Operation[]
}

/** Builds a row's `Problem`. `queue` holds the row's operations, at least one of which needs a decision. */
export function problemOf(queue: ListedOperation[]): Problem {
  const index = queue.findIndex(({ operation }) => needsDecision(operation))
  const { model, key, theirs, operation: troubled } = queue[index] as ListedOperation
  const stored = queue.map(({ operation }) => operation)
  const operations = queue.map((listed) => operationOf(listed))
  const { status, conflict, error } = operations[index] as Operation
  const { base, mine, contested } = netChangeOf(model, stored, theirs)
  const sides = Object.entries(decodeSides(model, { base, mine, theirs })).filter(([, data]) => data !== undefined)
  return {
    ...{ collection: model.name, key, status: status as Problem['status'], kind: netKindOf(stored, troubled) },
    ...(conflict && { reason: conflict.reason }),
    ...(error && { error }),
    ...Object.fromEntries(sides),
    contested: contested.map(publicName),
    operations,
  }
}
