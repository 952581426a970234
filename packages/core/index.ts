export type { ErrorCategory } from 'holdfast/machines'

export { timerScheduler } from './background/index.js'
export {
  type AnyClient,
  type Client,
  type ClientOptions,
  type ClientStatus,
  type Collection,
  createClient,
  doorbell,
  type Extension,
  type Metrics,
  type MetricsPlugin,
  metrics,
  type Outbox,
  type OutboxQuery,
  type Plugin,
  type RelatedQueries,
  type Write,
  type Writer,
} from './client/index.js'
export type { AuthOptions } from './http/index.js'
export {
  type Action,
  type Alarm,
  type CollectionOptions,
  type ConflictStrategy,
  type Connection,
  type Courier,
  collection,
  type ErrorCode,
  type Fetch,
  HoldfastError,
  type Intent,
  type Json,
  type Key,
  type Limits,
  local,
  type Params,
  type Parcel,
  type Receipt,
  type Remote,
  type RemoteItem,
  type RemotePage,
  type RemoteRequest,
  type RemoteResponse,
  type Row,
  type Scheduler,
  type Search,
  type ServerId,
  type SqlRow,
  type SqlValue,
  type Statement,
  type Store,
  type SyncEvent,
  type SyncStatus,
  type Verdict,
  type WakeReason,
  type WriteMode,
} from './model/index.js'
export type { LoadState, Pager, PagerOptions, PagerState } from './paging/index.js'
export type { PullOptions } from './pull/index.js'
export type { Aggregation, Group, Query, Where } from './query/index.js'
export type { Operation, Problem } from './replica/index.js'
export type { Outcome } from './storage/index.js'
