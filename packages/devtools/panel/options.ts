import type { AnyClient } from 'holdfast'

/** The part of a client that the panel uses. Without `unstable_machines$`, it sees no pull and no plugin's machine. */
export type WatchedClient = Pick<AnyClient, 'account' | 'events$' | 'status$' | 'outbox' | 'sync'> &
  Partial<Pick<AnyClient, 'unstable_machines$'>>

/** A part of the panel that folds. */
export type Section = 'outbox' | 'machines' | 'timeline' | 'caches'

/** One of the client's machines, by its id. */
export type MachineId = 'outboxItem' | 'drain' | 'pull' | 'remoteMediator'

/** Options of `mountDevtools`. */
export interface DevtoolsOptions {
  /** Anything with counters, under the name to show: `httpCache()`, `createCache()`, `compression()`. */
  caches?: Record<string, { stats(): object }>
  /** The sections that start unfolded. Default: outbox and machines. elkjs loads when machines first unfolds. */
  open?: Section[]
  /** The machine that is shown first. Default 'outboxItem'. */
  machine?: MachineId
  /** The client's clock, if it was given one. */
  now?: () => number
}
