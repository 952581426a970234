export { backoffMs, MAX_BACKOFF_MS } from './backoff.js'
export { drainMachine } from './drain.js'
export type { ClaimOrder, ClaimReport, DrainEvent } from './drain-rules.js'
export { outboxItemMachine } from './outbox-item.js'
export {
  type AttemptError,
  type ErrorCategory,
  isRepeatable,
  type OutboxItem,
  type OutboxItemEvent,
} from './outbox-item-facts.js'
export { pullMachine } from './pull.js'
export type { PullEvent } from './pull-rules.js'
export { remoteMediatorMachine } from './remote-mediator.js'
export { type Direction, type LoadState, loadStates } from './remote-mediator-rules.js'
export { type UploadEvent, uploadMachine } from './upload.js'
