// Emptying the outbox, in the tab that leads. The drain machine makes the decisions.

export type { SendContext } from './leader-context.js'
export { Sender } from './sender.js'
