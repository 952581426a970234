import type { Observable } from 'rxjs'
import type { ServerId } from '../model/index.js'
import type { Operation, Problem } from '../replica/index.js'
import type { CallGate } from './call-gate.js'
import { discardOperation, resolveOperation, retryOperation, settleProblem } from './deciding.js'
import { type OutboxQuery, operationsReader, problemsReader, watchOutbox } from './outbox-reading.js'

/**
 * The writes that the server has not confirmed. An app asks its user about `problems`, one for each row; the methods
 * that take an operation are for tools. A decision rejects with 'stale-decision' if what was shown has changed since.
 */
export interface Outbox {
  list(query?: OutboxQuery): Promise<Operation[]>
  list(): Promise<Operation[]>
  watch(query?: OutboxQuery): Observable<Operation[]>
  watch(): Observable<Operation[]>
  /** The rows that need a decision, oldest first. */
  problems(query?: OutboxQuery): Promise<Problem[]>
  watchProblems(query?: OutboxQuery): Observable<Problem[]>
  /**
   * One decision settles the row. 'mine' sends the user's latest. 'theirs' drops every unsent change of the row.
   * 'keep-uncontested' takes the server's value for the contested fields, and sends the user's other changes.
   * `data` corrects the row. `adopt` names the row that a create with an unknown outcome has made.
   */
  settle(
    problem: Problem,
    choice: 'mine' | 'theirs' | 'keep-uncontested' | { data: object } | { adopt: ServerId },
  ): Promise<void>
  /** Sends a failed operation again, with corrected fields if given. */
  retry(operation: Operation, change?: object): Promise<void>
  /** Drops the operation and those that cannot be sent without it. An operation in flight cannot be dropped. */
  discard(operation: Operation): Promise<void>
  /**
   * Resolves a conflict. For an unknown outcome, 'mine' repeats the same request and `{ adopt }` names the row that the
   * server made.
   */
  resolve(operation: Operation, choice: 'mine' | 'theirs' | { data: object } | { adopt: ServerId }): Promise<void>
}

export function bindOutbox(gate: CallGate): Outbox {
  return {
    list: (query?: OutboxQuery) => gate.call((opened) => operationsReader(opened, query)()),
    watch: (query?: OutboxQuery) => gate.stream((opened) => watchOutbox(opened, operationsReader, query)),
    problems: (query) => gate.call((opened) => problemsReader(opened, query)()),
    watchProblems: (query) => gate.stream((opened) => watchOutbox(opened, problemsReader, query)),
    settle: (shown, choice) => gate.call((opened) => settleProblem(opened, shown, choice)),
    retry: (shown, change) => gate.call((opened) => retryOperation(opened, shown, change)),
    discard: (shown) => gate.call((opened) => discardOperation(opened, shown)),
    resolve: (shown, choice) => gate.call((opened) => resolveOperation(opened, shown, choice)),
  }
}
