// Requests: credentials, plugins, the limit on concurrency, reading a body, and judging an answer.

export { Authenticator, type AuthOptions } from './authenticator.js'
export { clientFetch } from './client-fetch.js'
export { type Failure, isReplayed, isUnreachable, type Reply, requestFailed } from './failure-table.js'
export { ASKED_TO_WAIT, Gateway } from './gateway.js'
export { type LastStep, Network } from './network.js'
export { failureOf, pageOf, type RowReading, readRow, requestFor } from './read-row.js'
export { RequestLimiter } from './request-limiter.js'
export { type Answer, Transport } from './transport.js'
