import type { ErrorCategory } from 'holdfast/machines'
import type { AnyStateMachine, StateValue } from 'xstate'
import type { ErrorCode } from './errors.js'
import type { Key } from './identity.js'
import type { Intent } from './remote-port.js'

interface OperationFacts {
  operationId: string
  collection: string
  key: Key
  kind: string
}

interface FailureFacts {
  category?: ErrorCategory
  httpStatus?: number
}

/** A `SyncEvent` without its time. */
export type Happening =
  | { type: 'opened' | 'first-read'; sinceStartMs: number }
  | { type: 'persistence-answered'; granted: boolean }
  | { type: 'committed'; durationMs: number; rows: number }
  | { type: 'storage-failed'; code?: ErrorCode }
  | { type: 'migration-failed'; collection: string; from: number; to: number }
  | { type: 'lead-changed'; leading: boolean }
  /** `state` is a state of the drain machine. `rest` is set while it has nothing to send, and says why. */
  | { type: 'drain-changed'; state: StateValue; rest?: string }
  /** Emitted in the tab that made the change. `state` is a state of the outbox item machine. */
  | ({ type: 'operation-changed'; state: StateValue } & OperationFacts & FailureFacts)
  /** Emitted in every tab. */
  | ({ type: 'operation-confirmed' } & OperationFacts)
  | ({ type: 'request-finished'; kind: Intent['kind'] | 'batch'; durationMs: number; replayed: boolean } & FailureFacts)
  | { type: 'auth-refreshed'; ok: boolean }
  | { type: 'pull-started'; collection: string }
  /** `items` is the total that this pull has stored so far. */
  | { type: 'pull-progress'; collection: string; items: number }
  | { type: 'pull-finished'; collection: string; items: number; durationMs: number }
  | { type: 'pull-failed'; collection: string; code?: ErrorCode; httpStatus?: number }
  | { type: 'items-skipped'; collection: string; items: number }
  | { type: 'cursor-fault'; collection: string; fault: 'expired' | 'stuck' }
  | { type: 'pager-changed'; collection: string; state: StateValue }
  /**
   * This many queued writes were made while `http.baseUrl` was `from`. Emitted as the client opens, before it sends.
   */
  | { type: 'base-url-changed'; from: string; operations: number }
  /** The `retention` plugin has discarded a write. Emitted in the tab that did so. */
  | ({ type: 'operation-expired' } & OperationFacts)
  | { type: 'plugin-failed'; plugin: string }

/**
 * An event of `client.events$`. It holds only ids, categories, counts, sizes and durations, and never a credential, a
 * payload or a URL's query.
 */
export type SyncEvent = Happening & { at: number }

export type Emit = (happening: Happening) => void

/** A machine that a tool can draw. Unstable: it may change in any release. */
export interface RunningMachine {
  /** 'pull', or the name of a plugin. */
  name: string
  /** What the machine is working on, such as a collection. */
  subject?: string
  machine: AnyStateMachine
  state: StateValue
}
