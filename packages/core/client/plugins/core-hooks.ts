import type { Observable } from 'rxjs'
import type { FileStore, Model, Models } from '../../model/index.js'
import type { Draft } from '../../storage/index.js'
import type { CallGate } from '../call-gate.js'
import type { OpenClient } from '../open-client.js'
import type { Plugin } from '../plugin-port.js'

/** Where one of holdfast's own plugins has its `CoreHooks`. */
export const CORE_HOOKS = Symbol('holdfast hooks')

/**
 * What holdfast's own plugins need beyond the `Plugin` interface. As plugins, they cost nothing unless they are
 * imported.
 */
export interface CoreHooks {
  /** Runs in `createClient`. */
  attach?(gate: CallGate): void
  /** Runs on every draft that changes a row, after all its changes. */
  beforeCommit?(draft: Draft, context: CommitContext): void
  /** Runs near the end of `client.sync()`, which waits for it. It never rejects. */
  afterSync?(opened: OpenClient): Promise<void>
  /** A query has given this result. */
  onRead?(model: Model, result: unknown): void
  /** The body of an answer from the API has been read. */
  onResponse?(bytes: number, parseMs: number): void
  /** The store has found the account's folder, and is still opening the database. */
  onSnapshotFiles?(files: FileStore): void
  /** Returns the stream that the app gets in place of `results$`. */
  wrapLive?<T>(read: LiveRead, results$: Observable<T>): Observable<T>
  /** Runs before the commit of a logout, which may still be refused. It never rejects. */
  beforeLogout?(): Promise<void>
  /** Runs when an open client ends, while its connection still works. It never rejects. */
  onEnd?(reason: 'close' | 'logout'): Promise<void>
  /** How long the record of a deleted row is kept, in place of the default. */
  tombstoneMs?: number
}

/** A call of `watch`, `watchRow` or `pager`. `query` is its argument. */
export interface LiveRead {
  kind: 'rows' | 'row' | 'pager'
  model: Model
  query: unknown
}

export interface CommitContext {
  models: Models
  now(): number
}

/** With a function, each client that is given the plugin gets hooks of its own. */
export type OwnPlugin<Public extends Plugin = Plugin> = Public & {
  [CORE_HOOKS]?: CoreHooks | ((models: Models) => CoreHooks)
}

export function coreHooksOf(plugins: OwnPlugin[], models: Models): CoreHooks[] {
  return plugins.flatMap(({ [CORE_HOOKS]: hooks = [] }) => (typeof hooks === 'function' ? hooks(models) : hooks))
}
