import type { Models } from '../collections/model.js'
import type { Emit } from '../events.js'
import type { Gateway } from '../http/gateway.js'
import type { Session } from '../http/session.js'
import type { Scheduler } from '../ports/scheduler.js'
import type { Journal } from '../storage/journal.js'

/** What the parts of an open client share. */
export interface Engine {
  account: string
  models: Models
  journal: Journal
  gateway: Gateway
  session: Session
  scheduler: Scheduler
  concurrency: number
  timeoutMs: number
  /** Aborts when the client closes, with the reason as a `HoldfastError`. */
  lifetime: AbortSignal
  now(): number
  emit: Emit
}
