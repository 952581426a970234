// The public objects, and the one place where the layers below are put together.

export type { AnyClient, Client, Collection, Writer } from './client.js'
export { createClient } from './create-client.js'
export type { ClientOptions } from './options.js'
export type { Outbox } from './outbox.js'
export type { OutboxQuery } from './outbox-reading.js'
export type { Extension, Plugin } from './plugin-port.js'
export { doorbell } from './plugins/doorbell.js'
export { type Metrics, type MetricsPlugin, metrics } from './plugins/metrics.js'
export type { ClientStatus } from './status.js'
export type { Write } from './writing.js'
