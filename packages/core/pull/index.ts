// Fetching rows from the server. The pull machine makes the decisions.

export { CursorLoopDetector } from './cursor-loop-detector.js'
export type { PullContext } from './pull-context.js'
export { Puller, type PullOptions } from './puller.js'
export { CursorExpired, type Page, Reader } from './reader.js'
export { skippedError } from './skipped.js'
