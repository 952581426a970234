export type { ErrorCategory } from 'holdfast/machines'
export type { AnyClient, Client, Collection, Writer } from './client/client.js'
export { createClient } from './client/create-client.js'
export type { ClientOptions } from './client/options.js'
export type { Outbox } from './client/outbox.js'
export type { OutboxQuery } from './client/outbox-reading.js'
export type { ClientStatus } from './client/status.js'
export type { Write } from './client/writing.js'
export {
  type Action,
  type CollectionOptions,
  type ConflictStrategy,
  collection,
  type WriteMode,
} from './collections/definition.js'
export { timerScheduler } from './drain/timer-scheduler.js'
export { HoldfastError } from './errors.js'
export type { SyncEvent } from './events.js'
export type { Fetch } from './http/transport.js'
export type { Key, ServerId } from './identity.js'
export type { Json } from './json.js'
export type { Operation } from './outbox/operations.js'
export type { Problem } from './outbox/problems.js'
export type { LoadState, Pager, PagerOptions, PagerState } from './paging/pager.js'
export { doorbell } from './plugins/doorbell.js'
export { type Metrics, type MetricsPlugin, metrics } from './plugins/metrics.js'
export type { Plugin } from './ports/plugin.js'
export type {
  Intent,
  Params,
  Remote,
  RemoteItem,
  RemotePage,
  RemoteRequest,
  RemoteResponse,
  Verdict,
} from './ports/remote.js'
export type { Alarm, Courier, Parcel, Receipt, Scheduler, WakeReason } from './ports/scheduler.js'
export type { Connection, SqlRow, SqlValue, Statement, Store } from './ports/store.js'
export type { Query } from './queries/query.js'
export type { Row } from './queries/row-decoder.js'
export type { SyncStatus } from './storage/records.js'
